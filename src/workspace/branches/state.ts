import { readGitStatus, type GitStatus, type StatusEntry } from '../git-status.ts';
import { resolveCommit, execGit, tryExecGit } from '../git.ts';
import { isReservedPath } from '../paths.ts';
import type { UncommittedPaths, TemporaryObjects } from './temporary-objects.ts';

export interface WorkingState extends Omit<GitStatus, 'entries'> {
  worktree: string;
  /** Files that git knows, with staged or unstaged changes. */
  modified: string[];
  /** Those of `modified` that git no longer sees: deleted, or taken out of the index and ignored. */
  removed: string[];
  untracked: string[];
  unmerged: string[];
  /** Other repositories and worktrees that lie inside this one and are not ignored. */
  nested: string[];
}

export async function readWorkingState(worktree: string): Promise<WorkingState> {
  const { entries, ...head } = await readGitStatus(worktree, 'none');
  const selectPaths = (sort: StatusEntry['sort'], change = /./) =>
    entries
      .filter((entry) => entry.sort === sort && (entry.sort === 'untracked' || change.test(entry.change)))
      .map(({ path }) => path);
  const others = selectPaths('untracked').filter((path) => !isReservedPath(path));
  const isOther = new Set(others);
  return {
    worktree,
    ...head,
    modified: selectPaths('changed'),
    removed: selectPaths('changed', /^D/).filter((path) => !isOther.has(path)),
    untracked: others.filter((path) => !path.endsWith('/')),
    unmerged: selectPaths('unmerged'),
    nested: others.filter((path) => path.endsWith('/')),
  };
}

export function listUncommittedPaths({ modified, unmerged, untracked }: WorkingState): string[] {
  return [...new Set([...modified, ...unmerged, ...untracked])];
}

/** The worktree's content as a temporary commit, or `commit` itself when nothing is uncommitted. */
export async function createWorktreeCommit(
  objects: TemporaryObjects,
  worktree: string,
  commit: string,
  uncommitted: UncommittedPaths,
): Promise<string> {
  const mergeHead = await resolveCommit(worktree, 'MERGE_HEAD');
  if (uncommitted.paths.length === 0 && !mergeHead) return commit;
  const tree = await objects.writeTree(worktree, commit, uncommitted);
  return objects.openStore(worktree).createTrialCommit(tree, mergeHead ? [commit, mergeHead] : [commit]);
}

export const findBranchTip = (worktree: string, branch: string): Promise<string | undefined> =>
  resolveCommit(worktree, `refs/heads/${branch}`);

/** In the branch's own section of the git config, so that it follows a rename and goes with the branch. */
export const formatBaseConfigKey = (branch: string): string => `branch.${branch}.handoffDeskBase`;

export interface BaseBranch {
  name: string;
  tip: string;
}

/** Where a branch's work belongs: the branch it was made from, else the main worktree's, else the default one. */
export async function resolveBaseBranch(
  worktree: string,
  branch: string | undefined,
  mainWorktreeBranch: string | undefined,
): Promise<BaseBranch | undefined> {
  const findFirstBranch = async (...names: (string | undefined)[]) => {
    for (const name of names) {
      const tip = name && name !== branch && (await findBranchTip(worktree, name));
      if (name && tip) return { name, tip };
    }
    return undefined;
  };
  const recorded = branch && (await tryExecGit(worktree, ['config', '--get', formatBaseConfigKey(branch)]));
  const known = await findFirstBranch(recorded, mainWorktreeBranch);
  if (known) return known;
  const remoteHead = await tryExecGit(worktree, ['symbolic-ref', '--short', 'refs/remotes/origin/HEAD']);
  const defaults = remoteHead ? [remoteHead.replace(/^origin\//, '')] : ['main', 'master'];
  return branch && defaults.includes(branch) ? undefined : findFirstBranch(...defaults);
}

export async function countAheadAndBehind(worktree: string, commit: string, base: string) {
  const counts = await execGit(worktree, ['rev-list', '--left-right', '--count', `${commit}...${base}`]);
  const [ahead = 0, behind = 0] = counts.trim().split('\t').map(Number);
  return { ahead, behind };
}
