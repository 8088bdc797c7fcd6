import { formatId } from '../../protocol/ids.ts';
import { listActiveClaims } from '../claims/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { toHandoffRow } from '../handoffs/views.ts';
import { args } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { toRecordRow, WITHDRAWN_SQL } from '../records/repository.ts';
import type { DeskRecord } from '../records/repository.ts';
import { toFindingRow, UNRESOLVED_SQL } from '../reviews/finding-repository.ts';
import type { Finding } from '../reviews/finding-repository.ts';
import type { Task } from '../tasks/repository.ts';
import { toTaskRow } from './tasks.ts';

const MAX_ITEMS = 100;

function createTaskSnapshot(call: TransactionContext, task: Task) {
  const { db } = call;
  const omitted: Record<string, number> = {};
  const selectLatest = <Row>(name: string, table: string, condition: string) => {
    const source = `FROM ${table} WHERE task=? AND ${condition}`;
    const rows = db.all<Row>(`SELECT * ${source} ORDER BY id DESC LIMIT ${MAX_ITEMS}`, task.id);
    const total = rows.length < MAX_ITEMS ? rows.length : db.number(`SELECT count(*) ${source}`, task.id);
    if (total > rows.length) omitted[name] = total - rows.length;
    return rows;
  };
  const selectRecords = (name: string, kind: string) =>
    selectLatest<DeskRecord>(
      name,
      'records',
      `kind='${kind}' AND status NOT IN ${WITHDRAWN_SQL} AND status<>'resolved'`,
    ).map(toRecordRow);
  // Agents can read the file, so it shows no more of a brief than any lane may see.
  const anyLane = { db, lane: '', isPerson: false };
  return {
    task: toTaskRow(db, task),
    handoffs: selectLatest<Handoff>('handoffs', 'handoffs', "stage<>'history'").map((handoff) =>
      toHandoffRow(anyLane, handoff),
    ),
    decisions: selectRecords('decisions', 'decision'),
    deadEnds: selectRecords('deadEnds', 'dead_end'),
    blockers: selectRecords('blockers', 'blocker'),
    actions: selectRecords('actions', 'action'),
    checks: selectRecords('checks', 'check'),
    findings: selectLatest<Finding>('findings', 'findings', `+${UNRESOLVED_SQL}`).map((finding) =>
      toFindingRow(db, finding),
    ),
    claims: listActiveClaims(call).filter((claim) => claim.task === formatId('T', task.id)),
    /** For each list that was cut, how many older items it leaves out. */
    omitted,
  };
}

export const currentTaskOperation = defineOperation({
  name: 'current_task',
  description:
    'The latest open task with its open work, as in CURRENT_TASK.json. `task` is null when none is open.',
  access: 'anyone',
  effect: 'read',
  input: args({}),
  handle: () => (call) => {
    const [task, ...others] = call.db.all<Task>("SELECT * FROM tasks WHERE status='open' ORDER BY id DESC");
    const snapshot = task ? createTaskSnapshot(call, task) : { task: null };
    const data = { ...snapshot, otherOpenTasks: others.map((other) => toTaskRow(call.db, other)) };
    return { data, text: task ? `T-${task.id} is the current task.` : 'No task is open.' };
  },
});
