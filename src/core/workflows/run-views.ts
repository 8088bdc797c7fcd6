import { joinLines, formatList, truncateToLine } from '../../common/text.ts';
import { formatShortDuration } from '../../common/time.ts';
import { type AllowedActions, selectActions } from '../../protocol/actions.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, formatOptionalId, type RowId } from '../../protocol/ids.ts';
import { BRIEF_PARTS } from '../handoffs/repository.ts';
import type { HandoffStatus } from '../handoffs/repository.ts';
import type { TransactionContext, GetRequest, Reply } from '../kernel/operation.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import type { Definition, WorkflowNode } from './definition.ts';
import { fillPlaceholders } from './placeholders.ts';
import type { RunArguments } from './placeholders.ts';
import { listReturnableHandoffs } from './run-gates.ts';
import { resolveNodeBrief, resolveNodeLane } from './run-handoffs.ts';
import { parseRunArguments, RunProgress } from './run-progress.ts';
import { requireRun } from './run-repository.ts';
import type { Run, RunStatus, StepStatus } from './run-repository.ts';

export interface RunRow extends RunArguments {
  id: string;
  status: RunStatus;
  workflow: string;
  name: string;
  revision: number;
  /** A lane, `person`, or `desk` for a schedule or a trigger. */
  starter: string;
  schedule: string | null;
  task: string | null;
  reason: string | null;
  nodeCount: number;
  /** Nodes that are done, failed or skipped. */
  settledCount: number;
  /** The nodes that are running, the gates among them, and those that failed. */
  running: string[];
  gates: string[];
  failed: string[];
  createdAt: number;
  updatedAt: number;
  allowedActions: AllowedActions<'run'>;
}

export interface StepRow {
  node: string;
  status: StepStatus;
  outcome: string | null;
  note: string | null;
  /** Every attempt, the latest last. */
  handoffs: string[];
  /** Of the attempt that counts. */
  handoff: { id: string; status: HandoffStatus; to: string } | null;
  /** For a gate: the handoffs whose returns it is about. */
  about: string[];
  /** For an open or rejected gate: those of `about` that `gate_send_back` would re-brief. */
  returnable: string[];
  deadline: number | null;
  startedAt: number | null;
  endedAt: number | null;
  allowedActions: AllowedActions<'step'>;
}

export interface RunDetail extends RunRow {
  /** With the inputs filled in. Null for a lane that may not see the run yet. */
  definition: Definition | null;
  steps: StepRow[];
  /** For each edge of the definition: whether the run took it, or null while that is open. */
  taken: (boolean | null)[];
}

const canSeeRun = ({ isPerson, lane }: TransactionContext, run: Run) =>
  isPerson || run.is_approved === 1 || lane === run.starter;

export function toRunRow(call: TransactionContext, run: Run): RunRow {
  const { db } = call;
  const notable = db.all<{ node: string; status: StepStatus; asked: number | null }>(
    "SELECT node, status, asked FROM run_steps WHERE run=? AND status IN ('running','failed')",
    run.id,
  );
  const running = notable.filter(({ status }) => status === 'running');
  const listNames = (steps: typeof notable) => steps.map(({ node }) => node);
  const isVisible = canSeeRun(call, run);
  return {
    id: formatId('X', run.id),
    status: run.status,
    workflow: formatId('W', run.workflow),
    name: run.name,
    revision: run.revision,
    starter: run.starter,
    schedule: formatOptionalId('S', run.schedule),
    task: formatOptionalId('T', run.task),
    reason: isVisible ? run.reason : null,
    ...(isVisible ? parseRunArguments(run) : { inputs: {}, event: null }),
    nodeCount: run.node_count,
    settledCount: db.number(
      "SELECT count(*) FROM run_steps WHERE run=? AND status IN ('done','failed','skipped')",
      run.id,
    ),
    running: listNames(running),
    gates: listNames(running.filter(({ asked }) => asked !== null)),
    failed: listNames(notable.filter(({ status }) => status === 'failed')),
    createdAt: run.created_at,
    updatedAt: run.updated_at,
    allowedActions: selectActions(
      [run.status === 'pending', 'accept', 'reject', 'cancel'],
      [run.status === 'running', 'cancel'],
      [run.status === 'failed', 'retry'],
    ),
  };
}

function formatRunState({ status, gates, running, settledCount, nodeCount }: RunRow): string {
  if (status === 'pending') return "pending the person's approval";
  if (status !== 'running') return status;
  const position =
    gates.length > 0 ? `waits for the person at ${formatList(gates, 3)}` : `at ${formatList(running, 3)}`;
  return `running, ${settledCount} of ${nodeCount} nodes, ${position}`;
}

export function formatRunLine(row: RunRow, now: number): string {
  return `${row.id} ${formatRunState(row)}: ${row.name} (${row.workflow}, by ${row.schedule ?? row.starter}, ${formatShortDuration(now - row.createdAt)})`;
}

export function createRunReply(
  call: TransactionContext,
  { run }: RunProgress,
  action: string,
): Reply<RunRow> {
  const data = toRunRow(call, run);
  return { data, text: `${data.id} ${action}: ${formatRunState(data)}.` };
}

function fillNode(progress: RunProgress, node: WorkflowNode): WorkflowNode {
  if (node.type === 'task')
    return { ...node, to: resolveNodeLane(progress, node), ...resolveNodeBrief(progress, node) };
  return node.type === 'gate'
    ? { ...node, question: fillPlaceholders(node.question, progress.runArguments) }
    : node;
}

function toRunDetail(call: TransactionContext, progress: RunProgress): RunDetail {
  const { run, graph, definition } = progress;
  if (!canSeeRun(call, run)) return { ...toRunRow(call, run), definition: null, steps: [], taken: [] };
  const sent = call.db.all<{ node: string; id: RowId<'H'>; status: HandoffStatus; receiver: string }>(
    'SELECT node, id, status, receiver FROM run_handoffs CROSS JOIN handoffs ON id=handoff WHERE run=? ORDER BY id',
    run.id,
  );
  const steps = graph.order.map(({ id: node, type }): StepRow => {
    const { status, outcome, note, handoff, deadline, started_at, ended_at } = progress.getStep(node);
    const attempts = sent.filter((attempt) => attempt.node === node);
    const current = attempts.find(({ id }) => id === handoff);
    const about = type === 'gate' ? progress.listHandoffs(progress.listTraversedNodes(node, true)) : [];
    const returnable = listReturnableHandoffs(progress, node);
    return {
      node,
      status,
      outcome,
      note,
      handoffs: attempts.map(({ id }) => formatId('H', id)),
      handoff: current
        ? { id: formatId('H', current.id), status: current.status, to: current.receiver }
        : null,
      about: about.map((id) => formatId('H', id)),
      returnable,
      deadline,
      startedAt: started_at,
      endedAt: ended_at,
      allowedActions: selectActions(
        [status === 'running' && current?.status === 'accepted', 'start'],
        [returnable.length > 0, 'send_back'],
        [status === 'failed' && ['running', 'failed', 'done'].includes(run.status), 'retry'],
      ),
    };
  });
  return {
    ...toRunRow(call, run),
    definition: { ...definition, nodes: definition.nodes.map((node) => fillNode(progress, node)) },
    steps,
    taken: definition.edges.map((edge) => progress.isTaken(edge) ?? null),
  };
}

function formatStepLine(
  { node: id, status, outcome, note, handoff, about }: StepRow,
  node: WorkflowNode | undefined,
) {
  const facts = [
    outcome !== null && outcome !== status && outcome,
    node?.type === 'task' && [handoff?.id, `to ${handoff?.to ?? node.to}`].filter(Boolean).join(' '),
    node?.type === 'gate' && status === 'running' && `asks the person: ${node.question}`,
    status === 'running' && about.length > 0 && `about ${formatList(about, 5)}`,
    note,
  ].filter(Boolean);
  return `${id} ${status}${facts.length > 0 ? `: ${facts.join(', ')}` : ''}`;
}

/** With a node as `key`, that node in full. */
export function getRun(call: TransactionContext, { id, key }: GetRequest): Reply<RunDetail> {
  const data = toRunDetail(call, new RunProgress(call.db, requireRun(call.db, id)));
  if (!data.definition) return { data, text: `${id} ${data.status}` };
  const nodes = new Map(data.definition.nodes.map((node) => [node.id, node]));
  const steps = data.steps.filter((step) => (key ?? step.node) === step.node);
  if (key !== undefined && steps.length === 0)
    throw new DeskError(
      'not_found',
      `${id} has no node "${truncateToLine(key, 40)}".${formatSuggestion(key, nodes.keys())}`,
    );
  const lines = steps.map((step) => formatStepLine(step, nodes.get(step.node)));
  const asked = nodes.get(key ?? '');
  if (asked?.type === 'task')
    return { data, text: joinLines(...lines, ...BRIEF_PARTS.map((part) => `${part}: ${asked[part]}`)) };
  const { event, inputs, reason } = data;
  const text = joinLines(
    formatRunLine(data, call.now),
    reason,
    event && `Started by ${event.type} ${event.subject}${event.text && `: ${event.text}`}`,
    ...Object.entries(inputs).map(([name, value]) => `Input ${name}: ${value}`),
    ...lines,
  );
  return { data, text };
}
