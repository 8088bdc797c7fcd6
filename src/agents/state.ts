import { existsSync, watch } from 'node:fs';
import { getErrorMessage } from '../common/errors.ts';
import { isAwaitingFirstCall, getConnectionsDirectory } from '../protocol/first-call.ts';
import { inspectConfigFile } from './config/changes.ts';
import { findConfiguredServer, addDeskEntries } from './config/edit.ts';
import { findDisablingSettings } from './config/switches.ts';
import { getLauncherPath } from './launcher-script.ts';
import { type Command, type Machine, getStateDirectory } from './machine.ts';
import type { Scope } from './product.ts';
import type { Agent } from './products/index.ts';
import { listConfigFiles, listScopes, type ConnectTarget } from './setup.ts';
import type { Switch } from './switch.ts';

export interface AgentConnection {
  /** `outdated`: part of what Connect writes is missing, and connecting again fixes it. `disabled`: a setting of the agent's turns the server off. */
  state: 'disconnected' | 'restart-needed' | 'connected' | 'outdated' | 'disabled' | 'unreadable';
  scope?: Scope;
  /** How the agent's config starts the bridge. */
  server?: Command;
  /** The agent's settings that disable part of the desk. Connect reports them, and leaves them to the user. */
  switches?: Switch[];
  /** For `unreadable`: the file, the line and what to do. */
  problem?: string;
}

async function findConnectionInScope(
  target: ConnectTarget,
  agent: Agent,
  scope: Scope,
): Promise<AgentConnection | undefined> {
  const files = listConfigFiles(target, agent, scope, false);
  const servers = files.map((file) =>
    inspectConfigFile(file.path, (text) => findConfiguredServer(file, text ?? '')),
  );
  const server = (await Promise.all(servers)).find(Boolean);
  if (!server) return undefined;
  const current = files.map((file) =>
    inspectConfigFile(file.path, (text) => addDeskEntries(file, text ?? '') === text),
  );
  if ((await Promise.all(current)).includes(false) || !existsSync(getLauncherPath(target.machine))) {
    return { state: 'outdated', scope, server };
  }
  const switches = findDisablingSettings(target, agent, scope);
  if (switches.some(({ disables }) => disables === 'server'))
    return { state: 'disabled', scope, server, switches };
  const state = isAwaitingFirstCall(agent.id, getStateDirectory(target.machine))
    ? 'restart-needed'
    : 'connected';
  return { state, scope, server, switches };
}

export async function readAgentConnection(target: ConnectTarget, agent: Agent): Promise<AgentConnection> {
  try {
    for (const scope of listScopes(target)) {
      const connection = await findConnectionInScope(target, agent, scope);
      if (connection) return connection;
    }
    return { state: 'disconnected' };
  } catch (error) {
    return { state: 'unreadable', problem: getErrorMessage(error) };
  }
}

/** What to tell the user right after Connect about the agent's own settings, if anything. */
export function describeSwitches(
  { title }: Agent,
  { state, switches = [] }: AgentConnection,
): string | undefined {
  const messages = switches.filter(({ disables }) => disables !== 'approval').map(({ message }) => message);
  if (messages.length === 0) return undefined;
  const effect = state === 'disabled' ? 'cannot use the desk' : 'can use only part of the desk';
  return `${title} is set up, but ${effect}: ${messages.join(' ')}`;
}

/**
 * Calls back when an agent is connected or makes its first call. Before the first Connect there is nothing to
 * watch, so call it again after one.
 */
export function watchConnections(machine: Machine, onChange: () => void): { dispose: () => void } {
  const directory = getConnectionsDirectory(getStateDirectory(machine));
  const watcher = existsSync(directory)
    ? watch(directory, { persistent: false }, onChange).on('error', onChange)
    : undefined;
  return { dispose: () => watcher?.close() };
}
