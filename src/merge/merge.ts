import type { DeskClient } from '../client/client.ts';
import type { HandoffDetail, HandoffRow, OutputOf } from '../core/api.ts';
import { DeskError } from '../protocol/errors.ts';
import { isId, parseId } from '../protocol/ids.ts';
import { planMerge, type MergePlan } from '../workspace/branches/merge-plan.ts';
import { executeMerge } from '../workspace/branches/merge.ts';
import { formatConflictNote, createCommitMessages, formatMergeOutcome } from './messages.ts';
import { listLanesInWorktree } from './removal.ts';

export interface Merge {
  handoff: HandoffDetail;
  /** It and every other return that its branch takes along, the oldest first, with what there is to judge each by. */
  works: (HandoffRow & Pick<OutputOf<'evidence'>, 'changes' | 'comments' | 'findings'>)[];
  plan: MergePlan;
  /** The person's own commit message. */
  message?: string;
}

async function requireNoActiveHandoff(
  desk: DeskClient,
  handoff: HandoffDetail,
  worktree: string,
): Promise<void> {
  const active = (await listLanesInWorktree(desk, worktree))
    .flatMap(({ work }) => work)
    .find(({ status }) => status === 'active');
  if (!active) return;
  throw new DeskError(
    'conflict',
    `${active.to} is still at work on ${active.id} in that worktree, so merging ${handoff.id} would take half of it along. Wait for its return, or cancel it.`,
  );
}

function requireReturned({ id, status, isProposal, allowedActions }: HandoffDetail): void {
  if (allowedActions.includes('merge')) return;
  const state = isProposal ? 'has a proposed revision' : `is ${status}`;
  throw new DeskError('conflict', `${id} ${state}. Only returned work can be merged.`);
}

async function loadReturns(desk: DeskClient, { handoffs }: MergePlan): Promise<Merge['works']> {
  const works = await Promise.all(
    handoffs.map(async (id) => ({
      ...(await desk.get('handoffs', id)),
      ...(await desk.call('evidence', { id })),
    })),
  );
  return works.sort((a, b) => a.createdAt - b.createdAt);
}

/** Changes nothing. It refuses what would not be safe, and with `UnreviewedChangesError` what no diff has shown. */
export async function prepareMerge(desk: DeskClient, id: string, into?: string): Promise<Merge> {
  if (!isId('H', parseId(id) ?? parseId(`H-${id.trim()}`)))
    throw new DeskError('invalid', 'Name a returned handoff, such as H-12.');
  const handoff = await desk.get('handoffs', id);
  requireReturned(handoff);
  const { worktree, items: sources } = await desk.call('merge_sources', { id: handoff.id });
  await requireNoActiveHandoff(desk, handoff, worktree);
  const plan = await planMerge({ root: desk.root, worktree, handoff: handoff.id, sources, into });
  return { handoff, works: await loadReturns(desk, plan), plan };
}

async function requireUnchanged(desk: DeskClient, { handoff, works, plan }: Merge): Promise<void> {
  const fingerprintMerge = (all: Merge['works'], sources: MergePlan['sources']) =>
    JSON.stringify([
      all.map(({ id, revision, stage, updatedAt }) => [id, revision, stage, updatedAt]),
      sources.map(({ snapshot }) => snapshot),
    ]);
  const [current, { items }] = await Promise.all([
    loadReturns(desk, plan),
    desk.call('merge_sources', { id: handoff.id }),
  ]);
  if (fingerprintMerge(current, items) === fingerprintMerge(works, plan.sources)) return;
  const subject = items.length + plan.sources.length === 2 ? handoff.id : `The work on ${plan.branch}`;
  throw new DeskError('conflict', `${subject} has changed since you looked. Nothing was merged. Look again.`);
}

export async function signOffAndMerge(desk: DeskClient, merge: Merge) {
  const { handoff, works, plan } = merge;
  await requireUnchanged(desk, merge);
  await requireNoActiveHandoff(desk, handoff, plan.worktree);
  const outcome = await executeMerge(plan, createCommitMessages(merge));
  if (outcome.status === 'conflict') {
    const { id, revision } = handoff;
    await desk.call('rebrief', { id, revision, note: formatConflictNote(plan, outcome.files) });
  } else {
    await desk.call('signoff_merged', {
      handoffs: works.map(({ id, revision }) => ({ id, revision })),
      into: plan.target.name,
      commit: outcome.status === 'merged' ? outcome.commit : plan.target.tip,
    });
  }
  return { status: outcome.status, text: formatMergeOutcome(merge, outcome) };
}
