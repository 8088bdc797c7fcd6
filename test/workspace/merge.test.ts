import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { executeMerge } from '../../src/workspace/branches/merge.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createRepository, openRepository } from '../support/repository.ts';
import { addSubmodule, MESSAGES, takeWork } from '../support/snapshots.ts';
import {
  getRepositoryFingerprint,
  setGitIdentity,
  createLaneWorktree,
  createTenLines,
  readRepositoryFile,
} from '../support/worktrees.ts';

async function createLaneFixture(beforeTake = (_lane) => {}) {
  const files = { a: createTenLines(), b: createTenLines(), '.gitignore': '*.local\n' };
  const main = setGitIdentity(createRepository(join(createScratchDirectory(), 'my café'), files));
  const api = await createLaneWorktree(main, 'api');
  beforeTake(api);
  const work = await takeWork(main.root, api.root);
  api.write({ a: createTenLines({ 1: 'api' }) });
  return { main, api, work, plan: () => work.plan(), merge: work.merge };
}

function commitOnMain(main, files) {
  main.write(files);
  main.commit('Meanwhile');
}

function addHook(main, name, script = 'echo "the hook says no"\nexit 1') {
  main.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  fs.chmodSync(main.path(`.git/hooks/${name}`), 0o755);
}

describe('merging', () => {
  test('shows what will happen without doing it, then commits the uncommitted files and merges', async () => {
    const { main, api, plan, merge } = await createLaneFixture();
    api.commit('Start the API');
    api.write({ 'new file': 'left over' });
    commitOnMain(main, { b: createTenLines({ 1: 'main' }) });
    const before = [getRepositoryFingerprint(main), getRepositoryFingerprint(api)];
    expect(await plan()).toMatchObject({
      target: { name: 'main', worktree: main.root },
      commits: ['Start the API'],
      toCommit: ['new file'],
      files: ['a', 'new file'],
      conflicts: [],
    });
    expect([getRepositoryFingerprint(main), getRepositoryFingerprint(api)]).toEqual(before);
    expect(await merge()).toEqual({ status: 'merged', commit: main.git('rev-parse', 'HEAD') });
    expect([readRepositoryFile(main, 'a'), readRepositoryFile(main, 'new file')]).toEqual([
      createTenLines({ 1: 'api' }),
      'left over',
    ]);
    expect(api.git('log', '-1', '--format=%s by %an')).toBe('Finish the work by Test');
    expect(main.git('status', '--porcelain')).toBe('');
    expect(await merge()).toEqual({ status: 'nothing' });
  });

  test.each([false, true])('reaches a target that is not checked out (moved: %s)', async (hasMoved) => {
    const { main, merge } = await createLaneFixture();
    if (hasMoved) commitOnMain(main, { b: 'moved' });
    main.git('switch', '--quiet', '--create', 'other');
    const before = getRepositoryFingerprint(main);
    await merge();
    expect(main.git('show', 'main:a')).toBe(createTenLines({ 1: 'api' }).trim());
    expect(main.git('show', 'main:b')).toBe(hasMoved ? 'moved' : createTenLines().trim());
    expect(getRepositoryFingerprint(main)).toEqual(before);
  });

  test('leaves the target as it was on a conflict, and merges once the agent has resolved it', async () => {
    const { main, api, work, plan, merge } = await createLaneFixture();
    commitOnMain(main, { a: createTenLines({ 1: 'main' }) });
    const before = getRepositoryFingerprint(main);
    expect(await merge()).toEqual({ status: 'conflict', files: ['a'] });
    expect(getRepositoryFingerprint(main)).toEqual(before);
    await work.take();
    expect(() => api.git('merge', 'main')).toThrow('git');
    await expect(plan()).rejects.toThrow('unresolved conflicts in a');
    await work.take();
    api.write({ a: createTenLines({ 1: 'api' }) });
    api.git('add', 'a');
    expect(await merge()).toMatchObject({ status: 'merged' });
    expect(readRepositoryFile(main, 'a')).toBe(createTenLines({ 1: 'api' }));
  });

  test('removes the temporary worktree of a merge that was killed', async () => {
    const { main, merge } = await createLaneFixture();
    main.git('switch', '--quiet', '--create', 'other');
    const { pid } = spawnSync('git', ['--version']);
    const abandoned = openRepository(join(createScratchDirectory(), `handoff-desk-merge-${pid}-abc`));
    main.git('worktree', 'add', '--quiet', abandoned.root, 'main');
    abandoned.write({ a: 'half merged' });
    expect(await merge()).toMatchObject({ status: 'merged' });
    expect(fs.existsSync(abandoned.root)).toBe(false);
  });

  test('does not put back a file that the agent took out of git', async () => {
    const { main, api, merge } = await createLaneFixture();
    api.git('rm', '--quiet', '--cached', 'b');
    api.write({ '.gitignore': 'b\n', b: 'now private' });
    await merge();
    expect([main.git('ls-files', 'b'), readRepositoryFile(api, 'b')]).toEqual(['', 'now private']);
  });

  test.each([false, true])(
    'does not commit a new file that may hold secrets (staged: %s)',
    async (isStaged) => {
      const { main, api, plan, merge } = await createLaneFixture();
      api.write({ '.env': 'KEY=1' });
      if (isStaged) api.git('add', '--all');
      expect(await plan()).toMatchObject({ toCommit: ['a'], leftOut: ['.env'] });
      await merge();
      expect(main.git('ls-files', '.env')).toBe('');
      expect(readRepositoryFile(api, '.env')).toBe('KEY=1');
    },
  );

  test("goes ahead beside an untracked file of the user's that it does not touch", async () => {
    const { main, api, merge } = await createLaneFixture();
    fs.rmSync(api.path('b'));
    api.write({ 'b/now a folder': '' });
    main.write({ 'notes.txt': 'mine' });
    expect(await merge()).toMatchObject({ status: 'merged' });
    expect(readRepositoryFile(main, 'notes.txt')).toBe('mine');
  });
});

describe('a merge is refused, and the target left as it was,', () => {
  const stageB = (main) => (main.write({ b: 'mine' }), main.git('add', 'b'));
  test.each([
    ['over a changed file', (main) => main.write({ b: 'mine' }), 'uncommitted work'],
    ['over a staged file', stageB, 'uncommitted work'],
    ['over an untracked file', (main) => main.write({ 'new/file': 'mine' }), 'new/file'],
    ['over an untracked file where a folder goes', (main) => main.write({ new: 'mine' }), 'new/file'],
    ['over an ignored file', (main) => main.write({ 'x.local': 'mine' }), 'x.local'],
    ['over an ignored file in a folder', (main) => main.write({ 'new/file/y.local': 'mine' }), 'new/file'],
    ['during a bisection', (main) => main.git('bisect', 'start'), 'under way'],
    ['when a commit hook fails', (main) => addHook(main, 'pre-commit'), 'the hook says no'],
    ['when a merge hook fails', (main) => addHook(main, 'pre-merge-commit'), 'the hook says no'],
  ])('%s', async (_, prepare, reason) => {
    const { main, api, merge } = await createLaneFixture();
    api.write({ 'new/file': 'theirs', 'x.local': 'theirs' });
    api.git('add', '--force', 'x.local');
    commitOnMain(main, { c: '' });
    prepare(main);
    const { index: _index, ...before } = getRepositoryFingerprint(main);
    await expect(merge()).rejects.toThrow(reason);
    expect(getRepositoryFingerprint(main)).toMatchObject(before);
    expect(fs.existsSync(main.path('.git/MERGE_HEAD'))).toBe(false);
    expect(readRepositoryFile(api, 'new/file')).toBe('theirs');
  });

  test.each([
    ['the lane', ({ api }) => api.write({ a: 'written after the person looked' }), 'since H-1 was returned'],
    ['the target', ({ main }) => main.commit('After the person looked'), 'since you looked'],
  ])('when %s has changed since the plan was shown', async (_, change, reason) => {
    const parts = await createLaneFixture();
    const confirmedPlan = await parts.plan();
    change(parts);
    await expect(executeMerge(confirmedPlan, MESSAGES)).rejects.toThrow(reason);
    expect(readRepositoryFile(parts.main, 'a')).toBe(createTenLines());
  });

  test('by a merge hook when the target is not checked out, and no worktree is left behind', async () => {
    const { main, merge } = await createLaneFixture();
    commitOnMain(main, { c: '' });
    main.git('switch', '--quiet', '--create', 'other');
    addHook(main, 'pre-merge-commit');
    const before = [main.git('rev-parse', 'main'), main.git('worktree', 'list').split('\n').length];
    await expect(merge()).rejects.toThrow('the hook says no');
    expect([main.git('rev-parse', 'main'), main.git('worktree', 'list').split('\n').length]).toEqual(before);
  });

  test('during a cherry-pick in the lane', async () => {
    const { main, api, plan } = await createLaneFixture();
    api.commit('Mine');
    commitOnMain(main, { a: createTenLines({ 1: 'main' }) });
    expect(() => api.git('cherry-pick', 'main')).toThrow('git');
    api.git('add', 'a');
    await expect(plan()).rejects.toThrow('A cherry-pick is under way');
  });

  test('when the work is on the target itself, or on no branch', async () => {
    const { main, api, plan } = await createLaneFixture();
    await expect((await takeWork(main.root, main.root)).plan()).rejects.toThrow('no branch to merge');
    api.git('switch', '--quiet', '--detach');
    await expect(plan()).rejects.toThrow('on no branch');
  });
});

describe('the target receives only the reviewed change', () => {
  test("without the person's carried-over files and lines, which stay in the worktree", async () => {
    const { main, api, merge } = await createLaneFixture((lane) =>
      lane.write({ a: createTenLines({ 10: 'person' }), notes: 'mine' }),
    );
    api.write({ a: createTenLines({ 1: 'api', 10: 'person' }) });
    await merge();
    expect([readRepositoryFile(main, 'a'), main.git('ls-files', 'notes')]).toEqual([
      createTenLines({ 1: 'api' }),
      '',
    ]);
    expect(api.git('status', '--porcelain')).toBe('M a\n?? notes');
  });

  test('as one commit, when the agent has committed a private key', async () => {
    const { main, api, plan, merge } = await createLaneFixture();
    api.write({
      'deploy.txt': '-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQ\n',
    });
    api.commit('Everything');
    expect(await plan()).toMatchObject({ method: 'squash', files: ['a'], leftOut: ['deploy.txt'] });
    await merge();
    expect(main.git('log', '--format=%s', '--name-only', 'main', '-1')).toBe('Finish the work\n\na');
    expect(main.git('status', '--porcelain')).toBe('');
    expect(await merge()).toEqual({ status: 'nothing' });
  });

  test('and no history in which a private key was added and removed again', async () => {
    const { main, api, merge } = await createLaneFixture();
    api.write({ 'deploy.txt': '-----BEGIN OPENSSH PRIVATE KEY-----\n' });
    api.commit('Add a key');
    api.git('rm', '--quiet', 'deploy.txt');
    api.commit('Remove it');
    await merge();
    expect(main.git('log', '--format=', '--name-only', 'main')).toBe('a\n.gitignore\na\nb');
  });

  test('and refuses a change that builds on lines which the target lacks', async () => {
    const { api, plan } = await createLaneFixture((lane) =>
      lane.write({ a: createTenLines({ 2: 'person' }) }),
    );
    api.write({ a: createTenLines({ 1: 'api', 2: 'person' }) });
    await expect(plan()).rejects.toThrow('The changes to a build on others that were there before the take');
  });

  test('after part of it was merged by hand', async () => {
    const { main, api, merge } = await createLaneFixture();
    api.commit('First');
    main.git('merge', '--quiet', api.branch);
    api.write({ a: createTenLines({ 1: 'second' }) });
    expect(await merge()).toMatchObject({ status: 'merged' });
    expect(readRepositoryFile(main, 'a')).toBe(createTenLines({ 1: 'second' }));
  });

  test('also when the branch was committed and rebased after the return', async () => {
    const { main, api, work, merge } = await createLaneFixture();
    await work.capture();
    commitOnMain(main, { a: createTenLines({ 10: 'main' }) });
    api.commit('Tidy');
    api.git('rebase', '--quiet', 'main');
    await merge();
    expect(readRepositoryFile(main, 'a')).toBe(createTenLines({ 1: 'api', 10: 'main' }));
  });

  test.each(['pre-commit', 'pre-merge-commit'])('and nothing that a %s hook adds', async (name) => {
    const { main, api, merge } = await createLaneFixture();
    commitOnMain(main, { c: '' });
    api.write({ '.env': 'KEY=1' });
    api.commit('With a secret');
    addHook(main, name, 'echo extra >extra && git add extra');
    const tip = main.git('rev-parse', 'main');
    await expect(merge()).rejects.toThrow('not what was reviewed');
    expect([main.git('rev-parse', 'main'), main.git('status', '--porcelain')]).toEqual([tip, '']);
  });

  test('and no submodule commit that exists only in the worktree', async () => {
    const main = setGitIdentity(createRepository(join(createScratchDirectory(), 'main')));
    const cloneSubmodule = addSubmodule(
      main,
      createRepository(join(createScratchDirectory(), 'lib'), { 'util.js': 'old\n' }),
    );
    const api = await createLaneWorktree(main, 'api');
    cloneSubmodule(api);
    const work = await takeWork(main.root, api.root);
    const library = openRepository(api.path('lib'));
    library.write({ 'util.js': 'new\n' });
    await expect(work.merge()).rejects.toThrow('The submodule lib has uncommitted changes');
    library.commit('Change util');
    await work.capture();
    await expect(work.merge()).rejects.toThrow('which exists only in');
    library.git('push', '--quiet', 'origin', 'HEAD:refs/heads/util');
    await work.merge();
    cloneSubmodule(main);
    expect(readRepositoryFile(main, 'lib/util.js')).toBe('new\n');
  });
});
