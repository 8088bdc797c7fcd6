import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorMessage } from '../common/errors.ts';
import { readGitStatus } from './git-status.ts';
import { resolveCommit, tryExecGit } from './git.ts';
import { readCurrentBranch, resolveLocation } from './location.ts';

export interface WorktreeStatus {
  worktree: string;
  branch?: string;
  commit?: string;
  /** Staged, unstaged and new files. */
  uncommitted: string[];
  /** Why git could not list them. */
  problem?: string;
}

async function listUncommittedFiles(
  worktree: string,
): Promise<Pick<WorktreeStatus, 'uncommitted' | 'problem'>> {
  try {
    return { uncommitted: (await readGitStatus(worktree)).entries.map(({ path }) => path) };
  } catch (error) {
    // A plain directory and a bare repository have nothing to commit.
    const canCommit =
      existsSync(join(worktree, '.git')) &&
      (await tryExecGit(worktree, ['rev-parse', '--is-bare-repository'])) !== 'true';
    return { uncommitted: [], problem: canCommit ? getErrorMessage(error) : undefined };
  }
}

export async function readWorktreeStatus(worktree: string): Promise<WorktreeStatus> {
  const [commit, files] = await Promise.all([resolveCommit(worktree), listUncommittedFiles(worktree)]);
  return { worktree, branch: readCurrentBranch(resolveLocation(worktree)), commit, ...files };
}

/** How many commits of a branch the worktree's own HEAD lacks. A branch that is gone has none. */
export async function countUnmergedCommits(worktree: string, branch: string): Promise<number> {
  const tip = await resolveCommit(worktree, branch);
  return tip ? Number((await tryExecGit(worktree, ['rev-list', '--count', `HEAD..${tip}`])) ?? 0) : 0;
}
