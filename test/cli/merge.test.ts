import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';
import {
  getRepositoryFingerprint,
  setGitIdentity,
  createLaneWorktree,
  createTenLines,
  readRepositoryFile,
} from '../support/worktrees.ts';

async function createReturnedWork() {
  const desk = setGitIdentity(createTestDesk({ 'a.txt': createTenLines() }));
  const worktree = await createLaneWorktree(desk, 'api');
  const api = desk.lane('api', { cwd: worktree.root });
  await desk.person.call('handoff_send', createBrief('api'));
  await api('handoff_take');
  worktree.write({ 'a.txt': createTenLines({ 1: 'api' }) });
  const returnHandoff = () => api('handoff_return', { id: 'H-1', status: 'done', summary: 'Links expire.' });
  await returnHandoff();
  const merge = (...args) => desk.cli(['merge', 'h-1', ...args], { env: desk.personEnv() });
  const stage = async () => (await desk.person.get('handoffs', 'H-1')).stage;
  return { desk, worktree, api, merge, stage, returnHandoff };
}

test('shows the steps, then commits, merges, signs off and removes the worktree', async () => {
  const { desk, worktree, merge, stage } = await createReturnedWork();
  expect((await merge('--dry-run')).stdout).toBe(
    [
      'Sign off H-1 and merge desk-api into main?',
      '• Commit 1 uncommitted file on desk-api: a.txt.',
      '• Use the commit message: Make short links expire.',
      '• Merge 1 commit into main, changing 1 file: a.txt.',
      '• Sign off H-1, returned as done.\n',
    ].join('\n'),
  );
  expect((await merge('--remove-worktree')).stdout).toMatch(/desk-api is merged into main.*\nRemoved /);
  expect(readRepositoryFile(desk, 'a.txt')).toBe(createTenLines({ 1: 'api' }));
  expect(desk.git('log', '-1', '--format=%s')).toBe('Make short links expire.');
  expect(await stage()).toBe('history');
  expect((await desk.person.list('handoffs')).items).toMatchObject([{ returnedFrom: worktree.root }]);
  expect(existsSync(worktree.root)).toBe(false);
  expect((await desk.person.list('lanes')).items).toMatchObject([{ id: 'api', status: 'closed' }]);
});

test('a conflict becomes a re-brief that names the files, and the next return merges', async () => {
  const { desk, worktree, api, merge, returnHandoff } = await createReturnedWork();
  desk.write({ 'a.txt': createTenLines({ 1: 'main' }) });
  desk.commit('Meanwhile');
  const before = getRepositoryFingerprint(desk);
  expect(await merge('--remove-worktree')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('main is as it was'),
  });
  expect(getRepositoryFingerprint(desk)).toEqual(before);
  expect(await api('handoff_take')).toContain('Your branch desk-api conflicts with main in:\n- a.txt\n');
  worktree.git('merge', '--strategy-option=ours', 'main');
  await returnHandoff();
  expect((await merge()).code).toBe(0);
  expect(readRepositoryFile(desk, 'a.txt')).toBe(createTenLines({ 1: 'api' }));
  expect(existsSync(worktree.root)).toBe(true);
});

test('a refusal signs nothing off and commits nothing', async () => {
  const { desk, worktree, merge, stage } = await createReturnedWork();
  const before = getRepositoryFingerprint(worktree);
  const agents = { HANDOFF_DESK_TOKEN: new DeskAddress(desk.root).ensureToken('agent') };
  expect((await desk.cli(['merge', 'H-1'])).stderr).toContain('Only the person');
  expect((await desk.cli(['merge', 'H-1'], { env: agents })).stderr).toContain('Only the person');
  expect((await merge('--into', 'nonesuch')).stderr).toContain('There is no branch nonesuch');
  desk.write({ 'a.txt': 'mine' });
  expect((await merge()).stderr).toContain('main has uncommitted work');
  expect(await stage()).toBe('returned');
  expect(getRepositoryFingerprint(worktree)).toEqual(before);
});

test('other work in the worktree keeps it, and work in progress there stops the merge', async () => {
  const { desk, worktree, api, merge } = await createReturnedWork();
  await desk.person.call('handoff_send', createBrief('api'));
  expect((await merge('--remove-worktree')).stdout).toContain(
    'The worktree stays, because api still has H-2 there.',
  );
  await api('handoff_take');
  expect((await merge()).stderr).toContain('api is still at work on H-2');
  expect((await desk.cli(['merge', 'H-2', '--dry-run'])).stderr).toContain('H-2 is active');
  expect(existsSync(worktree.root)).toBe(true);
});

async function addSecondReturn({ desk, api }, work) {
  await desk.person.call('handoff_send', createBrief('api', { objective: 'Mend the typo.' }));
  await api('handoff_take');
  work();
  await api('handoff_return', { id: 'H-2', status: 'done', summary: 'Mended.' });
  return (...args) => desk.cli(['merge', '2', ...args], { env: desk.personEnv() });
}

test('one merge names and signs off every return on the branch, and says what stays open', async () => {
  const returned = await createReturnedWork();
  const { desk, worktree, stage } = returned;
  await desk.lane('reviewer')('review', { subject: 'H-1', findings: [{ severity: 'low', title: 'Typo' }] });
  const merge = await addSecondReturn(returned, () => worktree.write({ 'b.txt': 'mended' }));
  expect((await merge('--dry-run')).stdout).toBe(
    [
      'Sign off H-1, H-2 and merge desk-api into main?',
      '• Commit 2 uncommitted files on desk-api: a.txt, b.txt.',
      '• Use the commit message: Make short links expire.',
      '• Merge 1 commit into main, changing 2 files: a.txt, b.txt.',
      '• Sign off H-1, returned as done on the same branch: Make short links expire.',
      '• Sign off H-2, returned as done.',
      '• Leave 1 finding open: F-1.\n',
    ].join('\n'),
  );
  expect((await merge('--remove-worktree')).stdout).toContain('H-1, H-2 are signed off');
  expect(desk.git('log', '-1', '--format=%s')).toBe('Make short links expire.');
  expect(await stage()).toBe('history');
  expect((await desk.person.get('handoffs', 'H-1')).timeline.at(-1).type).toBe('handoff.merged');
  expect(existsSync(dirname(worktree.root))).toBe(false);
});

test('a return from another branch of the same worktree is not signed off along', async () => {
  const returned = await createReturnedWork();
  const { desk, worktree, api, stage, returnHandoff } = returned;
  await desk.person.call('rebrief', { id: 'H-1', note: 'Commit it.' });
  await api('handoff_take');
  worktree.commit('Expire links');
  await returnHandoff();
  worktree.git('switch', '--quiet', '--create', 'typo', 'main');
  const merge = await addSecondReturn(returned, () => worktree.write({ 'b.txt': 'mended' }));
  expect((await merge()).stdout).toContain('H-2 is signed off, and typo is merged');
  expect([await stage(), readRepositoryFile(desk, 'a.txt')]).toEqual(['returned', createTenLines()]);
});

test("open-work shows each lane's last words, dirty files, moved base and clashes", async () => {
  const { desk } = await createReturnedWork();
  const worktree = await createLaneWorktree(desk, 'ui');
  await desk.lane('ui', { cwd: worktree.root })('record', { kind: 'note', text: 'The banner is next.' });
  worktree.write({ 'a.txt': createTenLines({ 1: 'ui' }) });
  desk.commit('Meanwhile');
  expect((await desk.cli(['open-work'])).stdout.replace(/\d+s ago/g, 'now')).toBe(
    `api: working, last seen now, branch desk-api
  H-1 done: Make short links expire.
  Last words, now: Links expire.
  Changed: a.txt
  Uncommitted: a.txt
  main has moved on by 1 commit
  Would conflict with ui: a.txt
ui: working, last seen now, branch desk-ui
  Last words, now: The banner is next.
  Changed: a.txt
  Uncommitted: a.txt
  main has moved on by 1 commit
  Would conflict with api: a.txt
`,
  );
});
