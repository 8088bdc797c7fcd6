import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { createServerCommand } from '../../agents/launcher-script.ts';
import { getCurrentMachine } from '../../agents/machine.ts';
import { VERSION } from '../../common/version.ts';
import { EDITOR_LABEL_VARIABLE } from '../../protocol/caller.ts';
import { MCP_SERVER_NAME, normalizeLaneName } from '../../protocol/lanes.ts';
import type { Desks } from '../shell/desks.ts';
import type { Feature } from '../shell/feature.ts';

/** One server for each desk. The editor keeps only one server of a label, so later ones carry their folder's name. */
function listServerDefinitions({ all }: Desks): vscode.McpStdioServerDefinition[] {
  const { command, args } = createServerCommand(getCurrentMachine(), 'user');
  const labels = new Set<string>();
  return all.map((desk, index) => {
    const preferredLabel =
      index === 0 ? MCP_SERVER_NAME : `${MCP_SERVER_NAME}-${normalizeLaneName(desk.name)}`;
    const label = labels.has(preferredLabel) ? `${preferredLabel}-${index + 1}` : preferredLabel;
    labels.add(label);
    const server = new vscode.McpStdioServerDefinition(
      label,
      command,
      args,
      { [EDITOR_LABEL_VARIABLE]: label },
      VERSION,
    );
    server.cwd = vscode.Uri.file(desk.client.worktree);
    return server;
  });
}

/** Offers the desk to the editor's own MCP client, which Copilot uses. */
export const registerCopilot: Feature = ({ context, desks, program }) => {
  const changeEmitter = new vscode.EventEmitter<void>();
  const isEnabled = () => vscode.workspace.getConfiguration('handoffDesk').get('copilot.enabled', true);
  context.subscriptions.push(
    vscode.workspace.onDidChangeWorkspaceFolders(() => changeEmitter.fire()),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration('handoffDesk.copilot') && changeEmitter.fire(),
    ),
  );
  // Editors built on VS Code, such as Cursor, may leave this part of the API out.
  const registration = vscode.lm.registerMcpServerDefinitionProvider?.('handoffDesk.servers', {
    onDidChangeMcpServerDefinitions: changeEmitter.event,
    async provideMcpServerDefinitions() {
      if (!isEnabled() || desks.all.length === 0) return [];
      // Not in `resolveMcpServerDefinition`: the Agent Host starts a server without calling that.
      const { installLauncher } = await import('../../agents/launcher.ts');
      await installLauncher(getCurrentMachine(), { programDirectory: dirname(program) });
      return listServerDefinitions(desks);
    },
  });
  if (registration) context.subscriptions.push(registration);
};
