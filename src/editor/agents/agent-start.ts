import * as vscode from 'vscode';
import {
  requireAgent,
  type Command,
  formatLaunchPrompt,
  createLaunchCommand,
  getCurrentMachine,
} from '../../agents/index.ts';
import { getAgentVariables } from '../../agents/launch.ts';
import { installLauncher } from '../../agents/launcher.ts';
import { createRunOnceCommand } from '../../agents/run-once.ts';
import { DeskError } from '../../protocol/errors.ts';
import { CHAT_PRODUCT } from '../../protocol/lanes.ts';
import { listWorktrees } from '../../workspace/location.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { showMessage } from '../shell/prompts.ts';
import { listInstalledAgents, getConnectTarget } from './installed-agents.ts';
import { getLanePreferences, setLanePreference } from './lane-preferences.ts';
import { pickStarter, type Starter, listUsableStarters } from './starters.ts';
import { registerTerminal, formatTerminalName } from './terminals.ts';

export interface AgentStart {
  desk: Desk;
  lane: string;
  /** The handoff to take. Without one, the agent starts from `join`. */
  id?: string;
  /** Rules out the chat, which works only in this window's folder. */
  inNewWorktree?: boolean;
}

export const isTerminalStarter = (starter: Starter): boolean =>
  starter !== CHAT_PRODUCT && starter !== 'copy';

/** Returns each lane's starter. Prompts once for the lanes that have none, or for all lanes if `mustReload` is set. */
export async function resolveStarters(shell: Shell, title: string, starts: AgentStart[], mustAsk = false) {
  const starters: Starter[] = [];
  let answer: Starter | undefined;
  for (const { desk, lane, inNewWorktree } of starts) {
    const preference = getLanePreferences(shell, desk).get(lane);
    const usable = (await listUsableStarters(shell, desk)).filter(
      ({ value }) => !inNewWorktree || value !== CHAT_PRODUCT,
    );
    const storedStarter = mustAsk
      ? undefined
      : usable.find(({ value }) => value === preference?.starter)?.value;
    const starter = storedStarter ?? (answer ??= await pickStarter(title, usable, lane));
    if (!storedStarter)
      await setLanePreference(shell, desk, lane, {
        starter,
        startsByItself: preference?.startsByItself && starter !== 'copy',
      });
    starters.push(starter);
  }
  return starters;
}

/** A desk can store any path, so only a worktree of this repository is accepted. */
async function resolveWorkingDirectory({ desk, lane }: AgentStart): Promise<string> {
  const laneRow = await desk.findLane(lane);
  return listWorktrees(desk.root).find((worktree) => worktree === laneRow?.worktree) ?? desk.client.worktree;
}

/** Runs an agent's command in the lane's worktree, in a terminal that the lane's row reveals. */
export async function openAgentTerminal(
  shell: Shell,
  start: AgentStart,
  title: string,
  agent: Command,
  preserveFocus = false,
) {
  const site = getConnectTarget(shell, start.desk);
  const { machine } = site;
  // A committed config names the launcher, which this user may never have installed.
  await installLauncher(machine, site);
  const terminal = vscode.window.createTerminal({
    name: formatTerminalName(start, title),
    cwd: await resolveWorkingDirectory(start),
    iconPath: new vscode.ThemeIcon('hubot'),
    env: getAgentVariables(machine),
    ...createRunOnceCommand(machine, agent),
    // The Python extensions type an activation command into every new terminal that was not created hidden.
    hideFromUser: true,
  });
  registerTerminal(terminal, start);
  terminal.show(preserveFocus);
}

export async function sendToChat(query: string): Promise<void> {
  await vscode.commands.executeCommand('workbench.action.chat.open', { query, mode: 'agent' });
}

export async function copyPrompts(starts: AgentStart[]): Promise<void> {
  if (starts.length === 0) return;
  await vscode.env.clipboard.writeText(starts.map(({ lane, id }) => formatLaunchPrompt(lane, id)).join('\n'));
  showMessage(
    `Copied. Paste ${starts.length > 1 ? 'each line' : 'it'} into a fresh conversation of your agent.`,
  );
}

/** Starts a new conversation. With `preserveFocus`, its terminal does not take the focus. */
export async function startAgent(
  shell: Shell,
  start: AgentStart,
  starter: Starter,
  preserveFocus = false,
): Promise<void> {
  const { lane, id } = start;
  if (starter === 'copy') return copyPrompts([start]);
  if (starter === CHAT_PRODUCT) {
    await vscode.commands.executeCommand('workbench.action.chat.newChat');
    return sendToChat(formatLaunchPrompt(lane, id));
  }
  const { title } = requireAgent(starter);
  const installed = (await listInstalledAgents(shell)).find(({ agent }) => agent.id === starter);
  if (!installed)
    throw new DeskError('not_found', `${title} is not installed. Choose another agent for ${lane}.`);
  await openAgentTerminal(
    shell,
    start,
    title,
    createLaunchCommand(getCurrentMachine(), installed, lane, id),
    preserveFocus,
  );
}

/** For a handoff that is reserved: if no agent starts, it goes back to its lane at once. */
export async function startReservedAgent(
  shell: Shell,
  start: AgentStart & { id: string },
  starter: Starter,
  preserveFocus = false,
) {
  try {
    await startAgent(shell, start, starter, preserveFocus);
  } catch (error) {
    await start.desk.client.call('unreserve', { id: start.id });
    throw error;
  }
}
