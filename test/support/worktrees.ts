import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createWorktree, resolveStartingPoint } from '../../src/workspace/branches/worktree-creation.ts';
import { openRepository } from './repository.ts';

/** Ten numbered lines, of which some are replaced, so that two edits can be near or far apart. */
export const createTenLines = (replaced = {}) =>
  Array.from({ length: 10 }, (_, index) => `${replaced[index + 1] ?? `line ${index + 1}`}\n`).join('');

export const readRepositoryFile = (repository, file) => readFileSync(repository.path(file), 'utf8');

/** The desk commits under the user's own name, so a repository needs one. */
export function setGitIdentity(repository) {
  repository.git('config', 'user.name', 'Test');
  repository.git('config', 'user.email', 'test@example.com');
  repository.git('config', 'core.autocrlf', 'false');
  return repository;
}

/** A lane's new worktree, made as Accept and Start makes it. */
export async function createLaneWorktree(repository, lane, { carries = false, from = repository } = {}) {
  const start = await resolveStartingPoint(repository.root, { worktree: from.root });
  const created = await createWorktree(repository.root, lane, start, { carries });
  return { ...created, ...openRepository(created.worktree) };
}

/** The state that a read-only or refused operation must leave unchanged. */
export function getRepositoryFingerprint(repository) {
  const index = repository.git('rev-parse', '--path-format=absolute', '--git-path', 'index');
  return {
    index: readFileSync(join(index)).toString('base64'),
    head: repository.git('rev-parse', 'HEAD'),
    stash: repository.git('stash', 'list'),
    status: repository.git(
      '--no-optional-locks',
      'status',
      '--porcelain',
      '--ignored',
      '--untracked-files=all',
      '--',
      ':!.handoff-desk',
    ),
    diff: repository.git('diff-index', '--patch', 'HEAD'),
  };
}
