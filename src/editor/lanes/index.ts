import { addAgentState } from '../agents/lane-tree-items.ts';
import { addLaneWork, formatLaneWarning } from '../continuity/lane-tree-items.ts';
import { loadOpenWork, onDidChangeWork } from '../continuity/worktree-monitor.ts';
import type { Desk } from '../shell/desk.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { loadPagedList } from '../shell/pagination.ts';
import { createGroupRows, type TreeRow } from '../shell/tree-row.ts';
import { DeskTree } from '../shell/tree.ts';
import { toLaneTreeRow } from './tree-items.ts';

async function loadLaneRows(shell: Shell, desk: Desk): Promise<TreeRow[]> {
  const { items, more } = await loadPagedList(desk, 'lanes', {}, 200);
  // In the order of joining, so that rows stay where they are.
  const joinedLanes = items.toReversed();
  const closed = joinedLanes.filter(({ status }) => status === 'closed').map((lane) => toLaneTreeRow(lane));
  const openWork = (await loadOpenWork(shell, desk, { without_handoffs: true })).lanes;
  const open = joinedLanes
    .filter(({ status }) => status !== 'closed')
    .map((lane) => {
      const work = openWork.find(({ id }) => id === lane.id);
      const row = addAgentState(shell, desk, lane, toLaneTreeRow(lane, formatLaneWarning(work, desk.root)));
      return work ? addLaneWork(row, work, desk.root) : row;
    });
  // Beside a row with no icon, the editor would indent the lanes unevenly.
  const group = createGroupRows('Closed lanes', closed.length, async () => closed).map((row): TreeRow => ({
    ...row,
    icon: ['archive'],
  }));
  return [...open, ...group, ...more];
}

/** The Lanes view. */
export const registerLanes: Feature = (shell) => {
  const tree = new DeskTree(shell, 'lanes', (desk) => loadLaneRows(shell, desk));
  shell.context.subscriptions.push(
    shell.desks.onDidChangePresence(tree.refresh),
    onDidChangeWork(tree.refresh),
  );
};
