import { expect, test } from 'vitest';
import { createTestDesk } from '../support/desk.ts';
import { completeHandoff } from '../support/work.ts';
import {
  setGitIdentity,
  createLaneWorktree,
  createTenLines,
  readRepositoryFile,
} from '../support/worktrees.ts';

test('in a reftable repository, a merge updates the checkout, and the next commit keeps it', async () => {
  const desk = setGitIdentity(createTestDesk({ 'a.txt': createTenLines() }));
  expect(desk.git('rev-parse', '--show-ref-format')).toBe('reftable');
  const worktree = await createLaneWorktree(desk, 'api');
  await completeHandoff(desk, () => worktree.write({ 'a.txt': createTenLines({ 1: 'api' }) }), {
    cwd: worktree.root,
    name: 'api',
  });
  expect((await desk.person.list('lanes')).items).toMatchObject([{ id: 'api', branch: 'desk-api' }]);
  expect((await desk.cli(['merge', 'H-1'], { env: desk.personEnv() })).stdout).toContain(
    'desk-api is merged into main',
  );
  expect([readRepositoryFile(desk, 'a.txt'), desk.git('status', '--porcelain')]).toEqual([
    createTenLines({ 1: 'api' }),
    '',
  ]);
  desk.commit('Next');
  expect(desk.git('show', 'main:a.txt')).toBe(createTenLines({ 1: 'api' }).trim());
});
