import { joinLines, limitLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { RowId, TaskId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { logEvent } from '../events/log.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext, Reply } from '../kernel/operation.ts';
import { formatAbsenceNotice } from '../lanes/receivers.ts';
import { requireTrust } from '../settings/trust.ts';
import { resolveTask } from '../tasks/repository.ts';
import type { RunArguments } from './placeholders.ts';
import { requireApprovedDefinition, requireWorkflow } from './repository.ts';
import type { Workflow } from './repository.ts';
import { advanceRun } from './run-engine.ts';
import { resolveNodeLane } from './run-handoffs.ts';
import { resolveInputs } from './run-inputs.ts';
import { RunProgress } from './run-progress.ts';
import type { Run } from './run-repository.ts';
import { createRunReply } from './run-views.ts';
import type { RunRow } from './run-views.ts';

const MAX_PENDING_RUNS = 50;

interface StartOptions extends Partial<RunArguments> {
  task?: RowId<'T'> | null;
  schedule?: RowId<'S'> | null;
  causes?: RowId<'W'>[];
  /** A reason to ask the person first, although no agent started it. */
  hold?: string;
}

/** A run of a schedule that is running or, with `includesPending`, waits for approval. */
export function findOpenRun(
  db: Transaction,
  schedule: RowId<'S'>,
  workflow: RowId<'W'>,
  includesPending: boolean,
): string | undefined {
  const sql = "SELECT 'X-'||id FROM runs WHERE status IN ('running',?) AND schedule=? AND +workflow=?";
  return db.column<string>(sql, includesPending ? 'pending' : 'running', schedule, workflow)[0];
}

/** Any refusal comes before the first write, so a caller may catch it and go on. */
export function startRun(call: TransactionContext, workflow: Workflow, options: StartOptions): RunProgress {
  const { db, now } = call;
  requireTrust(call);
  const definition = requireApprovedDefinition(workflow);
  const inputs = resolveInputs(definition, options.inputs);
  const isApproved = call.isPerson && options.hold === undefined;
  const pendingCount = db.number(
    "SELECT count(*) FROM runs WHERE status='pending' AND +workflow=?",
    workflow.id,
  );
  if (!isApproved && pendingCount >= MAX_PENDING_RUNS)
    throw new DeskError(
      'busy',
      `${pendingCount} runs of W-${workflow.id} wait for the person already. Call wait.`,
    );
  const run: Run = {
    id: getNextRowId(db, 'runs'),
    workflow: workflow.id,
    name: definition.name,
    status: isApproved ? 'running' : 'pending',
    revision: 1,
    is_approved: Number(isApproved),
    starter: call.lane,
    schedule: options.schedule ?? null,
    task: options.task ?? null,
    causes: JSON.stringify([...new Set(options.causes)]),
    reason: options.hold ?? null,
    node_count: definition.nodes.length,
    created_at: now,
    updated_at: now,
    inputs: JSON.stringify(inputs),
    event: options.event ? JSON.stringify(options.event) : null,
  };
  db.insert('runs', { ...run });
  db.write('INSERT INTO run_definitions SELECT ?, approved FROM workflows WHERE id=?', run.id, workflow.id);
  const progress = new RunProgress(db, run);
  logEvent(call, isApproved ? 'run.started' : 'run.requested', progress.id, run.name);
  advanceRun(call, progress);
  return progress;
}

export function createStartReply(call: TransactionContext, progress: RunProgress): Reply<RunRow> {
  const { data, text } = createRunReply(call, progress, `run of W-${progress.run.workflow} by ${call.lane}`);
  const lanes = progress.definition.nodes.flatMap((node) =>
    node.type === 'task' ? [resolveNodeLane(progress, node)] : [],
  );
  const notices = [...new Set(lanes)].flatMap((lane) => formatAbsenceNotice(call.db, lane) ?? []);
  return { data, text: joinLines(text, ...limitLines(notices, 5)) };
}

export function requestRun(
  call: TransactionContext,
  workflow: string,
  { inputs, task }: { inputs?: Record<string, string>; task?: TaskId },
): Reply<RunRow> {
  return createStartReply(
    call,
    startRun(call, requireWorkflow(call.db, workflow), { inputs, task: resolveTask(call, task) }),
  );
}
