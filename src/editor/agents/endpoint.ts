import * as vscode from 'vscode';
import { createServerCommand } from '../../agents/launcher-script.ts';
import { installLauncher } from '../../agents/launcher.ts';
import { DeskClient } from '../../client/index.ts';
import { MCP_SERVER_NAME } from '../../protocol/lanes.ts';
import type { Shell } from '../shell/feature.ts';
import { askChoice, showMessage } from '../shell/prompts.ts';
import { getConnectTarget } from './installed-agents.ts';

const TITLE = 'Copy Endpoint';

async function createStdioServerConfig(shell: Shell): Promise<object> {
  const site = getConnectTarget(shell, undefined);
  await installLauncher(site.machine, site);
  return createServerCommand(site.machine, 'user');
}

async function createHttpServerConfig({ desks, program }: Shell): Promise<object> {
  // The window's own client holds the person's token, which no agent may get.
  const { url, token } = await new DeskClient({
    cwd: (await desks.pick(TITLE)).root,
    role: 'agent',
    program,
  }).endpoint();
  return { type: 'http', url, headers: { Authorization: `Bearer ${token}` } };
}

/** A server entry for any other MCP client. */
export async function copyEndpoint(shell: Shell): Promise<void> {
  const createServerConfig = await askChoice(TITLE, [
    {
      label: 'Command',
      description: 'for a client that starts in the repository',
      value: createStdioServerConfig,
    },
    {
      label: 'URL and token',
      description: 'for one desk, while its host runs',
      value: createHttpServerConfig,
    },
  ]);
  const config = { mcpServers: { [MCP_SERVER_NAME]: await createServerConfig(shell) } };
  await vscode.env.clipboard.writeText(JSON.stringify(config, null, 2));
  showMessage("Copied. Paste it into your MCP client's config.");
}
