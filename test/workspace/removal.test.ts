import fs from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkWorktreeRemoval, removeWorktree } from '../../src/workspace/branches/worktree-removal.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createRepository, openRepository } from '../support/repository.ts';
import { createLaneWorktree } from '../support/worktrees.ts';

const submodule = (repository, ...args) =>
  repository.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', ...args);

async function createLaneWithSubmodule() {
  const files = { 'a "quoted".txt': 'one\n', 'b.txt': 'one\n', '.gitignore': '*.local\nscratch/\n' };
  const library = createRepository(join(createScratchDirectory(), 'library'), files);
  const main = createRepository(join(createScratchDirectory(), 'my café'), files);
  for (const path of ['vendor/lib', 'unused']) submodule(main, 'add', library.root, path);
  main.commit('Add the submodules');
  main.git('config', 'status.showUntrackedFiles', 'no');
  main.git('config', 'diff.ignoreSubmodules', 'all');
  const lane = await createLaneWorktree(main, 'api');
  submodule(lane, 'update', '--init', 'vendor/lib');
  return { main, lane, lib: openRepository(lane.path('vendor/lib')) };
}

const writeFile = (path) => (repository) => repository.write({ [path]: 'The only copy\n' });
const hideEdit = (flag, path) => (repository) => {
  repository.git('update-index', flag, path);
  repository.write({ [path]: 'The only copy\n' });
};
const commitOnDetachedHead = (repository) => {
  repository.git('switch', '--quiet', '--detach');
  repository.git('commit', '--quiet', '--allow-empty', '--message', 'An experiment');
  repository.git('checkout', '--quiet', '-');
};

/** Each leaves something that exists only in the worktree. `named` is how the question must list it. */
const CHANGES = [
  { in: 'lane', apply: writeFile('src/.env.local'), named: 'src/.env.local' },
  { in: 'lane', apply: writeFile('scratch/deep/plan.md'), named: 'scratch/' },
  { in: 'lane', apply: hideEdit('--assume-unchanged', 'a "quoted".txt'), named: 'a "quoted".txt' },
  { in: 'lane', apply: hideEdit('--skip-worktree', 'b.txt'), named: 'b.txt' },
  { in: 'lane', apply: writeFile('unused/notes.md'), named: 'unused/notes.md' },
  { in: 'lane', apply: commitOnDetachedHead, named: 'An experiment' },
  { in: 'lib', apply: writeFile('db.local'), named: 'vendor/lib/db.local' },
  { in: 'lib', apply: hideEdit('--skip-worktree', 'b.txt'), named: 'vendor/lib/b.txt' },
];

test('removal names everything that it deletes, and deletes nothing that it did not name', async () => {
  const property = fc.property(fc.shuffledSubarray(CHANGES, { minLength: 1 }), async (changes) => {
    const repositories = await createLaneWithSubmodule();
    const { main, lane } = repositories;
    for (const change of changes) change.apply(repositories[change.in]);
    const check = await checkWorktreeRemoval(main.root, lane.root, 'main');
    const deletions = check.canRemove ? check.deletions : [];
    expect(deletions).toHaveLength(changes.length);
    for (const { named } of changes) expect(deletions.join('\n')).toContain(named);

    expect(await removeWorktree(main.root, lane.root, 'main', deletions.slice(1))).toContain(deletions[0]);
    expect(fs.existsSync(lane.root)).toBe(true);
    expect(await removeWorktree(main.root, lane.root, 'main', deletions)).toBeUndefined();
    expect([fs.existsSync(lane.root), main.git('branch', '--format=%(refname:short)')]).toEqual([
      false,
      'main',
    ]);
  });
  await fc.assert(property, { examples: [[CHANGES]], numRuns: 3, endOnFailure: true });
});

test('work that is not in the target keeps the worktree, however git is set to hide it', async () => {
  const { main, lane, lib } = await createLaneWithSubmodule();
  const remove = (worktree = lane.root) => removeWorktree(main.root, worktree, 'main', []);
  expect(await remove(main.root)).toContain('main worktree');

  for (const repository of [lane, lib]) repository.write({ late: 'work' });
  expect(await remove()).toContain('uncommitted work: late, vendor/lib/late');
  fs.rmSync(lane.path('late'));
  lib.git('stash', '--include-untracked', '--quiet');
  expect(await remove()).toContain('the submodule vendor/lib has commits that exist only there');
  submodule(lane, 'deinit', 'vendor/lib');
  expect(await remove()).toContain('the submodule vendor/lib has commits that exist only there');
  const gitDir = lane.git('rev-parse', '--path-format=absolute', '--git-path', 'modules/vendor/lib');
  main.git('-C', 'vendor/lib', 'fetch', '--quiet', gitDir, 'refs/stash:refs/heads/saved');

  lane.commit('Late');
  expect(await remove()).toContain('commits that are not in main');
  main.git('merge', '--quiet', '--ff-only', lane.branch);
  main.git('worktree', 'lock', '--reason', 'In use', lane.root);
  expect(await remove()).toContain('it is locked');
  main.git('worktree', 'unlock', lane.root);
  lane.git('bisect', 'start');
  expect(await remove()).toContain('in progress');
  lane.git('bisect', 'reset');
  expect([await remove(), fs.existsSync(lane.root)]).toEqual([undefined, false]);
});
