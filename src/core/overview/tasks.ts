import { formatCount, joinLines, truncateToLine } from '../../common/text.ts';
import type { AllowedActions } from '../../protocol/actions.ts';
import { formatId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { IS_OPEN_SQL } from '../handoffs/repository.ts';
import { defineKind } from '../kernel/operation.ts';
import { mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { formatObstacles, updateTask } from '../task-closure/index.ts';
import { prepareCloseCheck } from '../task-closure/obstacles.ts';
import { requireTask } from '../tasks/repository.ts';
import type { Task } from '../tasks/repository.ts';

export interface TaskRow {
  id: string;
  status: Task['status'];
  goal: string;
  lane: string;
  handoffs: { all: number; open: number };
  closingNote: string | null;
  createdAt: number;
  closedAt: number | null;
  allowedActions: AllowedActions<'task'>;
}

export function toTaskRow(db: Transaction, task: Task): TaskRow {
  const sql = `SELECT count(*) AS "all", count(*) FILTER (WHERE ${IS_OPEN_SQL}) AS open
    FROM handoffs WHERE task=?`;
  return {
    id: formatId('T', task.id),
    status: task.status,
    goal: task.goal,
    lane: task.lane,
    handoffs: db.first<TaskRow['handoffs']>(sql, task.id) ?? { all: 0, open: 0 },
    closingNote: task.closing_note,
    createdAt: task.created_at,
    closedAt: task.closed_at,
    allowedActions: task.status === 'open' ? ['add_record', 'close'] : ['reopen', 'archive'],
  };
}

const formatHandoffCounts = ({ handoffs }: TaskRow) =>
  `${formatCount(handoffs.all, 'handoff')}, ${handoffs.open} open`;

export const taskKind = defineKind({
  name: 'tasks',
  prefix: 'T',
  statuses: ['open', 'closed'],
  list:
    (query) =>
    ({ db }) => {
      const page = selectPage<Positioned<Task>>(
        db,
        {
          select: '* FROM tasks',
          key: 'id',
          filters: [
            ['status=?', query.status],
            ['lane=?', query.of],
          ],
        },
        query,
      );
      return mapPage(page, (task) => toTaskRow(db, task));
    },
  formatLine: (row: TaskRow) =>
    `${row.id} ${row.status}: ${truncateToLine(row.goal, 140)} (${formatHandoffCounts(row)})`,
  async get({ id }, desk) {
    const isOpen = (await desk.readUnsynced((db) => requireTask(db, id))).status === 'open';
    const listObstacles = isOpen ? await prepareCloseCheck(desk, id) : () => [];
    return (call) => {
      const row = toTaskRow(call.db, requireTask(call.db, id));
      const obstacles = listObstacles(call);
      const text = joinLines(
        `${id} ${row.status}, opened by ${row.lane}, ${formatHandoffCounts(row)}`,
        `Goal: ${row.goal}`,
        row.closingNote && `Closed with: ${row.closingNote}`,
        isOpen &&
          (obstacles.length > 0 ? 'In the way of closing it:' : 'Nothing stands in the way of closing it.'),
        ...formatObstacles(obstacles),
        `Its items: list task=${id}, or search within=${id}.`,
      );
      return { data: { ...row, obstacles }, text };
    };
  },
  update: updateTask,
  getIndexedText(db, id) {
    const { status, goal } = requireTask(db, id);
    return { title: `${status} task`, heading: truncateToLine(goal, 200), text: goal };
  },
});
