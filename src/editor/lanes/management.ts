import { DeskError, type HandoffRow } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { describeUnmergedWork } from '../../client/unmerged-work.ts';
import { joinLines, formatList } from '../../common/text.ts';
import { removeBidiOverrides } from '../../webview/shared/labels.ts';
import { pickHandoff } from '../handoffs/picker.ts';
import { decideTargets } from '../shell/decisions.ts';
import type { Target } from '../shell/desk.ts';
import type { Feature } from '../shell/feature.ts';
import { askText, requireConfirmation } from '../shell/prompts.ts';
import { filterSelection } from '../shell/targets.ts';
import type { TreeNode } from '../shell/tree-row.ts';
import { pickLane, pickReceiver } from './picker.ts';

const formatIds = (items: { id: string }[]) =>
  formatList(
    items.map(({ id }) => id),
    6,
  );

async function listOpenHandoffs({ desk, id }: Target): Promise<HandoffRow[]> {
  const items = await listAllItems(desk.client, 'handoffs', { status: 'open', of: id });
  return items.filter(({ to }) => to === id).reverse();
}

/** A brief that waits for review is left out, because moving it would accept it unread. */
async function listAcceptedHandoffs(lane: Target): Promise<Target[]> {
  const handoffs = (await listOpenHandoffs(lane)).filter(({ stage }) => stage !== 'review');
  if (handoffs.length === 0) throw new DeskError('not_found', `${lane.id} has no accepted work.`);
  return handoffs.map(({ id, revision }) => ({ desk: lane.desk, id, revision }));
}

async function reassignHandoffs(handoffs: Target[]): Promise<void> {
  const [first] = handoffs;
  if (!first) return;
  const { to: holder } = await first.desk.client.get('handoffs', first.id);
  const to = await pickReceiver(first.desk, `Reassign ${formatIds(handoffs)} to`, [holder]);
  await decideTargets(handoffs, ({ desk, id, revision }) =>
    desk.client.reply('rebrief', { id, revision, to }),
  );
}

async function cancelHandoffs(handoffs: Target[]): Promise<void> {
  await requireConfirmation(
    `Cancel ${formatIds(handoffs)}?`,
    'A lane that has started is told to stop, and its files stay as they are.',
    'Cancel Work',
  );
  await decideTargets(handoffs, ({ desk, id }) => desk.client.reply('update', { id, status: 'cancelled' }));
}

/** What the person can do to a lane, and to the work that it holds. */
export const registerLaneManagement: Feature = (shell) => ({
  async renameLane(clicked?: Target) {
    const { desk, id: name } = clicked ?? (await pickLane(shell, 'Rename Lane', 'rename'));
    const prompt = 'Its work and notes go with it, and its agent carries on.';
    const to = await askText({ title: `Rename ${name}`, prompt, value: name });
    if (to !== name) await desk.client.call('lane_rename', { name, to });
  },
  async pauseLane(clicked?: Target) {
    const { desk, id: name } = clicked ?? (await pickLane(shell, 'Pause Lane', 'pause'));
    await desk.client.call('lane_pause', { name });
  },
  async resumeLane(clicked?: Target) {
    const { desk, id: name } = clicked ?? (await pickLane(shell, 'Resume Lane', 'resume'));
    await desk.client.call('lane_resume', { name });
  },
  async closeLane(clicked?: Target) {
    const lane = clicked ?? (await pickLane(shell, 'Close Lane', 'close'));
    const handoffs = await listOpenHandoffs(lane);
    const detail = joinLines(
      handoffs.length > 0 && `It still has ${formatIds(handoffs)}. To keep that work, reassign it first.`,
      await describeUnmergedWork(lane.desk.client, lane.id),
    );
    const button = handoffs.length > 0 ? 'Cancel Work and Close' : 'Close Lane';
    if (detail) await requireConfirmation(`Close ${lane.id}?`, removeBidiOverrides(detail), button);
    await lane.desk.client.call('lane_close', { name: lane.id, cancel: handoffs.length > 0 });
  },
  reassignWork: async (lane: Target) => reassignHandoffs(await listAcceptedHandoffs(lane)),
  cancelWork: async (lane: Target) => cancelHandoffs(await listAcceptedHandoffs(lane)),
  reassign: (clicked: Target, selection?: TreeNode[]) =>
    reassignHandoffs(filterSelection(['handoff:reassign'], clicked, selection)),
  cancelHandoff: async (clicked?: Target, selection?: TreeNode[]) =>
    cancelHandoffs(
      clicked
        ? filterSelection(['handoff:cancel'], clicked, selection)
        : [await pickHandoff(shell, 'Cancel Handoff', { status: 'open' })],
    ),
});
