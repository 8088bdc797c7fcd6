import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, toRowId, type RowId, type TaskId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { logEvent } from '../events/log.ts';
import { getNextRowId, requireRow } from '../kernel/ids.ts';
import type { Concept, TransactionContext } from '../kernel/operation.ts';
import { findLane, setLaneTask } from '../lanes/repository.ts';
import { addToIndex, splitIntoChunks } from '../search/repository.ts';

const TASKS_SCHEMA = `
  CREATE TABLE tasks(
    id INTEGER PRIMARY KEY AUTOINCREMENT, goal TEXT NOT NULL, lane TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'open', closing_note TEXT, created_at INTEGER NOT NULL, closed_at INTEGER);
  CREATE INDEX tasks_by_status ON tasks(status)`;

export interface Task {
  id: RowId<'T'>;
  goal: string;
  lane: string;
  status: 'open' | 'closed';
  closing_note: string | null;
  created_at: number;
  closed_at: number | null;
}

export function requireTask(db: Transaction, id: TaskId): Task {
  return requireRow(db.first<Task>('SELECT * FROM tasks WHERE id=?', toRowId(id)), id, 'tasks');
}

/** The task that new work belongs to: the one that is named, else the one that the lane is on. */
export function resolveTask(call: TransactionContext, taskId: TaskId | undefined): RowId<'T'> | null {
  if (taskId === undefined) return findLane(call.db, call.lane)?.task ?? null;
  const task = requireTask(call.db, taskId);
  if (task.status === 'closed') {
    throw new DeskError(
      'conflict',
      `${taskId} is closed. Start a new one with record kind=task, or reopen it with update.`,
    );
  }
  return task.id;
}

export function openTask(call: TransactionContext, goal: string): string {
  const number = getNextRowId(call.db, 'tasks');
  const id = formatId('T', number);
  call.db.insert('tasks', { id: number, goal, lane: call.lane, created_at: call.now });
  setLaneTask(call.db, call.lane, number);
  addToIndex(call.db, { subject: id }, truncateToLine(goal, 200), splitIntoChunks(goal));
  logEvent(call, 'task.opened', id, truncateToLine(goal, 120));
  return id;
}

export const tasks = { schema: { 1: TASKS_SCHEMA }, laneColumns: { tasks: ['lane'] } } satisfies Concept;
