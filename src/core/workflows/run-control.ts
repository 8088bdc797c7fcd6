import { formatList, truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { logEvent } from '../events/log.ts';
import { enqueueNews, notifyVerdict } from '../inbox/news.ts';
import { requireSeenRevision } from '../kernel/approval.ts';
import type { Decision, Reply, TransactionContext } from '../kernel/operation.ts';
import { requireTrust } from '../settings/trust.ts';
import { advanceRun, cancelStepHandoff, endStep, resetLaterSteps, setRunStatus } from './run-engine.ts';
import { announceGateRejection, listReturnableHandoffs } from './run-gates.ts';
import { signOffConsumedReturns } from './run-handoffs.ts';
import { RunProgress } from './run-progress.ts';
import { requireRun } from './run-repository.ts';
import { createRunReply } from './run-views.ts';
import type { RunRow } from './run-views.ts';

function requireOwnRun(call: TransactionContext, id: string, verb: string): RunProgress {
  const run = requireRun(call.db, id);
  if (!call.isPerson && call.lane !== run.starter)
    throw new DeskError('forbidden', `Only the person or the lane that started X-${run.id} can ${verb} it.`);
  return new RunProgress(call.db, run);
}

export function cancelRun(call: TransactionContext, runId: string, note?: string): Reply<RunRow> {
  const progress = requireOwnRun(call, runId, 'cancel');
  const { id, run } = progress;
  if (run.status !== 'pending' && run.status !== 'running')
    throw new DeskError('conflict', `${id} is ${run.status}, so there is nothing to cancel.`);
  const headline = `${id} was cancelled by ${formatLaneName(call.lane)}`;
  for (const node of progress.graph.order) {
    if (progress.getStep(node.id).status !== 'running') continue;
    cancelStepHandoff(call, progress, node.id, note ?? `${headline}.`);
    progress.setStep(node.id, { status: 'cancelled', deadline: null, ended_at: call.now });
  }
  setRunStatus(call, progress, 'cancelled', 'cancelled', note);
  enqueueNews(call, run.starter, { kind: 'rejected', subject: id, headline, text: note });
  return createRunReply(call, progress, `stopped by ${call.lane}`);
}

function selectRetryNodes(progress: RunProgress, nodeName: string | undefined): string[] {
  const failed = progress.graph.order
    .map(({ id }) => id)
    .filter((id) => progress.getStep(id).status === 'failed');
  const nodes = failed.filter((id) => (nodeName === undefined ? progress.isStuck(id) : id === nodeName));
  if (nodes.length > 0) return nodes;
  const others =
    failed.length > 0 ? `Name one of these as node: ${formatList(failed, 10)}.` : 'No node has failed.';
  const explanation =
    nodeName === undefined
      ? 'is not held up by a failure'
      : `did not fail at "${truncateToLine(nodeName, 40)}"`;
  throw new DeskError('conflict', `${progress.id} ${explanation}. ${others}`);
}

/** Does a failed node again, and all that follows it. An agent's retry waits for the person, like its start. */
export function retryRun(
  call: TransactionContext,
  runId: string,
  nodeName: string | undefined,
): Reply<RunRow> {
  requireTrust(call);
  const progress = requireOwnRun(call, runId, 'retry');
  const { id, run } = progress;
  if (!(call.isPerson ? ['running', 'failed', 'done'] : ['failed']).includes(run.status))
    throw new DeskError(
      'conflict',
      `${id} is ${run.status}. Retry a run that has failed, or start a new one.`,
    );
  const nodes = selectRetryNodes(progress, nodeName);
  for (const node of nodes) {
    resetLaterSteps(call, progress, node);
    progress.setStep(node, { status: 'waiting', attempts: 0 });
  }
  const from = formatList(nodes, 5);
  if (call.isPerson) {
    setRunStatus(call, progress, 'running', 'retried');
    enqueueNews(call, run.starter, {
      kind: 'guidance',
      subject: id,
      headline: `${id} was retried from ${from} by the person`,
    });
  } else {
    progress.setRun({ revision: run.revision + 1 });
    setRunStatus(call, progress, 'pending', 'requested', `${call.lane} asks to retry from ${from}.`);
  }
  advanceRun(call, progress);
  return createRunReply(call, progress, `retried from ${from} by ${call.lane}`);
}

function selectGate(progress: RunProgress, { node, revision }: Decision): string {
  const { id, run } = progress;
  const open = progress.listOpenGates();
  const matchingGates = open.filter((openGate) => (node ?? openGate.node.id) === openGate.node.id);
  // A gate that opened after the person looked is not the one that they mean.
  const [gate, another] = matchingGates.filter(({ step }) => (step.asked ?? 0) <= (revision ?? Infinity));
  if (gate && !another) return gate.node.id;
  if (!gate && matchingGates.length > 0) requireSeenRevision(id, run.revision, revision);
  const names = formatList(
    open.map((openGate) => openGate.node.id),
    10,
  );
  throw new DeskError(
    'conflict',
    open.length === 0
      ? `${id} is ${run.status}, and no gate of it waits for you.`
      : `${id} waits at ${names}. Name one as the node.`,
  );
}

/** Approves or rejects a run that waits to start, or else the gate that it waits at. */
export function decideRun(call: TransactionContext, decision: Decision): Reply<RunRow> {
  const progress = new RunProgress(call.db, requireRun(call.db, decision.id));
  const { id, run } = progress;
  const { rejection, note } = decision;
  if (rejection === undefined) requireTrust(call);
  if (run.status !== 'pending' || decision.node !== undefined) {
    const gate = selectGate(progress, decision);
    const outcome = rejection === undefined ? 'approved' : 'rejected';
    logEvent(call, `run.gate_${outcome}`, id, gate);
    endStep(call, progress, gate, outcome, rejection ?? note);
    if (rejection === undefined)
      signOffConsumedReturns(call, progress.listHandoffs(progress.listTraversedNodes(gate, true)));
    else announceGateRejection(call, progress, gate, rejection);
    advanceRun(call, progress);
    const reply = createRunReply(call, progress, `gate "${gate}" ${outcome}`);
    const returnable = listReturnableHandoffs(progress, gate);
    if (returnable.length === 0) return reply;
    const offer = `To send ${formatList(returnable, 5)} back with this reason: handoff-desk workflow send-back ${id} --node ${gate}`;
    return { ...reply, text: `${reply.text}\n${offer}` };
  }
  requireSeenRevision(id, run.revision, decision.revision);
  notifyVerdict(call, run.starter, id, rejection, note);
  if (rejection !== undefined) {
    setRunStatus(call, progress, 'rejected', 'rejected', rejection);
    return createRunReply(call, progress, 'will not run');
  }
  progress.setRun({ is_approved: 1 });
  setRunStatus(call, progress, 'running', 'started');
  advanceRun(call, progress);
  return createRunReply(call, progress, 'approved');
}
