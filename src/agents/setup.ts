import { DeskError } from '../protocol/errors.ts';
import { formatHookCommand, createServerCommand } from './launcher-script.ts';
import type { LauncherSource } from './launcher.ts';
import { type Machine, getPathModule } from './machine.ts';
import type { ConfigFile, Product, Scope, Setup } from './product.ts';

/** Where agents are being connected, and by which copy of Handoff Desk. */
export interface ConnectTarget extends LauncherSource {
  machine: Machine;
  /** The root of the open worktree, if there is one. */
  root?: string | undefined;
}

const INSTRUCTIONS = `## Handoffs

Agents in this repository pass work to one another with the \`handoffs\` MCP tools, and a person reviews each brief.

- To hand off work, call \`handoff_send\` with an objective, the output wanted, sources and boundaries. Link files, never paste them.
- To pick up work, call \`handoff_take\`, and finish with \`handoff_return\`.
- After losing your context, call \`join\`.`;

export function getScopeDirectory(
  { machine, root }: Pick<ConnectTarget, 'machine' | 'root'>,
  scope: Scope,
): string {
  if (scope === 'user') return machine.home;
  if (root === undefined) throw new DeskError('invalid', 'Project scope needs a repository. Open one first.');
  return root;
}

export const listScopes = (target: ConnectTarget): Scope[] =>
  target.root === undefined || target.root === target.machine.home ? ['user'] : ['user', 'project'];

export function createSetup(
  target: Pick<ConnectTarget, 'machine' | 'root'>,
  agent: Product,
  scope: Scope,
  preApprove: boolean,
): Setup {
  const { machine } = target;
  return {
    machine,
    scope,
    preApprove,
    base: getScopeDirectory(target, scope),
    join: (...parts) => getPathModule(machine).join(...parts),
    server: createServerCommand(machine, scope),
    hook: (event, platform = machine.platform) => formatHookCommand(platform, `${agent.id} ${event}`),
  };
}

export function listConfigFiles(
  target: Pick<ConnectTarget, 'machine' | 'root'>,
  agent: Product,
  scope: Scope,
  preApprove: boolean,
): ConfigFile[] {
  return agent.files(createSetup(target, agent, scope, preApprove));
}

export function createInstructionsFile(target: ConnectTarget): ConfigFile {
  const path = getPathModule(target.machine).join(getScopeDirectory(target, 'project'), 'AGENTS.md');
  return { path, format: 'markdown', section: INSTRUCTIONS };
}
