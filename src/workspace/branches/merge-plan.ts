import { formatList } from '../../common/text.ts';
import { decodePath, type GitPath } from '../changes/git-path.ts';
import { findBaseBranch, listCommits } from '../changes/history.ts';
import { GITLINK_MODE } from '../changes/object-store.ts';
import { SnapshotStore } from '../changes/snapshot-store.ts';
import { takeSnapshot } from '../changes/snapshot.ts';
import type { Snapshot } from '../changes/types.ts';
import { execGit, isAncestor, splitNul } from '../git.ts';
import { listWorktrees } from '../location.ts';
import { isSecretPath } from '../secrets.ts';
import { usesConventionalCommits } from './commit-message.ts';
import {
  checkSubmoduleCommit,
  checkMergeTarget,
  createMergeError,
  findUnfinishedOperation,
} from './merge-checks.ts';
import {
  applyDifference,
  combineReturns,
  isOnReturnedBranch,
  UnreviewedChangesError,
} from './reviewed-difference.ts';
import type { ReviewedDifference, ReviewedReturn } from './reviewed-difference.ts';
import { findBranchTip } from './state.ts';
import { findCheckout } from './target-merge.ts';

/** A return from the worktree. */
export interface MergeSource {
  handoff: string;
  /** The id of its `StoredCapture`. */
  snapshot: string | null;
  isSignedOff: boolean;
}

export interface MergeRequest {
  root: string;
  worktree: string;
  /** The one to merge. Those of `sources` that are on its branch go with it. */
  handoff: string;
  sources: MergeSource[];
  into?: string;
}

export interface MergePlan extends MergeRequest {
  branch: string;
  /** `worktree` is where the target is checked out, if anywhere. */
  target: { name: string; tip: string; worktree?: string };
  /** The handoffs whose work is merged. */
  handoffs: string[];
  /**
   * `merge` keeps the branch's commits. Where they hold more than was reviewed, `squash` adds one commit to the
   * target. With `none`, the target has the work already.
   */
  method: 'merge' | 'squash' | 'none';
  /** The subjects of the commits that the target lacks, the latest first. */
  commits: string[];
  /** The reviewed files that the agent left uncommitted. */
  toCommit: string[];
  /** Whether the agent began a merge into its branch, which the commit then concludes. */
  isMerging: boolean;
  /** Files that the worktree has changed and that no reviewed diff shows. */
  leftOut: string[];
  /** Whether a diff of the whole branch would show some of `leftOut`. */
  canReviewLeftOut: boolean;
  /** What changes in the target. */
  files: string[];
  conflicts: string[];
  isConventional: boolean;
  /** The lane's commit, its tree once `toCommit` is committed, and the target's tree after the merge. */
  objects: { laneCommit: string; laneTree: string; targetTree: string };
}

async function checkWorktree(root: string, worktree: string): Promise<void> {
  if (!listWorktrees(root).includes(worktree))
    throw createMergeError(`The worktree ${worktree} is not on this machine.`);
  const [operation, unmerged] = await Promise.all([
    findUnfinishedOperation(worktree),
    execGit(worktree, ['ls-files', '-z', '--unmerged']),
  ]);
  const files = [...new Set(splitNul(unmerged).map((record) => record.slice(record.indexOf('\t') + 1)))];
  if (files.length > 0)
    throw createMergeError(
      `${worktree} has unresolved conflicts in ${formatList(files, 5)}. Resolve and stage them.`,
    );
  if (operation && operation !== 'merge')
    throw createMergeError(`A ${operation} is under way in ${worktree}. Finish it.`);
}

async function resolveTarget({ worktree, into }: MergeRequest, branch: string): Promise<MergePlan['target']> {
  const tip = into && (await findBranchTip(worktree, into));
  if (into && !tip) throw createMergeError(`There is no branch ${into}.`);
  const base = into && tip ? { name: into, tip } : await findBaseBranch(worktree, branch);
  if (!base || base.name === branch)
    throw createMergeError(
      `The work was done on ${branch} itself, so there is no branch to merge. Sign it off instead.`,
    );
  return { ...base, worktree: await findCheckout(worktree, base.name) };
}

async function checkReturn(worktree: string, returned: ReviewedReturn, current: Snapshot): Promise<void> {
  const { handoff, end, stranded } = returned;
  if (!(await isOnReturnedBranch(worktree, returned, current))) {
    throw createMergeError(
      `${handoff} was returned on ${end.branch ?? 'a detached HEAD'}, and ${worktree} is now on ${current.branch}. Switch back there.`,
    );
  }
  for (const { branch, paths } of stranded) {
    if (!(await findBranchTip(worktree, branch))) continue;
    throw createMergeError(
      `An earlier round of ${handoff} changed ${formatList(paths.map(decodePath), 5)} on ${branch}, and ${current.branch} lacks that. Re-brief the lane to merge ${branch}, or delete that branch to drop those changes.`,
    );
  }
}

/** The other returns that are on the branch. Earlier signed-off work may have been merged with git since. */
async function selectCompanions(
  store: SnapshotStore,
  returns: (ReviewedReturn & Pick<MergeSource, 'isSignedOff'>)[],
  own: ReviewedReturn,
  current: Snapshot,
  targetTree: string,
) {
  const selected: ReviewedReturn[] = [];
  for (const returned of returns) {
    if (!(await isOnReturnedBranch(store.worktree, returned, current))) continue;
    if (returned.isSignedOff && returned.createdAt < own.createdAt) {
      const merged = await store
        .mergeTrees(returned.base.tree, targetTree, returned.end.tree)
        .catch(() => undefined);
      if (!merged || merged.tree === targetTree) continue;
    }
    await checkReturn(store.worktree, returned, current);
    selected.push(returned);
  }
  return selected;
}

/** The lane's branch with the reviewed part of what is uncommitted. The rest stays uncommitted. */
async function planLaneCommit(
  store: SnapshotStore,
  difference: ReviewedDifference,
  current: Snapshot,
  commit: string,
) {
  const { mergeHead, dirtyPaths } = current;
  const committedTree = await store.resolveTree(commit);
  const parents = mergeHead ? [commit, mergeHead] : [commit];
  let tree = committedTree;
  if (mergeHead) {
    const merged = await store.mergeCommits(commit, mergeHead);
    tree = await store.copyPaths(merged.tree, current.tree, merged.conflicts);
  }
  const uncommitted = dirtyPaths.filter((path) => difference.paths.has(path));
  if (uncommitted.length > 0) {
    const head = mergeHead ? await store.createTrialCommit(tree, parents) : commit;
    const applied = await applyDifference(store, difference, tree, head);
    const conflicts = new Set(applied.conflicts);
    tree = await store.copyPaths(
      tree,
      applied.tree,
      uncommitted.filter((path) => !conflicts.has(path)),
    );
  }
  const paths = (await store.diffPaths(committedTree, tree)).filter((path) => difference.paths.has(path));
  const needsCommit = tree !== committedTree || mergeHead !== null;
  return { tree, paths, commit: needsCommit ? await store.createTrialCommit(tree, parents) : commit };
}

/** A file that one commit adds and the next removes is in no diff, and would still enter the target's history. */
async function hasUnreviewedHistory(
  store: SnapshotStore,
  range: string,
  reviewed: Set<GitPath>,
  leftOut: Set<GitPath>,
) {
  const listPaths = (...filter: string[]) =>
    store.readRecords([
      'log',
      '--no-show-signature',
      '--format=',
      '--name-only',
      '--no-renames',
      '--no-textconv',
      '--diff-filter=d',
      '-z',
      ...filter,
      range,
      '--',
    ]);
  const [paths, keyPaths] = await Promise.all([listPaths(), listPaths('-G', 'BEGIN [A-Z ]*PRIVATE KEY')]);
  return (
    paths.some((path) => isSecretPath(path) || (leftOut.has(path) && !reviewed.has(path))) ||
    keyPaths.some((path) => !reviewed.has(path))
  );
}

/** Works out what merging the reviewed work would do, and refuses where that is not safe. It changes nothing. */
export async function planMerge(request: MergeRequest): Promise<MergePlan> {
  const { root, worktree, handoff, sources } = request;
  await checkWorktree(root, worktree);
  const store = SnapshotStore.open(worktree);
  const stored = sources.flatMap((source) => {
    const record = store.loadRecord('capture', source.snapshot);
    return record ? [{ ...record, handoff: source.handoff, isSignedOff: source.isSignedOff }] : [];
  });
  const current = await takeSnapshot(store, {
    baseline: stored.at(-1)?.end,
    requiredPaths: stored.flatMap(({ paths }) => paths),
  });
  const { branch, commit } = current;
  if (!branch || !commit)
    throw createMergeError(`${worktree} is on no branch with commits. Check one out there.`);
  const target = await resolveTarget(request, branch);
  const own = stored.find((returned) => returned.handoff === handoff);
  if (!own)
    throw new UnreviewedChangesError(handoff, `This machine has no snapshot of what ${handoff} returned.`);
  await checkReturn(worktree, own, current);

  const targetTree = await store.resolveTree(target.tip);
  // What was returned from the main worktree is mixed with the person's own work.
  const others = store.worktreeId === '' ? [] : stored.filter((returned) => returned !== own);
  const returns = [own, ...(await selectCompanions(store, others, own, current, targetTree))];
  const difference = await combineReturns(store, returns, current);
  const dirtySubmodules = returns
    .flatMap((returned) => returned.dirtySubmodules)
    .filter((path) => new Map(current.nested).get(path)?.dirtyPaths.length);
  if (dirtySubmodules.length > 0) {
    throw createMergeError(
      `The submodule ${formatList(dirtySubmodules.map(decodePath), 5)} has uncommitted changes in ${worktree}. Commit and push them there first.`,
    );
  }

  const forkPoint = await store.findMergeBase(target.tip, commit, current.mergeHead);
  const [expected, lane, commits, isConventional] = await Promise.all([
    applyDifference(store, difference, targetTree, forkPoint),
    planLaneCommit(store, difference, current, commit),
    listCommits(store, [`${target.tip}..${commit}`]),
    usesConventionalCommits(worktree, target.tip),
  ]);
  const branchMerge = await store.mergeCommits(target.tip, lane.commit);
  const conflicts = expected.conflicts.map(decodePath);
  if (conflicts.length > 0 && branchMerge.conflicts.length === 0) {
    throw new UnreviewedChangesError(
      handoff,
      `The changes to ${formatList(conflicts, 5)} build on others that were there before the take, and that ${target.name} lacks. Commit those to ${target.name} first, or review them too.`,
      'branch',
    );
  }

  const [changes, branchPaths, differingPaths] = await Promise.all([
    store.diffEntries(targetTree, expected.tree),
    store.resolveTree(forkPoint).then((forkTree) => store.diffPaths(forkTree, current.tree)),
    store.diffPaths(expected.tree, current.tree),
  ]);
  const differing = new Set(differingPaths);
  const excluded = new Set(returns.flatMap(({ excludedPaths }) => excludedPaths));
  const leftOut = new Set([
    ...branchPaths.filter((path) => differing.has(path) && !difference.paths.has(path)),
    ...excluded,
  ]);
  const keepsHistory =
    branchMerge.conflicts.length === 0 &&
    branchMerge.tree === expected.tree &&
    !(await hasUnreviewedHistory(store, `${target.tip}..${commit}`, difference.paths, leftOut));
  const hasNewCommits = lane.commit !== commit || !(await isAncestor(worktree, commit, target.tip));
  let method: MergePlan['method'] = changes.size > 0 ? 'squash' : 'none';
  if (keepsHistory && hasNewCommits) method = 'merge';

  const files = [...changes.keys()].map(decodePath);
  if (conflicts.length === 0 && method !== 'none') {
    const added: string[] = [];
    for (const [path, { before, after }] of changes) {
      if (after?.mode === GITLINK_MODE)
        await checkSubmoduleCommit(worktree, target.worktree ?? root, decodePath(path), after.oid);
      if (!before) added.push(decodePath(path));
    }
    if (target.worktree) await checkMergeTarget(target.name, target.worktree, files, added);
  }
  const included = new Set(returns.map((returned) => returned.handoff));
  return {
    ...request,
    branch,
    target,
    handoffs: sources.map((source) => source.handoff).filter((id) => included.has(id)),
    method,
    commits: commits.map(({ subject }) => subject),
    toCommit: lane.paths.map(decodePath),
    isMerging: current.mergeHead !== null,
    leftOut: [...leftOut].map(decodePath),
    canReviewLeftOut: !leftOut.isSubsetOf(excluded),
    files,
    conflicts,
    isConventional,
    objects: { laneCommit: commit, laneTree: lane.tree, targetTree: expected.tree },
  };
}
