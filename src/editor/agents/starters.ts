import * as vscode from 'vscode';
import { type AgentId, readAgentConnection } from '../../agents/index.ts';
import { CHAT_PRODUCT } from '../../protocol/lanes.ts';
import { runCommand } from '../shell/commands.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { askChoice, type Choice } from '../shell/prompts.ts';
import { listInstalledAgents, getConnectTarget } from './installed-agents.ts';

/** How a lane's agent is started: a program in a terminal, the editor's chat, or a prompt to paste. */
export type Starter = AgentId | typeof CHAT_PRODUCT | 'copy';

async function hasChat(): Promise<boolean> {
  const isEnabled = vscode.workspace.getConfiguration('handoffDesk').get('copilot.enabled', true);
  const commands = await vscode.commands.getCommands(true);
  return (
    isEnabled &&
    'registerMcpServerDefinitionProvider' in vscode.lm &&
    commands.includes('workbench.action.chat.open')
  );
}

/** The starters that work now. An agent that is not connected would start without the desk's tools. */
export async function listUsableStarters(shell: Shell, desk: Desk): Promise<Choice<Starter>[]> {
  const programs = (await listInstalledAgents(shell)).map(async ({ agent, program }) => {
    const { server, state } = await readAgentConnection(getConnectTarget(shell, desk), agent);
    return program && server && state !== 'disabled'
      ? [{ label: agent.title, description: 'in a terminal', value: agent.id }]
      : [];
  });
  const chat: Choice<Starter> = { label: 'Copilot chat', description: 'in agent mode', value: CHAT_PRODUCT };
  return [
    ...(await Promise.all(programs)).flat(),
    ...((await hasChat()) ? [chat] : []),
    { label: 'Copy a prompt', description: 'one line, for any other agent', value: 'copy' },
  ];
}

/** A lane that is named after an agent is offered that one first. */
export async function pickStarter(title: string, usable: Choice<Starter>[], lane: string): Promise<Starter> {
  const rankByLaneName = ({ value }: Choice<Starter>) => Number(lane.split('-').includes(value));
  const starter = await askChoice<Starter | 'connect'>(title, [
    ...usable.toSorted((a, b) => rankByLaneName(b) - rankByLaneName(a)),
    { label: 'Connect another agent…', value: 'connect' },
  ]);
  if (starter !== 'connect') return starter;
  await runCommand('connectAgents');
  throw new vscode.CancellationError();
}
