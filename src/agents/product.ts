import type { HookPhase } from '../protocol/hook-phases.ts';
import { MCP_SERVER_NAME } from '../protocol/lanes.ts';
import type { HookPayload } from './hooks/payload.ts';
import type { Command, Machine } from './machine.ts';
import type { Switch, SwitchContext } from './switch.ts';

export type Scope = 'user' | 'project';

export interface HookGroup {
  matcher?: string;
  hooks: object[];
}

/** One thing that Connect puts into a JSON file. */
export type JsonEntry =
  /** The desk's server. Keys that the user added to it are kept. */
  | { kind: 'server'; path: string[]; value: Record<string, unknown> }
  /** The desk's members of a list that others share. */
  | { kind: 'items'; path: string[]; value: unknown[] }
  /** The desk's hooks in a list of hook groups. */
  | { kind: 'hooks'; path: string[]; value: HookGroup }
  /** A value that the file needs, set only where it has none. */
  | { kind: 'default'; path: string[]; value: unknown };

export type ConfigFile = { path: string } & (
  | { format: 'json'; entries: JsonEntry[] }
  | { format: 'toml'; table: string[]; value: Record<string, unknown> }
  | { format: 'markdown'; section: string }
);

/** What a product needs to say which files connect it. */
export interface Setup {
  machine: Machine;
  scope: Scope;
  /** The home directory in user scope, the worktree's root in project scope. */
  base: string;
  join: (...parts: string[]) => string;
  server: Command;
  preApprove: boolean;
  /** The shell line that reports `event` to the desk. */
  hook: (event: string, platform?: NodeJS.Platform) => string;
}

/** How long an idle agent can still be woken. */
export const WAKE_TIMEOUT_SECONDS = 7 * 24 * 60 * 60;

export interface Hooks {
  /** Its hook events, by the names that its config uses. */
  events: Record<string, HookPhase>;
  /** For a call that does not mean what its event usually does. */
  shouldIgnore?: (event: string, payload: HookPayload, env: Machine['env']) => boolean;
  /** What the names of the desk's tools contain. By default, the server's name. */
  toolNameFragment?: string;
  /** Where it started the bridge, if that need not be the hook's `cwd`. */
  getStartDirectory?: (payload: HookPayload, env: Machine['env']) => string | undefined;
  /** What a hook prints to add `text` to the context or, at a stop, to make the agent go on. */
  output: (phase: HookPhase, text: string, event: string, payload: HookPayload) => object;
  /** The size of the context, if this entry of its transcript states it. */
  getTokenCount?: (entry: unknown) => number | undefined;
  waking?: {
    /** Not for a run that ends with its turn. */
    isPossible: (payload: HookPayload, env: Machine['env']) => boolean;
    /** Its program's arguments that send a conversation a message. Without them, the `idle` hook exits with 2. */
    args?: (conversation: string, message: string) => string[];
  };
}

/** Everything that is particular to one agent product. Hooks load this, so it imports nothing heavy. */
export interface Product<Id extends string = string> {
  /** As typed after `connect`, the product's default lane, and a part of its MCP client's name. */
  id: Id;
  title: string;
  /** Names of its command-line program. */
  programs: string[];
  /** Its editor extension, and the directory in it under which a copy of the program is found. */
  extension?: { id: string; programDirectory: string };
  /** A directory in the home directory that shows it is installed, for a product that is an editor itself. */
  homeDirectory?: string;
  files: (setup: Setup) => ConfigFile[];
  /** Its settings, in any scope, that now disable the desk's server, tools or hooks. */
  findSwitches?: (setup: Setup & SwitchContext) => Switch[];
  /** What the person must still do after Connect, beside restarting it. */
  afterConnect?: string;
  /** How the commands that it runs can be told from the person's. */
  shell: {
    /** Environment variables that it sets for them. Any one is enough. */
    markers: string[];
    /** For an environment that has a marker although the agent did not create it. */
    isPersons?: (env: Machine['env']) => boolean;
    /** The variable that holds the conversation's id, as its hooks report it. */
    conversationVariable?: string;
  };
  startArgs: (prompt: string) => string[];
  resumeArgs: (conversation: string) => string[];
  hooks: Hooks;
}

/** Claude Code's hook output format, which most other products also read. */
export function createStandardHookOutput(phase: HookPhase, text: string, event: string): object {
  return phase === 'stop'
    ? { decision: 'block', reason: text }
    : { hookSpecificOutput: { hookEventName: event, additionalContext: text } };
}

/** An end hook gets about a second by default, too little on a busy machine. Codex allows at most three. */
export const getEndHookTimeout = (event: string) => (event === 'SessionEnd' ? { timeout: 3 } : {});

/** One list entry per hook event, under `hooks`. */
export function createHookEntries(
  events: Hooks['events'],
  getItems: (event: string) => unknown[],
): JsonEntry[] {
  return Object.keys(events).map((event) => ({
    kind: 'items',
    path: ['hooks', event],
    value: getItems(event),
  }));
}

/** Like `createHookEntries`, for a product that lists hooks in groups. */
export function createGroupEntries(
  events: Hooks['events'],
  getGroup: (event: string) => HookGroup,
): JsonEntry[] {
  return Object.keys(events).map((event) => ({
    kind: 'hooks',
    path: ['hooks', event],
    value: getGroup(event),
  }));
}

export function createServerEntry(value: Record<string, unknown>): JsonEntry {
  return { kind: 'server', path: ['mcpServers', MCP_SERVER_NAME], value };
}
