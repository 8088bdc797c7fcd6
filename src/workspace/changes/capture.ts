import { maskCredentials } from '../../common/credentials.ts';
import { formatList, truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatAddedCredentials } from '../../protocol/masks.ts';
import { resolveCommit } from '../git.ts';
import type { PutBlob } from '../pin.ts';
import { compareSnapshots, type Comparison } from './comparison.ts';
import { decodePath } from './git-path.ts';
import { convertLegacyTake } from './legacy-start.ts';
import { findOrigin, MAX_COMMITS, startAtForkPoint, type Origin } from './origin.ts';
import { SnapshotStore } from './snapshot-store.ts';
import { EMPTY_BASELINE, takeSnapshot } from './snapshot.ts';
import type { Capture, Snapshot, StoredCapture, StoredTake, Take, WorkRange } from './types.ts';

// Nothing here writes to the repository: not to its index, its refs or its objects.

interface PendingCapture extends Origin, Pick<StoredCapture, 'end' | 'stranded'> {
  store: SnapshotStore;
  comparison: Comparison;
}

/** `worktrees` are all those of the repository. */
export async function recordTake(worktree: string, worktrees: string[]): Promise<Take> {
  const store = SnapshotStore.open(worktree);
  const snapshot = await takeSnapshot(store);
  await store.retainObjects(snapshot);
  const record = { snapshot, worktreeId: store.worktreeId, worktrees, createdAt: Date.now() };
  return { commit: snapshot.commit, snapshot: store.saveRecord('take', record) };
}

async function saveCapture(pending: PendingCapture, putBlob: PutBlob): Promise<Capture> {
  const { store, comparison, notices, foreignCount: _foreignCount, ...record } = pending;
  const { changes, withheld, notices: comparisonNotices, ...paths } = comparison;
  const commits = record.commits.slice(0, MAX_COMMITS).map(({ id, subject }) => ({ id, subject }));
  const contents =
    changes.length > 0
      ? await putBlob(Buffer.from(JSON.stringify(changes.map(({ content }) => content))))
      : null;
  const { worktree, worktreeId } = store;
  const files = changes.map(({ file }) => file);
  const credentials = formatAddedCredentials(files);
  return {
    worktree,
    base: record.baseCommit,
    head: record.end.commit,
    tree: record.end.tree,
    snapshot: store.saveRecord('capture', {
      ...record,
      ...paths,
      commits,
      worktreeId,
      createdAt: Date.now(),
    }),
    files,
    commits: commits.map(({ id, subject }) => ({ id, subject: maskCredentials(subject) })),
    withheld,
    notices: [
      ...(credentials
        ? [`This adds a credential at ${credentials}. It is masked here, but not in the files or in a merge.`]
        : []),
      ...notices,
      ...comparisonNotices,
      ...(record.commits.length > MAX_COMMITS ? [`Only the latest ${MAX_COMMITS} commits are listed.`] : []),
    ],
    contents,
  };
}

export async function captureSinceRevision(
  worktree: string,
  revision: string,
  putBlob: PutBlob,
): Promise<Capture> {
  const store = SnapshotStore.open(worktree);
  const [end, commit = null] = await Promise.all([
    takeSnapshot(store, { baseline: EMPTY_BASELINE }),
    store.hasRepository ? resolveCommit(worktree, revision) : undefined,
  ]);
  if (!commit && revision !== 'HEAD') {
    throw new DeskError(
      'invalid',
      `"${truncateToLine(revision, 80)}" is not a commit in ${worktree}. Give a branch, a commit, HEAD for uncommitted work, or a handoff's id.`,
    );
  }
  const origin = await startAtForkPoint(store, commit, end);
  const comparison = await compareSnapshots(store, origin.base, end);
  return saveCapture({ ...origin, startedAt: Date.now(), store, end, comparison, stranded: [] }, putBlob);
}

/** What earlier rounds changed on other branches, as far as this capture lacks it. */
function listStranded(previous: StoredCapture | undefined, end: Snapshot, { paths }: Comparison) {
  if (!previous) return [];
  const { branch } = previous.end;
  const included = new Set(paths);
  const candidates = [...previous.stranded, ...(branch ? [{ branch, paths: previous.paths }] : [])];
  return candidates
    .map((candidate) => ({ ...candidate, paths: candidate.paths.filter((path) => !included.has(path)) }))
    .filter((candidate) => candidate.branch !== end.branch && candidate.paths.length > 0);
}

async function compareWork(
  store: SnapshotStore,
  range: WorkRange,
  storedTake: StoredTake | undefined,
): Promise<PendingCapture> {
  const loaded = store.loadRecord('capture', range.previous?.snapshot ?? null);
  // Rewritten commits may have been garbage-collected since.
  const isIntact =
    loaded &&
    (
      await Promise.all(
        [loaded.base.tree, loaded.base.commit ?? loaded.base.tree].map((oid) => store.hasObject(oid)),
      )
    ).every(Boolean);
  const previous = isIntact ? loaded : undefined;
  const baseline = storedTake?.snapshot ?? previous?.base ?? EMPTY_BASELINE;
  const end = await takeSnapshot(store, { baseline, requiredPaths: previous?.paths });
  const take =
    range.take && 'dirty' in range.take
      ? {
          snapshot: await convertLegacyTake(store, range.take, end),
          worktreeId: store.worktreeId,
          createdAt: 0,
        }
      : storedTake;
  const origin = await findOrigin(store, range, { take, previous }, end);
  const [comparison] = await Promise.all([
    compareSnapshots(store, origin.base, end),
    store.retainObjects(end),
  ]);
  const stranded = listStranded(previous, end, comparison);
  const notices = stranded.map(
    ({ branch, paths }) =>
      `An earlier round's changes are only on ${branch}: ${formatList(paths.map(decodePath), 5)}.`,
  );
  return { ...origin, store, end, comparison, stranded, notices: [...origin.notices, ...notices] };
}

const hasChanges = ({ comparison }: PendingCapture) =>
  comparison.changes.length + comparison.withheld.length > 0;

/** All that a handoff has changed. `worktrees` are all those of the repository. */
export async function captureWork(
  worktree: string,
  requested: WorkRange,
  worktrees: string[],
  putBlob: PutBlob,
): Promise<Capture> {
  const store = SnapshotStore.open(worktree);
  const takeId = requested.take && 'snapshot' in requested.take ? requested.take.snapshot : null;
  const take = store.loadRecord('take', takeId);
  if (takeId !== null && !take)
    throw new DeskError(
      'forbidden',
      'This machine has no snapshot of the take: it was made elsewhere, or has expired.',
    );
  // A continuation that moved a handoff is later than its take, which then covers both agents' work.
  const continuation = requested.previous?.isContinuation
    ? store.loadRecord('capture', requested.previous.snapshot)
    : undefined;
  const isCovered = take && continuation && continuation.createdAt > take.createdAt;
  const range = isCovered ? { ...requested, previous: null } : requested;
  const own = await compareWork(store, range, take);
  // An agent's connection stays in its first directory when the agent creates a worktree and works there.
  const candidates = worktrees.filter(
    (path) =>
      take &&
      path !== worktree &&
      !range.otherWorktrees.includes(path) &&
      (!take.worktrees.includes(path) || (path === range.previous?.worktree && store.worktreeId === '')),
  );
  const others: PendingCapture[] = [];
  for (const path of candidates) {
    const other = await compareWork(SnapshotStore.open(path), range, take).catch(() => undefined);
    // Commits that were made elsewhere mean that someone has only checked a branch out there.
    if (other && hasChanges(other) && other.foreignCount === 0) others.push(other);
  }
  const [only] = others;
  if (only && others.length === 1 && !hasChanges(own)) return saveCapture(only, putBlob);
  const notices = others.map((other) => `Changes in the worktree ${other.store.worktree} are not included.`);
  return saveCapture({ ...own, notices: [...own.notices, ...notices] }, putBlob);
}
