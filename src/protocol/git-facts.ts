// The git state of a lane's worktree, as the views and pages show it.

interface WorktreeOverlap {
  /** The other worktree. */
  worktree: string;
  /** Changed in both, and not in the same way. */
  files: string[];
  /** What git could not merge by itself. */
  conflicts: string[];
}

export interface WorktreeFacts {
  worktree: string;
  branch?: string;
  /** The branch that it will be merged into or, with `isUpstream`, the one that it is pushed to. */
  base?: { name: string; isUpstream: boolean; ahead: number; behind: number; conflicts: string[] };
  /** The commit where it left its base, against which `changed` is measured. */
  since?: string;
  /** Committed or not. */
  changed: string[];
  uncommitted: string[];
  clashes: WorktreeOverlap[];
}

export interface GitWarning {
  kind: 'overlap' | 'conflict';
  text: string;
  files: string[];
}

export interface LaneGit {
  /** Absent when its worktree is not on this machine. */
  git?: WorktreeFacts;
  /** A sentence on how far it is ahead of and behind its base. */
  distance?: string;
  warnings: GitWarning[];
}
