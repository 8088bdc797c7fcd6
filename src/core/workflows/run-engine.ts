import { formatList, joinLines } from '../../common/text.ts';
import { parseDuration } from '../../common/time.ts';
import type { EventActions } from '../../protocol/events.ts';
import { isOpenStatus } from '../../protocol/statuses.ts';
import { logEvent } from '../events/log.ts';
import { cancelHandoff } from '../handoffs/decisions.ts';
import { findHandoff } from '../handoffs/repository.ts';
import { enqueueNews } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { actAsDesk } from '../kernel/system-actor.ts';
import { isTrusted } from '../settings/trust.ts';
import type { WorkflowNode } from './definition.ts';
import { evaluateExpression } from './expressions.ts';
import { getConditionFacts } from './run-facts.ts';
import { sendStepHandoff } from './run-handoffs.ts';
import type { RunProgress } from './run-progress.ts';
import { UNREACHED_STEP } from './run-repository.ts';
import type { RunStatus, RunStep } from './run-repository.ts';

// A run advances in the transaction of the event that caused it, so a crash cannot lose or repeat a step.

const RETRYABLE_OUTCOMES = ['partial', 'blocked', 'declined', 'timeout'];

/** The columns of a step that starts now, or starts again. */
export function beginStep(call: TransactionContext, node: WorkflowNode): Partial<RunStep> {
  const timeoutMs = 'timeout' in node && node.timeout ? parseDuration(node.timeout) : undefined;
  const deadline = timeoutMs === undefined ? null : call.now + timeoutMs;
  if (deadline !== null) call.db.afterSync(() => call.signals.emit('due', deadline));
  return { status: 'running', outcome: null, note: null, deadline, started_at: call.now, ended_at: null };
}

/** Ends a step. A task that has retries left goes back to waiting, and `advance` sends it again. */
export function endStep(
  call: TransactionContext,
  progress: RunProgress,
  id: string,
  outcome: string,
  note?: string,
): void {
  const node = progress.graph.getNode(id);
  const isSuccess = outcome === 'done' || outcome === 'approved';
  const willRetry =
    node?.type === 'task' &&
    RETRYABLE_OUTCOMES.includes(outcome) &&
    progress.getStep(id).attempts <= (node.retries ?? 0);
  const failureStatus = willRetry ? 'waiting' : 'failed';
  const status = isSuccess ? 'done' : failureStatus;
  progress.setStep(id, { status, outcome, note: note ?? null, deadline: null, ended_at: call.now });
  if (status === 'failed')
    logEvent(actAsDesk(call, progress.id), 'run.step_failed', progress.id, `${id}: ${outcome}`);
}

function startNode(call: TransactionContext, progress: RunProgress, node: WorkflowNode): void {
  const { id } = node;
  const columns = { ...beginStep(call, node), attempts: progress.getStep(id).attempts + 1 };
  if (node.type === 'task')
    return progress.setStep(id, { ...columns, handoff: sendStepHandoff(call, progress, node) });
  if (node.type === 'gate') {
    progress.setRun({ revision: progress.run.revision + 1 });
    progress.setStep(id, { ...columns, asked: progress.run.revision });
    return logEvent(call, 'run.gate_opened', progress.id, id);
  }
  const result =
    node.type === 'condition'
      ? evaluateExpression(node.expression, getConditionFacts(call.db, progress, id))
      : { value: null };
  if ('value' in result)
    return progress.setStep(id, { ...columns, status: 'done', outcome: result.value, ended_at: call.now });
  progress.setStep(id, columns);
  endStep(call, progress, id, 'error', result.error);
}

export function setRunStatus(
  call: TransactionContext,
  progress: RunProgress,
  status: RunStatus,
  event: EventActions['run'],
  reason?: string,
): void {
  progress.setRun({ status, reason: reason ?? null, updated_at: call.now });
  logEvent(call, `run.${event}`, progress.id, progress.run.name);
}

function finishRun(call: TransactionContext, progress: RunProgress): void {
  const { id, graph, run } = progress;
  const stuck = graph.order.filter((node) => progress.isStuck(node.id));
  const failures = stuck.map((node) => `${node.id} (${progress.getStep(node.id).outcome})`);
  const status = stuck.length > 0 ? 'failed' : 'done';
  setRunStatus(
    call,
    progress,
    status,
    status,
    stuck.length > 0 ? `Failed at ${formatList(failures, 5)}.` : undefined,
  );
  enqueueNews(call, run.starter, {
    kind: 'answer',
    subject: id,
    headline: `${id} ${status}: ${run.name}`,
    text: joinLines(run.reason, `Its steps and their handoffs: get id=${id}`),
  });
}

/** Starts or skips every node whose edges have all settled, and ends the run when nothing is left running. */
export function advanceRun(callerContext: TransactionContext, progress: RunProgress): void {
  if (progress.run.status !== 'running' || !isTrusted(callerContext)) return;
  const call = actAsDesk(callerContext, progress.id);
  const { graph } = progress;
  for (const node of graph.order) {
    if (progress.getStep(node.id).status !== 'waiting') continue;
    const taken = graph.getIncomingEdges(node.id).map((edge) => progress.isTaken(edge));
    if (taken.includes(undefined)) continue;
    if (taken.length === 0 || taken.includes(true)) startNode(call, progress, node);
    else progress.setStep(node.id, { ...UNREACHED_STEP, status: 'skipped' });
  }
  if (!graph.order.some(({ id }) => progress.getStep(id).status === 'running')) finishRun(call, progress);
}

/** Cancels the step's handoff, if it is still open. */
export function cancelStepHandoff(
  call: TransactionContext,
  progress: RunProgress,
  node: string,
  reason: string,
): void {
  const handoff = findHandoff(call.db, progress.getStep(node).handoff);
  if (handoff && isOpenStatus(handoff.status)) cancelHandoff(actAsDesk(call, progress.id), handoff, reason);
}

/** Resets every step after `node`, which is about to run again. */
export function resetLaterSteps(call: TransactionContext, progress: RunProgress, node: string): void {
  for (const later of progress.graph.listSuccessors(node)) {
    if (progress.getStep(later).status === 'waiting') continue;
    cancelStepHandoff(call, progress, later, `${progress.id} went back to "${node}".`);
    progress.setStep(later, UNREACHED_STEP);
  }
}
