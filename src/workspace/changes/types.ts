import type { Omission } from '../../protocol/omissions.ts';
import type { GitPath } from './git-path.ts';

/** A worktree at one moment. */
export interface Snapshot {
  /** Its committed, staged, unstaged and untracked content. */
  tree: string;
  commit: string | null;
  /** The other parent of a merge that is not committed yet. */
  mergeHead: string | null;
  branch: string | null;
  /** Where `tree` may differ from `commit`. */
  dirtyPaths: GitPath[];
  /** Those of `dirtyPaths` that the index does not have. */
  untrackedPaths: GitPath[];
  /** Untracked files that are not in `tree`, with their size and modification time. */
  unreadFiles: [GitPath, string][];
  /** Changed submodules, and nested repositories. Null for one that could not be read. */
  nested: [GitPath, Snapshot | null][];
}

export interface StoredTake {
  snapshot: Snapshot;
  worktreeId: string;
  /** The worktrees that existed then. */
  worktrees: string[];
  createdAt: number;
}

/** What a merge needs to know of a diff. The difference is from `base.tree` to `end.tree`, in `paths`. */
export interface StoredCapture {
  /** The start, with upstream's changes added, as if it had been taken at the commit of `end`. */
  base: Snapshot;
  end: Snapshot;
  worktreeId: string;
  /** The paths that the diff shows, and that a merge carries. */
  paths: GitPath[];
  /** Changed paths that it cannot carry: possible secrets, unread files and other repositories. */
  excludedPaths: GitPath[];
  /** Submodules with changes that are not committed in them. */
  dirtySubmodules: GitPath[];
  /** Paths that an earlier round changed on another branch, and that this round lacks. */
  stranded: { branch: string; paths: GitPath[] }[];
  baseCommit: string | null;
  commits: Manifest['commits'];
  startedAt: number;
  createdAt: number;
}

/** One side of a changed file. */
export interface Side {
  text?: string;
}

export interface ChangedFile {
  path: string;
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The path before a rename. */
  from?: string;
  added: number;
  removed: number;
  omitted?: Omission;
  /** Such as `100644 → 100755`. */
  modeChange?: string;
  /** Such as `LF → CRLF`. */
  lineEndingChange?: string;
  /** The new side's lines that add a credential, which is masked in the stored text. */
  addedCredentialLines?: number[];
  isUncommitted: boolean;
}

export interface FileContent {
  before: Side | null;
  after: Side | null;
  /** The hunks of a unified diff. */
  patch: string;
}

export interface Manifest {
  /** By path. */
  files: ChangedFile[];
  /** The newest first. */
  commits: { id: string; subject: string }[];
  /** Changed files that may hold secrets. Only their names are kept. */
  withheld: string[];
  notices: string[];
}

/** The difference between two states of a worktree. Both sides of each changed file are in the blob store. */
export interface Capture extends Manifest {
  worktree: string;
  base: string | null;
  head: string | null;
  /** The git tree of the later state. */
  tree: string | null;
  /** The id of its `StoredCapture`, on the machine that has the worktree. */
  snapshot: string | null;
  /** A blob of `FileContent[]` in the order of `files`, when there are any. */
  contents: string | null;
}

/** What the desk keeps of a take. */
export interface Take {
  commit: string | null;
  /** The id of its `StoredTake`. */
  snapshot: string;
}

/** A take in desk format 1, which stored the text of each uncommitted file. */
export interface LegacyTake {
  worktree: string;
  commit: string | null;
  dirty: { path: string; side: { identity: string; text?: string; mode?: string } | null }[];
}

/** The work of one handoff, over all its rounds. */
export interface WorkRange {
  /** The start of the current round. Null to extend the previous return up to now. */
  take: Take | LegacyTake | null;
  /** The previous return or, before any, the uncommitted work that a continuation handed on. */
  previous: {
    worktree: string;
    snapshot: string | null;
    /** Whether another handoff has been returned from that worktree since. */
    isInterleaved: boolean;
    isContinuation?: boolean;
  } | null;
  /** The worktrees of other lanes. */
  otherWorktrees: string[];
}
