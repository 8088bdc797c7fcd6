import { existsSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { openRepository } from '../support/repository.ts';
import { runInTerminal } from '../support/terminal.ts';
import {
  getRepositoryFingerprint,
  setGitIdentity,
  createLaneWorktree,
  createTenLines,
  readRepositoryFile,
} from '../support/worktrees.ts';

const TARGET = 'release/été';

/** Work that began on main, and a branch with a commit of its own in a worktree of its own. */
async function createReturnedWork(onTarget = { 10: 'release' }) {
  const desk = setGitIdentity(createTestDesk({ 'a.txt': createTenLines() }));
  const release = openRepository(`${desk.root} à part`);
  desk.git('worktree', 'add', '--quiet', '-b', TARGET, release.root);
  release.write({ 'a.txt': createTenLines(onTarget) });
  release.commit('Release');
  const worktree = await createLaneWorktree(desk, 'api');
  const api = desk.lane('api', { cwd: worktree.root });
  await desk.person.call('handoff_send', createBrief('api'));
  await api('handoff_take');
  worktree.write({ 'a.txt': createTenLines({ 1: 'api' }), 'née ici.txt': 'new\n' });
  await api('handoff_return', { id: 'H-1', status: 'done', summary: 'Links expire.' });
  const merge = (args = [], cwd = desk.root) =>
    desk.cli(['merge', 'H-1', '--into', TARGET, ...args], { cwd, env: desk.personEnv() });
  return { desk, release, worktree, api, merge };
}

test('--into a branch of another worktree changes the files there, and leaves main alone', async () => {
  const { desk, release, merge } = await createReturnedWork();
  const before = getRepositoryFingerprint(desk);
  expect(await merge()).toEqual({ code: 0, stdout: expect.stringContaining(`into ${TARGET}`), stderr: '' });
  expect(readRepositoryFile(release, 'a.txt')).toBe(createTenLines({ 1: 'api', 10: 'release' }));
  expect(readRepositoryFile(release, 'née ici.txt')).toBe('new\n');
  expect(release.git('status', '--porcelain')).toBe('');
  expect(getRepositoryFingerprint(desk)).toEqual(before);
});

test('--into a branch that is checked out nowhere, from inside the worktree that it then removes', async () => {
  const { desk, release, worktree, merge } = await createReturnedWork();
  desk.git('worktree', 'remove', release.root);
  expect(await merge(['--remove-worktree'], worktree.root)).toMatchObject({ code: 0, stderr: '' });
  expect(desk.git('show', `${TARGET}:a.txt`)).toBe(createTenLines({ 1: 'api', 10: 'release' }).trim());
  expect(existsSync(worktree.root)).toBe(false);
  expect(desk.git('branch', '--list', 'desk-api')).toBe('');
  expect((await desk.person.list('lanes')).items).toMatchObject([{ id: 'api', status: 'closed' }]);
});

test('a conflict with the --into branch names that branch to the lane', async () => {
  const { release, api, merge } = await createReturnedWork({ 1: 'release' });
  const before = getRepositoryFingerprint(release);
  expect((await merge()).code).toBe(1);
  expect(getRepositoryFingerprint(release)).toEqual(before);
  expect(await api('handoff_take')).toContain(`conflicts with ${TARGET} in:\n- a.txt\n`);
});

test.runIf(process.platform === 'linux')(
  'on a terminal it asks twice, and says that git is at work without drawing over a hook',
  async () => {
    const { desk, release, worktree } = await createReturnedWork();
    const hook = '#!/bin/sh\nprintf "Passphrase: " >/dev/tty\nread -r typed </dev/tty\n';
    writeFileSync(desk.path('.git/hooks/pre-commit'), hook, { mode: 0o755 });
    const terminal = runInTerminal(`merge H-1 --into ${TARGET}`, { cwd: desk.root });
    await terminal.answer('Go ahead? [y/N]', 'y');
    await terminal.answer('Waiting for git and its hooks…\r\nPassphrase: ', 'sesame');
    await terminal.answer(`Remove the worktree ${worktree.root}? [y/N]`, 'y');
    expect(await terminal.ended()).toEqual({ code: 0, shown: expect.stringContaining('Removed ') });
    expect(readRepositoryFile(release, 'née ici.txt')).toBe('new\n');
  },
);
