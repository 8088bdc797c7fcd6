import fs from 'node:fs';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { completeHandoff } from '../support/work.ts';
import {
  setGitIdentity,
  createLaneWorktree,
  createTenLines,
  readRepositoryFile,
} from '../support/worktrees.ts';

async function createReturn(prepare = (_desk) => {}) {
  const desk = setGitIdentity(createTestDesk({ 'a.txt': createTenLines() }));
  prepare(desk);
  const worktree = await createLaneWorktree(desk, 'api');
  const work = (edit, options = {}) =>
    completeHandoff(desk, edit, { cwd: worktree.root, name: 'api', ...options });
  await work(() => worktree.write({ 'a.txt': createTenLines({ 1: 'api' }), 'b.txt': 'b\n' }));
  const merge = (...args) => desk.cli(['merge', ...args], { env: desk.personEnv() });
  const getStage = async () => (await desk.person.get('handoffs', 'H-1')).stage;
  return { desk, worktree, work, merge, getStage };
}

function commitOnMain(desk, files, message = 'Meanwhile') {
  desk.write(files);
  desk.commit(message);
}

test('a commit after the return is refused, however often, until its diff is captured for review', async () => {
  const { desk, worktree, merge, getStage } = await createReturn();
  worktree.write({ 'late.txt': 'unseen\n' });
  worktree.commit('Late');
  for (const _attempt of [1, 2]) {
    expect(await merge('H-1')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        /\(1 new commit\).*: late\.txt\. Nothing was merged\..*merge H-1 --recapture/,
      ),
    });
  }
  expect((await merge('H-1', '--recapture')).stdout).toMatch(
    /review of D-1[^]*added late\.txt \+1 -0 \(not mentioned\)/,
  );
  expect([await getStage(), desk.git('ls-files')]).toEqual(['returned', 'a.txt']);
  expect((await merge('H-1')).code).toBe(0);
  expect(readRepositoryFile(desk, 'late.txt')).toBe('unseen\n');
  expect((await desk.person.get('changes', 'D-2')).tree).toBe(desk.git('rev-parse', 'HEAD^{tree}'));
});

test.each(['a.txt', 'other.txt'])('a change to %s between two handoffs is refused too', async (path) => {
  const { desk, worktree, work, merge } = await createReturn();
  worktree.write({ [path]: createTenLines({ 1: 'api', 5: 'between' }) });
  await work(() => worktree.write({ 'a.txt': `${readRepositoryFile(worktree, 'a.txt')}second\n` }));
  expect((await merge('H-2')).stderr).toContain(
    `since H-1 was returned, and its diff does not show that: ${path}.`,
  );
  await merge('H-1', '--recapture');
  expect((await merge('H-2')).stdout).toContain('H-1, H-2 are signed off');
  expect(readRepositoryFile(desk, path)).toBe(readRepositoryFile(worktree, path));
});

test('nothing is signed off once the worktree is on another branch', async () => {
  const { desk, worktree, merge, getStage } = await createReturn();
  worktree.commit('Work');
  worktree.git('switch', '--quiet', '--create', 'elsewhere', 'main');
  expect((await merge('H-1')).stderr).toContain('H-1 was returned on desk-api');
  expect(await getStage()).toBe('returned');
  worktree.git('switch', '--quiet', 'desk-api');
  worktree.git('branch', '--move', 'renamed');
  expect((await merge('H-1')).code).toBe(0);
  expect(readRepositoryFile(desk, 'b.txt')).toBe('b\n');
});

test('nothing is signed off while a conflict re-brief in a second worktree lacks the first round', async () => {
  const { desk, work, merge, getStage } = await createReturn();
  commitOnMain(desk, { 'a.txt': createTenLines({ 1: 'main' }) });
  expect((await merge('H-1')).code).toBe(1);
  const second = await createLaneWorktree(desk, 'api');
  const { changes } = await work(() => {}, { id: 'H-1', cwd: second.root });
  expect(changes.notices).toEqual(["An earlier round's changes are only on desk-api: a.txt, b.txt."]);
  expect((await merge('H-1')).stderr).toContain('An earlier round of H-1 changed a.txt, b.txt on desk-api');
  expect(await getStage()).toBe('returned');
  await desk.person.call('rebrief', { id: 'H-1', note: 'Merge desk-api.' });
  await work(() => second.git('merge', '--strategy-option=theirs', 'desk-api'), {
    id: 'H-1',
    cwd: second.root,
  });
  expect((await merge('H-1')).code).toBe(0);
  expect([readRepositoryFile(desk, 'a.txt'), readRepositoryFile(desk, 'b.txt')]).toEqual([
    createTenLines({ 1: 'api' }),
    'b\n',
  ]);
});

test('a conflict in the first of two returns is resolved by a re-brief of the second', async () => {
  const { desk, worktree, work, merge } = await createReturn();
  await work(() => worktree.write({ 'c.txt': 'c\n' }));
  commitOnMain(desk, { 'a.txt': createTenLines({ 1: 'main', 10: 'main' }) });
  expect((await merge('H-2')).stdout).toContain('H-2 is back with api');
  await work(() => worktree.git('merge', '--strategy-option=ours', 'main'), { id: 'H-2' });
  expect((await merge('H-2')).stdout).toContain('H-1, H-2 are signed off');
  expect(readRepositoryFile(desk, 'a.txt')).toBe(createTenLines({ 1: 'api', 10: 'main' }));
});

test('work that was only signed off goes along, and merged work is not merged twice', async () => {
  const { desk, worktree, work, merge } = await createReturn();
  await desk.person.call('signoff', { id: 'H-1' });
  await work(() => worktree.write({ 'b.txt': 'second\n' }));
  expect((await merge('H-2', '--dry-run')).stdout).toContain('Include H-1, which is signed off');
  expect((await merge('H-2')).code).toBe(0);
  commitOnMain(desk, { 'a.txt': createTenLines() }, 'Revert the first line');
  await work(() => worktree.write({ 'b.txt': 'third\n' }));
  expect((await merge('H-3')).stdout).toContain('H-3 is signed off');
  expect([readRepositoryFile(desk, 'a.txt'), readRepositoryFile(desk, 'b.txt')]).toEqual([
    createTenLines(),
    'third\n',
  ]);
});

test('a commit-msg hook accepts the default message of a conventional repository, or the one given', async () => {
  const { desk, worktree, work, merge } = await createReturn((main) =>
    commitOnMain(main, {}, 'chore: set up'),
  );
  const installHook = (pattern) =>
    fs.writeFileSync(
      desk.path('.git/hooks/commit-msg'),
      `#!/bin/sh\nhead -1 "$1" | grep -qE '${pattern}'\n`,
      { mode: 0o755 },
    );
  commitOnMain(desk, { 'c.txt': 'c\n' }, 'fix: meanwhile');
  installHook('^(feat|fix): [a-z].*[^.]$');
  expect((await merge('H-1')).code).toBe(0);
  expect(desk.git('show', '--no-patch', '--format=%s', 'HEAD', 'HEAD^2')).toBe(
    'feat: make short links expire\nfeat: make short links expire',
  );
  installHook('^SHOP-[0-9]+ ');
  await work(() => worktree.write({ 'd.txt': 'd\n' }));
  expect((await merge('H-2')).stderr).toContain('Nothing was merged');
  expect((await merge('H-2', '--message', 'SHOP-7 Add d')).code).toBe(0);
  expect(desk.git('log', '-1', '--format=%s')).toBe('SHOP-7 Add d');
});

test('a return whose capture failed is merged only after it is captured again', async () => {
  const desk = setGitIdentity(createTestDesk({ 'a.txt': createTenLines() }));
  const worktree = await createLaneWorktree(desk, 'api');
  const api = desk.lane('api', { cwd: worktree.root });
  await desk.person.call('handoff_send', createBrief('api'));
  await api('handoff_take');
  worktree.write({ 'b.txt': 'b\n' });
  fs.rmSync(desk.path('.git/handoff-desk-objects'), { recursive: true });
  await api('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  const merge = (...args) => desk.cli(['merge', 'H-1', ...args], { env: desk.personEnv() });
  expect((await merge()).stderr).toContain('no snapshot of what H-1 returned');
  expect((await merge('--recapture')).stdout).toContain('added b.txt');
  expect((await merge()).code).toBe(0);
  expect(readRepositoryFile(desk, 'b.txt')).toBe('b\n');
});

test('what a cancelled handoff left behind is merged only after a review of the whole branch', async () => {
  const desk = setGitIdentity(createTestDesk({ 'a.txt': createTenLines() }));
  const worktree = await createLaneWorktree(desk, 'api');
  await desk.person.call('handoff_send', createBrief('api'));
  await desk.lane('api', { cwd: worktree.root })('handoff_take');
  worktree.write({ 'half.txt': 'half\n' });
  await desk.person.call('update', { id: 'H-1', status: 'cancelled' });
  await completeHandoff(desk, () => worktree.write({ 'b.txt': 'b\n' }), { cwd: worktree.root, name: 'api' });
  const merge = (...args) => desk.cli(['merge', 'H-2', ...args], { env: desk.personEnv() });
  expect((await merge('--dry-run')).stdout).toMatch(/Leave out 1 file .*: half\.txt\.[^]*--recapture=branch/);
  expect((await merge('--recapture=branch')).stdout).toContain('added half.txt');
  expect((await merge()).code).toBe(0);
  expect(desk.git('ls-files')).toBe('a.txt\nb.txt\nhalf.txt');
});

test('merging the earlier of two merged returns again finds nothing to do', async () => {
  const { worktree, work, merge } = await createReturn();
  await work(() => worktree.write({ 'b.txt': 'second\n' }));
  await merge('H-2');
  expect((await merge('H-1', '--remove-worktree')).stdout).toMatch(
    /already had all the reviewed changes\.\nRemoved/,
  );
});

test('a large new file of an earlier return is merged with the later one', async () => {
  const { desk, worktree, work, merge } = await createReturn();
  await work(() => worktree.write({ 'image.bin': Buffer.alloc(3 * 2 ** 20) }));
  await work(() => worktree.write({ 'c.txt': 'c\n' }));
  expect((await merge('H-3')).stdout).toContain('H-1, H-2, H-3 are signed off');
  expect(fs.statSync(desk.path('image.bin')).size).toBe(3 * 2 ** 20);
});
