import { joinLines } from '../../common/text.ts';
import type { AllowedActions } from '../../protocol/actions.ts';
import { formatId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { args } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { fillPlaceholders } from './placeholders.ts';
import { parseStoredDefinition } from './repository.ts';
import type { Workflow } from './repository.ts';
import { RunProgress } from './run-progress.ts';
import type { Run } from './run-repository.ts';
import { toScheduleRow } from './schedule-repository.ts';
import type { Schedule } from './schedule-repository.ts';

/** Something that `accept` or `reject` settles, other than a brief, or a schedule that is blocked until it is edited. */
export interface Approval {
  kind: 'gate' | 'workflow' | 'run' | 'schedule' | 'blocked_schedule';
  id: string;
  /** Of a gate. */
  node?: string;
  revision: number;
  title: string;
  /** Where it comes from. */
  detail: string;
  since: number;
  allowedActions: AllowedActions<'approval'>;
}

const OPEN_GATES_SQL = "FROM run_steps WHERE asked NOT NULL AND status='running'";
const WAITING_SCHEDULES_SQL = "FROM schedules WHERE status IN ('pending','blocked') OR proposed NOT NULL";

export function countApprovals(db: Transaction): number {
  const buildCountSql = (table: string) => `(SELECT count(*) FROM ${table} WHERE status='pending')`;
  return db.number(
    `SELECT (SELECT count(*) ${OPEN_GATES_SQL})+(SELECT count(*) ${WAITING_SCHEDULES_SQL})+${['workflows', 'runs'].map(buildCountSql).join('+')}`,
  );
}

function listGateApprovals({ db }: TransactionContext, run: Run): Approval[] {
  const progress = new RunProgress(db, run);
  return progress.listOpenGates().map(({ node, step }) => ({
    kind: 'gate',
    id: progress.id,
    node: node.id,
    revision: run.revision,
    title: fillPlaceholders(node.question, progress.runArguments),
    detail: `${node.id} in ${run.name}`,
    since: step.started_at ?? run.created_at,
    allowedActions: ['accept', 'reject'],
  }));
}

function listApprovals(call: TransactionContext): Approval[] {
  const { db } = call;
  const selectPending = <Row>(table: string) => db.all<Row>(`SELECT * FROM ${table} WHERE status='pending'`);
  return [
    ...db
      .all<Run>(`SELECT * FROM runs WHERE id IN (SELECT run ${OPEN_GATES_SQL})`)
      .flatMap((run) => listGateApprovals(call, run)),
    ...selectPending<Workflow>('workflows').map((workflow): Approval => ({
      kind: 'workflow',
      id: formatId('W', workflow.id),
      revision: workflow.revision,
      title: parseStoredDefinition(workflow.proposed ?? '').name,
      detail: `${workflow.approved === null ? 'new workflow' : 'workflow edited'} by ${workflow.author}`,
      since: workflow.updated_at,
      allowedActions: ['accept', 'reject'],
    })),
    ...selectPending<Run>('runs').map((run): Approval => ({
      kind: 'run',
      id: formatId('X', run.id),
      revision: run.revision,
      title: run.name,
      detail: run.reason ?? `run asked for by ${run.starter}`,
      since: run.updated_at,
      allowedActions: ['accept', 'reject'],
    })),
    ...db.all<Schedule>(`SELECT * ${WAITING_SCHEDULES_SQL}`).map((schedule): Approval => {
      const { id, revision, does, when, author, problem, inForce, allowedActions } = toScheduleRow(
        call,
        schedule,
      );
      const item = { id, revision, title: does, since: schedule.updated_at };
      if (problem !== null) return { ...item, kind: 'blocked_schedule', detail: problem, allowedActions };
      return {
        ...item,
        kind: 'schedule',
        allowedActions: ['accept', 'reject'],
        detail: `${when} · schedule ${inForce ? 'changed ' : ''}by ${author}`,
      };
    }),
  ].sort((a, b) => a.since - b.since);
}

export const approvalsOperation = defineOperation({
  name: 'approvals',
  description: 'The gates, workflows, runs and schedules that wait for the person, oldest first.',
  access: 'person',
  effect: 'read',
  input: args({}),
  handle: () => (call) => {
    const items = listApprovals(call);
    const lines = items.map(({ id, kind, title, detail }) => `${id} ${kind}: ${title} (${detail})`);
    return { data: { items }, text: joinLines(...lines) || 'Nothing waits for approval.' };
  },
});
