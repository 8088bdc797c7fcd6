import { join } from 'node:path';
import { expect, test } from 'vitest';
import { collectWorktreeFacts } from '../../src/workspace/branches/worktree-facts.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createRepository } from '../support/repository.ts';
import { getRepositoryFingerprint, createLaneWorktree, createTenLines } from '../support/worktrees.ts';

const createTestRepository = () =>
  createRepository(join(createScratchDirectory(), 'my café'), { a: createTenLines(), b: createTenLines() });

async function collectFacts(main, ...lanes) {
  const roots = lanes.map(({ root }) => root);
  const facts = await collectWorktreeFacts(main.root, roots);
  return roots.map((root) => facts.find(({ worktree }) => worktree === root));
}

test("counts commits ahead and behind, and only the lane's own changed files", async () => {
  const main = createTestRepository();
  const api = await createLaneWorktree(main, 'api');
  api.write({ a: createTenLines({ 1: 'api' }) });
  api.commit('One');
  api.write({ 'new file': '' });
  main.write({ b: createTenLines({ 1: 'main' }) });
  main.commit('Two');
  main.commit('Three');
  const [facts] = await collectFacts(main, api);
  expect(facts).toMatchObject({
    branch: 'desk-api',
    base: { name: 'main', ahead: 1, behind: 2, conflicts: [] },
    changed: ['a', 'new file'],
    uncommitted: ['new file'],
  });
});

test('tells the same file from a conflict, before anything is committed, and changes nothing', async () => {
  const main = createTestRepository();
  const [api, ui] = [await createLaneWorktree(main, 'api'), await createLaneWorktree(main, 'ui')];
  api.write({ a: createTenLines({ 1: 'api' }), b: createTenLines({ 5: 'api' }), same: 'alike' });
  ui.write({ a: createTenLines({ 10: 'ui' }), b: createTenLines({ 5: 'ui' }), same: 'alike' });
  const before = [getRepositoryFingerprint(api), main.git('count-objects')];
  const [first, second] = await collectFacts(main, api, ui);
  expect(first.clashes).toEqual([{ worktree: ui.root, files: ['a', 'b'], conflicts: ['b'] }]);
  expect(second.clashes).toEqual([{ worktree: api.root, files: ['a', 'b'], conflicts: ['b'] }]);
  expect([getRepositoryFingerprint(api), main.git('count-objects')]).toEqual(before);
});

test('does not warn of changes that a lane inherited', async () => {
  const main = createTestRepository();
  const planner = await createLaneWorktree(main, 'planner');
  planner.write({ a: createTenLines({ 1: 'plan' }) });
  planner.commit('Plan');
  planner.write({ b: createTenLines({ 1: 'carried' }) });
  const api = await createLaneWorktree(main, 'api', { from: planner, carries: true });
  api.write({ a: createTenLines({ 1: 'built on the plan' }) });
  const [facts] = await collectFacts(main, api, planner);
  expect(facts).toMatchObject({ base: { name: 'desk-planner' }, clashes: [] });
});

test('warns when the base has moved into a conflict', async () => {
  const main = createTestRepository();
  const api = await createLaneWorktree(main, 'api');
  api.write({ a: createTenLines({ 1: 'api' }) });
  main.write({ a: createTenLines({ 1: 'main' }) });
  main.commit('Meanwhile');
  expect((await collectFacts(main, api))[0].base).toMatchObject({ behind: 1, conflicts: ['a'] });
});

test('measures the default branch against its upstream', async () => {
  const main = createTestRepository();
  expect((await collectFacts(main, main))[0].base).toBeUndefined();
  const origin = join(createScratchDirectory(), 'origin');
  main.git('clone', '--quiet', '--bare', '.', origin);
  main.git('remote', 'add', 'origin', origin);
  main.commit('Pushed by someone else');
  main.git('push', '--quiet', '--set-upstream', 'origin', 'main');
  main.git('reset', '--quiet', '--hard', 'HEAD~');
  expect((await collectFacts(main, main))[0].base).toMatchObject({
    name: 'origin/main',
    isUpstream: true,
    behind: 1,
  });
});

test('skips a worktree that is not here, and a directory that is no repository', async () => {
  const directory = createScratchDirectory();
  expect(await collectWorktreeFacts(createTestRepository().root, [directory])).toEqual([]);
  expect(await collectWorktreeFacts(directory, [directory])).toEqual([]);
});
