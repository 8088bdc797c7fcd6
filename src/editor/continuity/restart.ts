import { createResumeCommand, getCurrentMachine } from '../../agents/index.ts';
import { DeskError } from '../../protocol/errors.ts';
import { openAgentTerminal, startAgent, resolveStarters } from '../agents/agent-start.ts';
import { listInstalledAgents } from '../agents/installed-agents.ts';
import { getLanePreferences, setLanePreference } from '../agents/lane-preferences.ts';
import { listUsableStarters } from '../agents/starters.ts';
import { findLaneTerminal } from '../agents/terminals.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';

async function requireTargetLane({ desk, id }: Target) {
  const lane = await desk.findLane(id);
  if (!lane) throw new DeskError('not_found', `There is no lane ${id}.`);
  return lane;
}

export async function resumeConversation(shell: Shell, target: Target): Promise<void> {
  const { desk } = target;
  const { id: lane, product, conversation, status } = await requireTargetLane(target);
  // A second program on one conversation would fork it.
  const terminal = findLaneTerminal(shell, desk, lane);
  if (terminal && terminal.exitStatus === undefined && status !== 'ended') return terminal.show();
  const installed = (await listInstalledAgents(shell)).find(({ agent }) => agent.id === product);
  if (!installed?.program || !conversation) {
    throw new DeskError('not_found', `The conversation of ${lane} cannot be reopened here. Use Start Fresh.`);
  }
  const command = createResumeCommand(getCurrentMachine(), installed, conversation);
  await openAgentTerminal(shell, { desk, lane }, installed.agent.title, command);
}

/** With the lane's remembered agent, else the product that it last used, else the one that the person picks. */
export async function startFreshAgent(shell: Shell, target: Target): Promise<void> {
  const { desk } = target;
  const { id: lane, product } = await requireTargetLane(target);
  const lastStarter = (await listUsableStarters(shell, desk)).find(({ value }) => value === product);
  if (lastStarter && !getLanePreferences(shell, desk).has(lane))
    await setLanePreference(shell, desk, lane, { starter: lastStarter.value });
  const [starter] = await resolveStarters(shell, `Start ${lane} with`, [{ desk, lane }]);
  if (starter) await startAgent(shell, { desk, lane }, starter);
}
