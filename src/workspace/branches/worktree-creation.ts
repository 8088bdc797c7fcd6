import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { DeskError } from '../../protocol/errors.ts';
import { normalizeLaneName } from '../../protocol/lanes.ts';
import { resolveCommit, execGit, runGit } from '../git.ts';
import { listWorktrees } from '../location.ts';
import { copyFiles, listIncludedFiles } from './file-copy.ts';
import { formatBaseConfigKey, findBranchTip, listUncommittedPaths, readWorkingState } from './state.ts';
import { TemporaryObjects } from './temporary-objects.ts';

export interface StartingPoint {
  /** The worktree that uncommitted and included files come from. */
  worktree: string;
  /** The branch to merge back into. */
  branch?: string;
  commit: string;
  /** The files that can be copied to the new worktree. */
  uncommitted: string[];
  removed: string[];
}

interface WorktreeContentOptions {
  carries: boolean;
  /** Files that the worktree gets as they are now, be they uncommitted or ignored. */
  needs?: string[];
}

export interface NewWorktree {
  worktree: string;
  branch: string;
  carried: string[];
  included: string[];
}

/** The sender's current commit and uncommitted files. If its worktree has gone or moved to another branch, that is its branch's tip. */
export async function resolveStartingPoint(
  root: string,
  sender: { worktree: string; branch?: string | null },
): Promise<StartingPoint> {
  const isLocal = listWorktrees(root).includes(sender.worktree);
  const worktree = isLocal ? sender.worktree : root;
  if (!(await resolveCommit(worktree))) {
    throw new DeskError(
      'conflict',
      'A worktree starts from a git commit, and there is none here. Commit first.',
    );
  }
  const state = await readWorkingState(worktree);
  const { branch } = sender;
  if (branch && branch !== state.branch) {
    const tip =
      (await findBranchTip(worktree, branch)) ??
      (await resolveCommit(worktree, `refs/remotes/origin/${branch}`));
    if (tip) return { worktree, branch, commit: tip, uncommitted: [], removed: [] };
  }
  const uncommitted = isLocal ? listUncommittedPaths(state) : [];
  return {
    worktree,
    branch: state.branch,
    commit: state.commit ?? 'HEAD',
    uncommitted,
    removed: state.removed,
  };
}

/** Beside the repository, where VS Code's own Create Worktree puts them, so that no tool in it sees them twice. */
export function getWorktreesDirectory(root: string): string {
  return join(dirname(root), `${basename(root)}.worktrees`);
}

async function findUnusedName(root: string, lane: string): Promise<{ worktree: string; branch: string }> {
  for (let number = 1; ; number++) {
    const name = `${normalizeLaneName(lane) || 'lane'}${number > 1 ? `-${number}` : ''}`;
    const [worktree, branch] = [join(getWorktreesDirectory(root), name), `desk-${name}`];
    if (!fs.existsSync(worktree) && !(await findBranchTip(root, branch))) return { worktree, branch };
  }
}

/** The changes arrive as unstaged ones. Git writes them, so that renames, modes and links come out right. */
function copyUncommittedChanges(from: StartingPoint, files: string[], worktree: string): Promise<void> {
  return TemporaryObjects.use(from.worktree, async (objects) => {
    const untrack = from.removed.filter((path) => files.includes(path));
    const tree = await objects.writeTree(from.worktree, from.commit, { paths: files, untrack });
    const store = objects.openStore(worktree);
    await store.readBytes(['read-tree', '--reset', '-u', tree]);
    await store.readBytes(['read-tree', '--reset', from.commit]);
  });
}

/** Makes a worktree and a branch for a lane. After a failure, neither is left. */
export async function createWorktree(
  root: string,
  lane: string,
  from: StartingPoint,
  { carries, needs = [] }: WorktreeContentOptions,
): Promise<NewWorktree> {
  const { worktree: path, branch } = await findUnusedName(root, lane);
  // Made first and alone, so that what is undone below can only be this call's own.
  await execGit(root, ['branch', '--no-track', branch, from.commit]);
  try {
    await execGit(root, ['worktree', 'add', '--quiet', path, branch]);
    const worktree = fs.realpathSync.native(path);
    if (from.branch) await execGit(root, ['config', formatBaseConfigKey(branch), from.branch]);
    const carried = from.uncommitted.filter((file) => carries || needs.includes(file));
    if (carried.length > 0) await copyUncommittedChanges(from, carried, worktree);
    const included = await copyFiles(from.worktree, worktree, [
      ...new Set([...(await listIncludedFiles(from.worktree)), ...needs]),
    ]);
    return { worktree, branch, carried, included };
  } catch (error) {
    await runGit(root, ['worktree', 'remove', '--force', path]);
    await runGit(root, ['branch', '--delete', '--force', branch]);
    throw error;
  }
}
