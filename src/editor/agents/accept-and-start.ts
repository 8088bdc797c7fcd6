import { planWorktrees } from '../continuity/new-worktree.ts';
import { withUnsentComments } from '../review/unsent-comments.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { showMessage } from '../shell/prompts.ts';
import { forEachTarget } from '../shell/targets.ts';
import {
  copyPrompts,
  isTerminalStarter,
  type AgentStart,
  resolveStarters,
  startReservedAgent,
} from './agent-start.ts';
import type { Dispatcher } from './dispatcher.ts';

/** Accepts the `targets` that await review, and starts a new agent for each. */
export async function acceptAndStartAgents(
  shell: Shell,
  dispatcher: Dispatcher,
  targets: Target[],
  inNewWorktree = false,
): Promise<void> {
  const handoffs = await Promise.all(targets.map(({ desk, id }) => desk.client.get('handoffs', id)));
  const starts = targets.map(({ desk, id }, index) => ({
    desk,
    id,
    lane: handoffs[index]?.to ?? '',
    inNewWorktree,
  }));
  const title = `Start ${targets.map(({ id }) => id).join(', ')} with`;
  const starters = await resolveStarters(shell, title, starts);
  const createLaneWorktree = inNewWorktree ? await planWorktrees(shell, starts, handoffs) : undefined;
  const startsToCopy: AgentStart[] = [];

  async function acceptAndStartAgent(target: Target): Promise<void> {
    const index = targets.indexOf(target);
    const [handoff, start, starter] = [handoffs[index], starts[index], starters[index]];
    if (!handoff || !start || !starter) return;
    const { desk, id, revision = handoff.revision } = target;
    // Before the acceptance, which would wake an older conversation.
    await desk.client.call('reserve', { id, newConnection: isTerminalStarter(starter) });
    try {
      await createLaneWorktree?.(start, starter === 'copy');
      if (handoff.allowedActions.includes('accept'))
        await withUnsentComments(desk, 'Accept', () => desk.client.call('accept', { id, revision }));
    } catch (error) {
      await desk.client.call('unreserve', { id });
      throw error;
    }
    if (starter === 'copy') startsToCopy.push(start);
    else if (handoff.waitingFor.length === 0) await startReservedAgent(shell, start, starter);
    else {
      dispatcher.startWhenReady(start, starter);
      showMessage(`The agent for ${id} starts when ${handoff.waitingFor.join(', ')} is done.`);
    }
  }

  // Sequential, because the editor has only one active chat.
  let queue: Promise<unknown> = Promise.resolve();
  const enqueueStart = (target: Target) =>
    (queue = queue.catch(() => {}).then(() => acceptAndStartAgent(target)));
  await forEachTarget(targets, enqueueStart).finally(() => copyPrompts(startsToCopy));
}
