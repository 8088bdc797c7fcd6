import { formatCount, joinLines, truncateToLine } from '../../common/text.ts';
import { countTokens } from '../../common/tokens.ts';
import { formatId, isId, type RowId } from '../../protocol/ids.ts';
import { normalizeLaneName } from '../../protocol/lanes.ts';
import { createHandoff } from '../handoffs/creation.ts';
import { acceptHandoff, signOffHandoff } from '../handoffs/decisions.ts';
import { BRIEF_PARTS, findHandoff } from '../handoffs/repository.ts';
import type { Brief } from '../handoffs/repository.ts';
import type { StoredBrief } from '../handoffs/revisions.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { hasUnsentComments } from '../reviews/comments.ts';
import { getBudget } from '../settings/repository.ts';
import type { NodeOf } from './definition.ts';
import { fillPlaceholders } from './placeholders.ts';
import { listRunReviews } from './run-facts.ts';
import type { RunProgress } from './run-progress.ts';

/** Beyond the tasks just before, which are always there. */
const MAX_EARLIER_RETURNS = 8;
const MAX_PREVIEW_LENGTH = 160;
const MAX_NOTE_LENGTH = 2000;

type TaskNode = NodeOf<'task'>;

export function resolveNodeLane({ runArguments }: RunProgress, node: TaskNode): string {
  return normalizeLaneName(fillPlaceholders(node.to, runArguments));
}

export function resolveNodeBrief({ runArguments }: RunProgress, node: TaskNode): Brief {
  return {
    objective: fillPlaceholders(node.objective, runArguments),
    output: fillPlaceholders(node.output, runArguments),
    sources: fillPlaceholders(node.sources, runArguments),
    boundaries: fillPlaceholders(node.boundaries, runArguments),
  };
}

/** Where the step stands, and what the person said on the way. */
function formatStepNote(progress: RunProgress, node: TaskNode, nearest: string[]): string {
  const { handoff, outcome } = progress.getStep(node.id);
  const gateNotes = nearest.flatMap((id) => {
    const step = progress.getStep(id);
    const isGate = progress.graph.getNode(id)?.type === 'gate';
    if (!isGate || !step.note) return [];
    const pointer = `${truncateToLine(step.note, MAX_PREVIEW_LENGTH)} [in full: get id=${progress.id} key=${id}]`;
    return [
      `The person ${step.outcome} "${id}": ${step.note.length > MAX_NOTE_LENGTH ? pointer : step.note}`,
    ];
  });
  return joinLines(
    `Step "${node.id}" of ${progress.id}, ${progress.run.name}.`,
    handoff !== null && `The last attempt, H-${handoff}, ended as ${outcome ?? 'cancelled'}.`,
    ...gateNotes,
  );
}

/** Over the budget, the largest parts stay whole in the run, and the brief points at them. */
function fitStepBrief(
  call: TransactionContext,
  progress: RunProgress,
  node: TaskNode,
  note: string,
): StoredBrief {
  const brief = resolveNodeBrief(progress, node);
  const sizes = BRIEF_PARTS.map((part) => ({ part, size: countTokens(brief[part]) }));
  let tokens = sizes.reduce((sum, { size }) => sum + size, countTokens(note));
  const budget = getBudget(call.db, 'brief');
  for (const { part, size } of sizes.sort((a, b) => b.size - a.size)) {
    if (tokens <= budget || brief[part].length <= MAX_PREVIEW_LENGTH) break;
    const pointer = `[in full: get id=${progress.id} key=${node.id}, ${formatCount(size, 'token')}]`;
    brief[part] = `${truncateToLine(brief[part], MAX_PREVIEW_LENGTH)} ${pointer}`;
    tokens += countTokens(brief[part]) - size;
  }
  return { ...brief, note, effort: node.effort ?? 'deep', tokens, artifacts: [] };
}

/** A return that a later task takes up, or that the person approves at a gate, needs nothing more from them.
 * One with their unsent comments stays in Returned. */
export function signOffConsumedReturns(call: TransactionContext, handoffs: RowId<'H'>[]): void {
  for (const id of handoffs) {
    const handoff = findHandoff(call.db, id);
    if (handoff?.stage === 'returned' && !hasUnsentComments(call.db, id)) signOffHandoff(call, handoff);
  }
}

/** Sends the accepted handoff of a task, with the returns and open findings before it as context. */
export function sendStepHandoff(call: TransactionContext, progress: RunProgress, node: TaskNode): RowId<'H'> {
  const { db } = call;
  const { run, runArguments } = progress;
  const nearest = progress.listTraversedNodes(node.id, true);
  const followed = progress.listHandoffs([node.id, ...nearest]);
  const earlier = progress.listHandoffs(progress.listTraversedNodes(node.id));
  const findings = listRunReviews(db, run.id)
    .filter(({ handoff }) => earlier.includes(handoff))
    .flatMap((review) => review.findings.map(({ id }) => id));
  const cause = runArguments.event?.subject ?? '';
  const context = [
    ...[...followed, ...earlier.slice(0, MAX_EARLIER_RETURNS)].map((id) => formatId('H', id)),
    ...(isId('H', cause) || isId('F', cause) ? [cause] : []),
    ...findings,
  ];
  const created = createHandoff(
    call,
    fitStepBrief(call, progress, node, formatStepNote(progress, node, nearest)),
    {
      receiver: resolveNodeLane(progress, node),
      task: run.task,
      parent: progress.listHandoffs(nearest)[0] ?? null,
      context: [...new Set(context)],
      after: [],
    },
  );
  acceptHandoff(call, created, `by the approval of W-${run.workflow}`);
  db.insert('run_handoffs', { handoff: created.id, run: run.id, node: node.id });
  signOffConsumedReturns(call, followed);
  return created.id;
}
