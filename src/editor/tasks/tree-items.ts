import type { ListQuery, TaskRow } from '../../client/index.ts';
import { formatCount } from '../../common/text.ts';
import { joinLabels, formatActorName } from '../../webview/shared/labels.ts';
import { toClaimTreeRow } from '../claims/tree-items.ts';
import { toHandoffTreeRow } from '../handoffs/tree-items.ts';
import { groupRecordRows } from '../records/tree-items.ts';
import type { Desk } from '../shell/desk.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { loadPagedList } from '../shell/pagination.ts';
import { createGroupRows, type TreeRow, formatTooltip } from '../shell/tree-row.ts';

const RECORDS_PAGE_SIZE = 200;

async function loadRecordRows(desk: Desk, query: Partial<ListQuery>): Promise<TreeRow[]> {
  const { items, more } = await loadPagedList(desk, 'records', query, RECORDS_PAGE_SIZE);
  return [...groupRecordRows(items), ...more];
}

async function loadHandoffRows(desk: Desk, task: string): Promise<TreeRow[]> {
  const { items, more } = await loadPagedList(desk, 'handoffs', { task });
  return [...items.map((handoff) => toHandoffTreeRow(desk, handoff)), ...more];
}

function toTaskTreeRow(desk: Desk, task: TaskRow): TreeRow {
  const { id, status, handoffs } = task;
  const isOpen = status === 'open';
  const progress =
    handoffs.open > 0
      ? `${handoffs.open} of ${formatCount(handoffs.all, 'handoff')} open`
      : formatCount(handoffs.all, 'handoff');
  return {
    key: id,
    label: task.goal,
    description: joinLabels(id, handoffs.all > 0 && progress),
    icon: isOpen ? ['target', 'charts.blue'] : ['pass', 'charts.green'],
    tooltip: formatTooltip(
      joinLabels(id, status),
      task.goal,
      ['Opened by', formatActorName(task.lane)],
      ['Closed with', task.closingNote],
    ),
    item: { id },
    tags: toMenuTags('task', task.allowedActions),
    command: 'open',
    loadChildren: async () => [
      ...(await loadRecordRows(desk, { task: id })),
      ...createGroupRows('Handoffs', handoffs.all, () => loadHandoffRows(desk, id)),
    ],
  };
}

async function loadTaskRows(desk: Desk, status: TaskRow['status']): Promise<TreeRow[]> {
  const { items, more } = await loadPagedList(desk, 'tasks', { status });
  const rows = items.map((task, index) => ({
    ...toTaskTreeRow(desk, task),
    expanded: status === 'open' && index === 0,
  }));
  return [...rows, ...more];
}

/** The Tasks view's top level. */
export async function loadTaskGroups(desk: Desk): Promise<TreeRow[]> {
  const noTaskQuery = { group: 'no_task' };
  const [open, claims, closed, recordsWithoutTask] = await Promise.all([
    loadTaskRows(desk, 'open'),
    loadPagedList(desk, 'claims', {}, RECORDS_PAGE_SIZE),
    desk.client.list('tasks', { status: 'closed', limit: 1 }),
    desk.client.list('records', { ...noTaskQuery, limit: 1 }),
  ]);
  const createSection = (
    label: string,
    { length }: unknown[],
    loadChildren: TreeRow['loadChildren'],
    expanded = false,
  ): TreeRow[] => (length > 0 ? [{ key: label, label, loadChildren, expanded }] : []);
  return [
    ...open,
    ...createSection(
      'Outside any task',
      recordsWithoutTask.items,
      () => loadRecordRows(desk, noTaskQuery),
      open.length === 0,
    ),
    ...createGroupRows('Claims', claims.items.length, [...claims.items.map(toClaimTreeRow), ...claims.more]),
    ...createSection('History', closed.items, () => loadTaskRows(desk, 'closed')),
  ];
}
