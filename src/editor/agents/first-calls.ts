import * as vscode from 'vscode';
import { type Agent, FIRST_PROMPT, getCurrentMachine, watchConnections } from '../../agents/index.ts';
import { isAwaitingFirstCall } from '../../protocol/first-call.ts';
import { getUserDirectory } from '../../protocol/user-directory.ts';
import { getCommandId } from '../shell/commands.ts';

export const formatAgentTitles = (agents: Agent[]): string =>
  new Intl.ListFormat('en').format(agents.map(({ title }) => title));

export async function offerFirstPrompt(message: string): Promise<void> {
  if (await vscode.window.showInformationMessage(message, 'Copy a First Prompt'))
    await vscode.env.clipboard.writeText(FIRST_PROMPT);
}

/** Shows "restart needed" for these agents until each has made its first real call. */
export function watchFirstCalls(agents: Agent[]): vscode.Disposable {
  const isAwaited = ({ id }: Agent) => isAwaitingFirstCall(id, getUserDirectory());
  const item = vscode.window.createStatusBarItem('handoffDesk.restart', vscode.StatusBarAlignment.Left);
  item.name = 'Handoff Desk: Restart Needed';
  item.command = getCommandId('connectAgents');
  let awaited = agents.filter(isAwaited);

  function update(hasCalled: (agent: Agent) => boolean): void {
    const arrived = awaited.filter(hasCalled);
    awaited = awaited.filter((agent) => !arrived.includes(agent));
    if (arrived.length > 0) void offerFirstPrompt(`${formatAgentTitles(arrived)} reached the desk.`);
    if (awaited.length === 0) return item.hide();
    item.text = `$(debug-restart) ${awaited.length > 1 ? `${awaited.length} agents` : formatAgentTitles(awaited)}: restart needed`;
    item.tooltip = `No call has come from ${formatAgentTitles(awaited)} yet. An agent reads its config when it starts.`;
    item.show();
  }
  update(() => false);
  return vscode.Disposable.from(
    item,
    watchConnections(getCurrentMachine(), () => update((agent) => !isAwaited(agent))),
  );
}
