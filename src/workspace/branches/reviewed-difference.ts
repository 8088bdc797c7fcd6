import { getErrorMessage } from '../../common/errors.ts';
import { formatList, truncateToLine, formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { advanceBaseline } from '../changes/baseline.ts';
import { compareSnapshots } from '../changes/comparison.ts';
import { decodePath, type GitPath } from '../changes/git-path.ts';
import type { TreeMerge } from '../changes/object-store.ts';
import type { SnapshotStore } from '../changes/snapshot-store.ts';
import type { Snapshot, StoredCapture } from '../changes/types.ts';
import { isAncestor } from '../git.ts';

/** A return whose diff the person could review. */
export interface ReviewedReturn extends StoredCapture {
  handoff: string;
}

/** The reviewed diffs as one: from `base` to `tree`, which differ only in `paths`. */
export interface ReviewedDifference {
  base: string;
  tree: string;
  paths: Set<GitPath>;
}

/** The worktree has content that the diff of `handoff` does not show. Capturing that diff again adds it. */
export class UnreviewedChangesError extends DeskError {
  readonly handoff: string;
  /** `branch` when that content is older than the take. */
  readonly scope: 'new' | 'branch';

  constructor(handoff: string, reason: string, scope: 'new' | 'branch' = 'new') {
    super('conflict', `${reason} Nothing was merged.`);
    this.handoff = handoff;
    this.scope = scope;
  }
}

function createUnreviewedError(handoff: string, files: string[], commitCount = 0) {
  const commits = commitCount > 0 ? ` (${formatCount(commitCount, 'new commit')})` : '';
  return new UnreviewedChangesError(
    handoff,
    `The worktree has changed since ${handoff} was returned${commits}, and its diff does not show that: ${formatList(files, 8)}.`,
  );
}

/** Both trees of a return, with what the worktree has taken in from upstream since. */
async function advanceReturn(store: SnapshotStore, returned: ReviewedReturn, current: Snapshot) {
  const [start, end] = await Promise.all([
    advanceBaseline(store, returned.base, current, true),
    advanceBaseline(store, returned.end, current, true),
  ]).catch((error) => {
    throw new UnreviewedChangesError(
      returned.handoff,
      `What ${returned.handoff} returned cannot be compared with the worktree (${truncateToLine(getErrorMessage(error), 200)}).`,
    );
  });
  return { ...returned, base: start.baseline, end: end.baseline, newCommitCount: end.history.commits.length };
}

type AdvancedReturn = Awaited<ReturnType<typeof advanceReturn>>;

async function requireUnchanged(
  store: SnapshotStore,
  latest: AdvancedReturn,
  current: Snapshot,
): Promise<void> {
  const { changes, withheld } = await compareSnapshots(store, latest.end, current).catch(() => {
    throw new UnreviewedChangesError(
      latest.handoff,
      `The worktree has changed since ${latest.handoff} was returned.`,
    );
  });
  const files = [...changes.map(({ file }) => file.path), ...withheld];
  if (files.length > 0) throw createUnreviewedError(latest.handoff, files, latest.newCommitCount);
}

/** Each file must lead from one reviewed diff to the next, and from the last to the worktree. */
async function requireContinuity(
  store: SnapshotStore,
  returns: AdvancedReturn[],
  current: Snapshot,
): Promise<void> {
  const owners = new Map<GitPath, AdvancedReturn>();
  const requireEqual = async (paths: GitPath[], tree: string, select: (owner: AdvancedReturn) => boolean) => {
    for (const [owner, owned] of Map.groupBy(paths, (path) => owners.get(path))) {
      if (!owner || !select(owner)) continue;
      const differing = new Set(await store.diffPaths(owner.end.tree, tree));
      const files = owned.filter((path) => differing.has(path));
      if (files.length > 0) throw createUnreviewedError(owner.handoff, files.map(decodePath));
    }
  };
  for (const returned of returns) {
    await requireEqual(returned.paths, returned.base.tree, (owner) => owner.createdAt <= returned.startedAt);
    for (const path of returned.paths)
      if (returned.createdAt >= (owners.get(path)?.createdAt ?? 0)) owners.set(path, returned);
  }
  await requireEqual([...owners.keys()], current.tree, () => true);
  const excluded = new Set(returns.flatMap(({ excludedPaths }) => excludedPaths));
  for (const { handoff, end } of returns.toSorted((a, b) => b.createdAt - a.createdAt)) {
    const files = (await store.diffPaths(end.tree, current.tree)).filter(
      (path) => !owners.has(path) && !excluded.has(path),
    );
    if (files.length > 0) throw createUnreviewedError(handoff, files.map(decodePath));
  }
}

/** Throws `UnreviewedChangesError` unless `returns` account for all that happened in the worktree after the first. */
export async function combineReturns(
  store: SnapshotStore,
  returns: ReviewedReturn[],
  current: Snapshot,
): Promise<ReviewedDifference> {
  const advanced: AdvancedReturn[] = [];
  for (const returned of returns.toSorted((a, b) => a.startedAt - b.startedAt))
    advanced.push(await advanceReturn(store, returned, current));
  const latest = advanced.reduce((a, b) => (b.createdAt >= a.createdAt ? b : a));
  await requireUnchanged(store, latest, current);
  if (advanced.length > 1) await requireContinuity(store, advanced, current);
  let base = current.tree;
  for (const returned of advanced.toReversed())
    base = await store.copyPaths(base, returned.base.tree, returned.paths);
  return { base, tree: current.tree, paths: new Set(advanced.flatMap(({ paths }) => paths)) };
}

async function hasBlobInHistory(store: SnapshotStore, commit: string, path: GitPath, oid: string) {
  const args = [
    'log',
    '--no-show-signature',
    '--max-count=1',
    '--format=%H',
    '--no-patch',
    '--full-history',
    `--find-object=${oid}`,
  ];
  return (await store.readText(['--literal-pathspecs', ...args, commit, '--', decodePath(path)])) !== '';
}

/**
 * Applies `difference` to `tree`. `forkPoint` is the latest commit that the worktree and `tree` share. It may have
 * part of the work already, and is then the right base for a file that had nothing unreviewed in it at the take.
 */
export async function applyDifference(
  store: SnapshotStore,
  difference: ReviewedDifference,
  tree: string,
  forkPoint: string | null,
): Promise<TreeMerge> {
  const merged = await store.mergeTrees(difference.base, tree, difference.tree);
  if (merged.conflicts.length === 0 || !forkPoint) return merged;
  const forkTree = await store.resolveTree(forkPoint);
  const changes = await store.diffEntries(difference.base, forkTree);
  const rebased: GitPath[] = [];
  for (const path of merged.conflicts) {
    const change = changes.get(path);
    if (!change || !difference.paths.has(path)) continue;
    if (!change.before || (await hasBlobInHistory(store, forkPoint, path, change.before.oid)))
      rebased.push(path);
  }
  if (rebased.length === 0) return merged;
  return store.mergeTrees(await store.copyPaths(difference.base, forkTree, rebased), tree, difference.tree);
}

/** Whether the worktree still has the branch that `returned` was made on, under any name. */
export async function isOnReturnedBranch(worktree: string, { end, base }: StoredCapture, current: Snapshot) {
  if (end.branch === current.branch || end.tree === current.tree) return true;
  return (
    base.tree !== end.tree &&
    end.dirtyPaths.length === 0 &&
    !!end.commit &&
    isAncestor(worktree, end.commit, 'HEAD')
  );
}
