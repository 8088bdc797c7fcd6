import { formatCount } from '../../common/text.ts';
import { advanceBaseline } from './baseline.ts';
import { findBaseBranch, listCommits } from './history.ts';
import type { SnapshotStore } from './snapshot-store.ts';
import { snapshotCommit } from './snapshot.ts';
import type { Snapshot, StoredCapture, StoredTake, WorkRange } from './types.ts';

export const MAX_COMMITS = 200;

/** Where a diff starts. */
export type Origin = Pick<StoredCapture, 'base' | 'baseCommit' | 'commits' | 'startedAt'> & {
  foreignCount: number;
  notices: string[];
};

/** Starts where the worktree's branch left `commit`, as for a pull request. */
export async function startAtForkPoint(
  store: SnapshotStore,
  commit: string | null,
  end: Snapshot,
): Promise<Origin> {
  const baseCommit = (await store.findMergeBase(commit, end.commit, end.mergeHead)) ?? commit;
  const range = end.commit &&
    end.commit !== baseCommit && [end.commit, ...(baseCommit ? [`^${baseCommit}`] : [])];
  const [base, commits] = await Promise.all([
    snapshotCommit(store, baseCommit),
    range ? listCommits(store, [`--max-count=${MAX_COMMITS + 1}`, ...range]) : [],
  ]);
  const { branch, mergeHead } = end;
  return {
    base: { ...base, commit: end.commit, branch, mergeHead },
    baseCommit,
    commits,
    startedAt: 0,
    foreignCount: 0,
    notices: [],
  };
}

async function startAtSnapshot(
  store: SnapshotStore,
  { snapshot, worktreeId, createdAt }: Omit<StoredTake, 'worktrees'>,
  end: Snapshot,
): Promise<Origin> {
  const { baseline, history, startCommit } = await advanceBaseline(
    store,
    snapshot,
    end,
    worktreeId === store.worktreeId,
  );
  const { commits, foreignCount } = history;
  const notice = `This includes ${formatCount(foreignCount, 'commit')} brought in from another branch.`;
  return {
    base: baseline,
    baseCommit: startCommit,
    commits,
    startedAt: createdAt,
    foreignCount,
    notices: foreignCount > 0 ? [notice] : [],
  };
}

/** Starts where the previous return started, so that the diff covers every round. */
async function startAtCapture(store: SnapshotStore, previous: StoredCapture, end: Snapshot): Promise<Origin> {
  const { base: snapshot, worktreeId, startedAt: createdAt, baseCommit } = previous;
  const origin = await startAtSnapshot(store, { snapshot, worktreeId, createdAt }, end);
  // A rebase gives the earlier commits new ids.
  const subjects = new Set(origin.commits.map(({ subject }) => subject));
  const commits = [...origin.commits, ...previous.commits.filter(({ subject }) => !subjects.has(subject))];
  return { ...origin, baseCommit, commits };
}

export async function findOrigin(
  store: SnapshotStore,
  range: WorkRange,
  { take, previous }: { take?: Omit<StoredTake, 'worktrees'>; previous?: StoredCapture },
  end: Snapshot,
): Promise<Origin> {
  const isLinked = store.worktreeId !== '';
  if (previous) {
    // In a lane's own worktree, what changed between two rounds is its work too. Elsewhere it may be anyone's.
    const isContinuous =
      take?.worktreeId !== store.worktreeId || (isLinked && !range.previous?.isInterleaved);
    const earlier = await startAtCapture(store, previous, end);
    if (!take || (previous.worktreeId === store.worktreeId && isContinuous)) return earlier;
    const round = await startAtSnapshot(store, take, end);
    const tree = await store.copyPaths(round.base.tree, earlier.base.tree, [
      ...previous.paths,
      ...previous.excludedPaths,
    ]);
    const nested = previous.worktreeId === store.worktreeId ? earlier.base.nested : round.base.nested;
    const commits = [
      ...round.commits,
      ...earlier.commits.filter(({ id }) => previous.commits.some((commit) => commit.id === id)),
    ];
    const earlierPaths = new Set(previous.paths);
    const unreadFiles = round.base.unreadFiles.filter(([path]) => !earlierPaths.has(path));
    return {
      ...earlier,
      base: { ...round.base, tree, nested, unreadFiles },
      commits,
      notices: round.notices,
    };
  }
  const lacksEarlierRound = range.previous?.worktree === store.worktree;
  if (!take || (lacksEarlierRound && isLinked)) {
    const baseBranch = await findBaseBranch(store.worktree, end.branch);
    const origin = await startAtForkPoint(store, baseBranch?.tip ?? end.commit, end);
    const scope = baseBranch ? `that ${baseBranch.name} lacks` : 'that is uncommitted';
    return {
      ...origin,
      notices: [`This is everything ${scope}, whoever changed it.`],
    };
  }
  const origin = await startAtSnapshot(store, take, end);
  return lacksEarlierRound
    ? { ...origin, notices: [...origin.notices, 'This is the latest round only.'] }
    : origin;
}
