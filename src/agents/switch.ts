// What a product uses to describe the settings in which its user can turn the desk off.

import { MCP_SERVER_NAME } from '../protocol/lanes.ts';
import { getArrayAt } from './untyped-json.ts';

/** One key's value in one of an agent's settings files. */
export interface Setting {
  path: string;
  key: string;
  value: unknown;
}

/** A setting of the agent's that disables part of the desk. */
export interface Switch {
  /** `tools` is some of the server's tools. `approval` is consent that the agent asks for by itself. */
  disables: 'server' | 'tools' | 'hooks' | 'approval';
  message: string;
}

export interface SwitchContext {
  /** The open worktree, then its repository's main worktree. Empty outside a repository. */
  roots: string[];
  /** The values of the nested `key` in those files of `paths` that set it, in the same order. */
  readSettings: (paths: string[], ...key: string[]) => Setting[];
}

const EFFECTS = {
  server: `turns the ${MCP_SERVER_NAME} server off`,
  tools: `hides some of the ${MCP_SERVER_NAME} tools`,
  hooks: "turns the desk's hooks off",
};

/** A switch for each of `settings` whose value satisfies `isOff`. */
export function selectSwitches(
  disables: keyof typeof EFFECTS,
  settings: Setting[],
  isOff: (value: unknown) => boolean,
  remedy: string,
): Switch[] {
  return settings
    .filter(({ value }) => isOff(value))
    .map(({ path, key }) => ({ disables, message: `${key} in ${path} ${EFFECTS[disables]}. ${remedy}` }));
}

/** For a boolean that later files override: a switch if the last of `settings` is `offValue`. */
export function selectFlag(disables: 'server' | 'hooks', settings: Setting[], offValue: boolean): Switch[] {
  return selectSwitches(
    disables,
    settings.slice(-1),
    (value) => value === offValue,
    `Set it to ${!offValue}.`,
  );
}

export function selectDenylists(settings: Setting[]): Switch[] {
  const isListed = (value: unknown) => getArrayAt(value).includes(MCP_SERVER_NAME);
  return selectSwitches('server', settings, isListed, `Remove "${MCP_SERVER_NAME}" from it.`);
}

export function selectToolFilters(allowlists: Setting[], denylists: Setting[]): Switch[] {
  return [
    ...selectSwitches('tools', allowlists, Array.isArray, 'Remove it.'),
    ...selectSwitches('tools', denylists, (value) => getArrayAt(value).length > 0, 'Remove it.'),
  ];
}
