import type { HandoffRow, Stage } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import { loadRuleRows } from '../rules/index.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { loadPagedList } from '../shell/pagination.ts';
import { createGroupRows, type TreeRow } from '../shell/tree-row.ts';
import { type Arrangement, getArrangement } from './arrangement.ts';
import { appendArrivals } from './row-order.ts';
import { toHandoffTreeRow } from './tree-items.ts';

/** The newest briefs show their links at once, so that one click opens a file. */
const MAX_EXPANDED_BRIEFS = 3;

const UNTRUSTED_ROW: TreeRow = {
  key: 'untrusted',
  label: 'Trust this desk…',
  description: 'it was copied in, and hands out no work yet',
  icon: ['workspace-untrusted', 'editorWarning.foreground'],
  command: 'trust',
};

const NO_MATCH_ROW: TreeRow = {
  key: 'no match',
  label: 'Nothing open matches. Clear the filter',
  icon: ['filter'],
  command: 'clearHandoffsFilter',
};

const OPEN_STAGES = [
  ['review', 'Needs review'],
  ['returned', 'Returned'],
  ['queued', 'Queued'],
  ['active', 'In progress'],
] as const;

async function loadStage(desk: Desk, stage: Stage, { filter }: Arrangement) {
  // Open work is a queue, so an arrival goes below the rows that the person may be pointing at.
  const query = { group: stage, order: stage === 'history' ? 'newest' : 'oldest', ...filter } as const;
  const load = () => loadPagedList(desk, 'handoffs', query);
  // A rule can accept a brief as it is sent, and the count shows that before its own event arrives.
  const { items, more } = await (stage === 'review'
    ? load()
    : desk.getCached(JSON.stringify([query, (await desk.getOverview()).handoffs[stage]]), load));
  const rows = items.map((handoff, index) => ({
    ...toHandoffTreeRow(desk, handoff),
    expanded: stage === 'review' && index >= items.length - MAX_EXPANDED_BRIEFS,
  }));
  return { items, rows, more };
}

type SortRows = (list: string, rows: TreeRow[]) => TreeRow[];

/** Within a task, what waits for the person starts out first. */
async function loadGroupsByTask(desk: Desk, open: HandoffRow[], sortRows: SortRows): Promise<TreeRow[]> {
  const ids = [...new Set(open.map(({ task }) => task))].sort(
    (a, b) => Number(b?.slice(2) ?? 0) - Number(a?.slice(2) ?? 0),
  );
  const tasks = await listAllItems(desk.client, 'tasks');
  const groups = ids.map((id): TreeRow => {
    const children = open.filter(({ task }) => task === id).map((handoff) => toHandoffTreeRow(desk, handoff));
    const label = tasks.find((task) => task.id === id)?.goal ?? id ?? 'No task';
    return {
      key: `task ${id}`,
      label,
      description: joinLabels(id, String(children.length)),
      children: sortRows(`task ${id}`, children),
      expanded: true,
    };
  });
  return sortRows('tasks', groups);
}

/** The Handoffs view's top level. An empty group is left out. */
export async function loadHandoffGroups(shell: Shell, desk: Desk): Promise<TreeRow[]> {
  const arrangement = getArrangement(shell);
  const { grouping, filter } = arrangement;
  const [overview, otherReviewRows, rules, stages] = await Promise.all([
    desk.getOverview(),
    Promise.all(shell.needsReview.map((load) => load(desk))).then((lists) => lists.flat()),
    desk.getCached('rules', () => loadRuleRows(desk)),
    Promise.all(
      OPEN_STAGES.map(async ([stage, label]) => ({
        stage,
        label,
        ...(await loadStage(desk, stage, arrangement)),
      })),
    ),
  ]);
  const counts = overview.handoffs;
  const sortRows: SortRows = (list, rows) => appendArrivals(desk, JSON.stringify([arrangement, list]), rows);
  const open =
    grouping === 'task'
      ? [
          ...createGroupRows('Needs review', otherReviewRows.length, sortRows('review', otherReviewRows)),
          ...(await loadGroupsByTask(
            desk,
            stages.flatMap(({ items }) => items),
            sortRows,
          )),
          ...stages.flatMap(({ more }) => more).slice(0, 1),
        ]
      : stages.flatMap(({ stage, label, items, rows, more }) => {
          const leadingRows = stage === 'review' ? otherReviewRows : [];
          return createGroupRows(label, leadingRows.length + (filter ? items.length : counts[stage]), [
            ...sortRows(stage, [...leadingRows, ...rows]),
            ...more,
          ]);
        });
  const history = createGroupRows('History', counts.history, async () => {
    const { rows, more } = await loadStage(desk, 'history', arrangement);
    return [...rows, ...more];
  });
  return [
    ...(overview.isTrusted ? [] : [UNTRUSTED_ROW]),
    ...(filter && open.length === 0 ? [NO_MATCH_ROW] : open),
    ...history.map((row) => (filter ? { ...row, description: undefined } : row)),
    ...rules,
  ];
}
