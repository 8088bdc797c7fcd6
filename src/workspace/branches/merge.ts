import { DeskError } from '../../protocol/errors.ts';
import { formatIndexInfo } from '../changes/object-store.ts';
import { SnapshotStore } from '../changes/snapshot-store.ts';
import { execGit, runGit } from '../git.ts';
import { planMerge, type MergePlan } from './merge-plan.ts';
import { UnreviewedChangesError } from './reviewed-difference.ts';
import { formatGitOutput, HOOK_OPTIONS, mergeIntoTarget } from './target-merge.ts';

export type MergeOutcome =
  | { status: 'merged'; commit: string }
  /** The target had all of it already. */
  | { status: 'nothing' }
  | { status: 'conflict'; files: string[] };

export interface MergeMessages {
  /** For what the agent left uncommitted, and for a squashed merge. */
  work: string;
  merge: string;
}

const resolveRevision = async (worktree: string, revision: string) =>
  (await execGit(worktree, ['rev-parse', revision])).trim();

/** Commits the planned tree through a temporary index, so that whatever else is staged stays uncommitted. */
async function commitReviewedFiles(store: SnapshotStore, plan: MergePlan, message: string): Promise<string> {
  const { worktree, handoff, toCommit, isMerging } = plan;
  const { laneCommit, laneTree } = plan.objects;
  if (toCommit.length === 0 && !isMerging) return laneCommit;
  await store.exportTree(laneTree, laneCommit);
  const result = await store.withIndex(store.indexFile, async (env) => {
    await execGit(worktree, ['read-tree', '--reset', '-i', laneTree], { env });
    return runGit(worktree, ['commit', '--quiet', '--file=-'], { ...HOOK_OPTIONS, env, input: message });
  });
  if (result.code !== 0)
    throw new DeskError(
      'conflict',
      `Nothing was merged, because git did not commit in ${worktree}: ${formatGitOutput(result)}`,
    );
  const commit = await resolveRevision(worktree, 'HEAD');
  const changes = [...(await store.diffEntries(laneCommit, commit))];
  const input = formatIndexInfo(
    changes.map(([path, { after }]) => [path, after]),
    commit.length,
  );
  await execGit(worktree, ['update-index', '-z', '--index-info'], { input });
  await runGit(worktree, ['update-index', '-q', '--refresh']);
  if ((await store.resolveTree(commit)) === laneTree) return commit;
  throw new UnreviewedChangesError(
    handoff,
    `A git hook changed files while the work of ${handoff} was committed.`,
  );
}

/** Does what the plan showed, or nothing if the lane or the target has changed since. */
export async function executeMerge(confirmedPlan: MergePlan, messages: MergeMessages): Promise<MergeOutcome> {
  const { root, worktree, branch, target } = confirmedPlan;
  const plan = await planMerge({ ...confirmedPlan, into: target.name });
  const summarize = (candidate: MergePlan) =>
    JSON.stringify([
      candidate.branch,
      candidate.objects.laneCommit,
      candidate.objects.laneTree,
      candidate.target,
      candidate.handoffs,
    ]);
  if (summarize(plan) !== summarize(confirmedPlan)) {
    throw new DeskError(
      'conflict',
      `${branch} or ${target.name} has changed since you looked. Nothing was merged. Look again.`,
    );
  }
  const { method, conflicts, objects } = plan;
  if (method === 'none' && conflicts.length === 0) return { status: 'nothing' };
  const store = SnapshotStore.open(worktree);
  let commit = await commitReviewedFiles(store, plan, messages.work);
  if (conflicts.length > 0) return { status: 'conflict', files: conflicts };
  const isSquash = method === 'squash';
  if (isSquash) {
    await store.exportTree(objects.targetTree, target.tip);
    commit = (
      await execGit(worktree, ['commit-tree', '--no-gpg-sign', '-p', target.tip, objects.targetTree], {
        input: messages.work,
      })
    ).trim();
  }
  const message = isSquash ? messages.work : messages.merge;
  await mergeIntoTarget(root, { target, commit, isSquash, expectedTree: objects.targetTree, message });
  return { status: 'merged', commit: await resolveRevision(worktree, `refs/heads/${target.name}`) };
}
