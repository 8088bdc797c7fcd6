import type { GitPath } from './git-path.ts';
import { readHistory, type History } from './history.ts';
import type { TreeEntry } from './object-store.ts';
import type { SnapshotStore } from './snapshot-store.ts';
import { formatFileStamp, snapshotCommit, statFile } from './snapshot.ts';
import type { Snapshot } from './types.ts';

// A diff starts from a baseline: the take, corrected for whatever changed since and is not the lane's work.

/** After a switch of branch or worktree, the commits that were left behind have not been undone. */
async function moveToForkPoint(
  store: SnapshotStore,
  start: Snapshot,
  end: Snapshot,
  isSameWorktree: boolean,
) {
  const forkPoint = await store.findMergeBase(start.commit, end.commit);
  if (forkPoint === start.commit && isSameWorktree) return start;
  const fork = await snapshotCommit(store, forkPoint);
  // Another worktree has only those uncommitted files that were copied into it.
  const differing = new Set(isSameWorktree ? [] : await store.diffPaths(start.tree, end.tree));
  const dirtyPaths = start.dirtyPaths.filter((path) => !differing.has(path));
  const tree = await store.copyPaths(fork.tree, start.tree, dirtyPaths);
  return { ...(isSameWorktree ? start : fork), commit: forkPoint, tree, dirtyPaths };
}

/** A file that has since been ignored is not deleted, and an unread file that is now in the tree is not new. */
async function listTrackingChanges(store: SnapshotStore, start: Snapshot, end: Snapshot) {
  const stillUnread = new Set(end.unreadFiles.map(([path]) => path));
  const listed = new Set([...end.untrackedPaths, ...stillUnread]);
  const unlisted = start.untrackedPaths.filter(
    (path) => !listed.has(path) && statFile(store.worktree, path)?.isDirectory() === false,
  );
  const unchanged = new Set(
    start.unreadFiles.flatMap(([path, stamp]) => {
      const stat = stillUnread.has(path) ? undefined : statFile(store.worktree, path);
      return stat && formatFileStamp(stat) === stamp ? [path] : [];
    }),
  );
  const entries: [GitPath, TreeEntry | null][] = [];
  if (unlisted.length + unchanged.size === 0) return entries;
  const changes = await store.diffEntries(start.tree, end.tree);
  for (const path of unlisted) if (changes.get(path)?.after === null) entries.push([path, null]);
  for (const [path, { after }] of changes) if (unchanged.has(path)) entries.push([path, after]);
  return entries;
}

/** `start` as it would be had it been taken at the commit of `end`, and the commits between the two. */
export async function advanceBaseline(
  store: SnapshotStore,
  start: Snapshot,
  end: Snapshot,
  isSameWorktree: boolean,
): Promise<{ baseline: Snapshot; history: History; startCommit: string | null }> {
  const hasSwitched = !isSameWorktree || (start.branch !== end.branch && start.commit !== end.commit);
  const origin = hasSwitched ? await moveToForkPoint(store, start, end, isSameWorktree) : start;
  const [history, entries] = await Promise.all([
    readHistory(store, origin, end),
    listTrackingChanges(store, origin, end),
  ]);
  const tree = await history.applyUpstream(await store.replaceEntries(origin.tree, entries));
  const { commit, mergeHead, branch } = end;
  return { baseline: { ...origin, tree, commit, mergeHead, branch }, history, startCommit: origin.commit };
}
