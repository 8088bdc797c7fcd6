import { DeskError } from '../protocol/errors.ts';
import type { InstalledAgent } from './detection.ts';
import { type Command, type Machine, toSpawnCommand } from './machine.ts';

/** Something to try first, once an agent has reached the desk. */
export const FIRST_PROMPT =
  'Use the handoffs tools to hand a review of my latest commit to the reviewer lane.';

/** These end up on a command line, which on Windows a batch file reads, and a desk's content is not trusted. */
function validateArgument(argument: string): string {
  if (/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]*$/u.test(argument)) return argument;
  throw new DeskError(
    'invalid',
    `${JSON.stringify(argument)} is not a lane or an id, so no agent was started.`,
  );
}

/** The agent's transcript keeps only a prompt's text, so one template both writes it and reads it back. */
const PROMPT_TEMPLATES = {
  take: 'Call the handoffs MCP tool handoff_take with id {id} and lane {lane}, then do what its reply says.',
  join: 'Call the handoffs MCP tool join with lane {lane}, then do what its reply says.',
  news: 'Call the handoffs MCP tool wait with lane {lane} and seconds 0, then act on the news.',
};

function fillTemplate(template: string, lane: string, id = ''): string {
  return template.replace(/\{(\w+)\}/g, (_, name) => validateArgument(name === 'id' ? id : lane));
}

/** One line that holds only the lane and the id: the brief itself comes from the desk. */
export function formatLaunchPrompt(lane: string, id?: string): string {
  return fillTemplate(PROMPT_TEMPLATES[id === undefined ? 'join' : 'take'], lane, id);
}

/** For a conversation that nothing can wake. */
export const formatNewsPrompt = (lane: string): string => fillTemplate(PROMPT_TEMPLATES.news, lane);

/** The arguments of the prompt that `text` starts with. Undefined for text that the person wrote. */
export function parseLaunchPrompt(text: string): Partial<Record<'lane' | 'id', string>> | undefined {
  return Object.values(PROMPT_TEMPLATES)
    .map((template) => new RegExp(`^${template.replace(/\{(\w+)\}/g, '(?<$1>\\S+)')}`).exec(text)?.groups)
    .find(Boolean);
}

// The lane is named in the prompt and never in the environment: Codex's shared background server would pass
// a variable on to every later conversation.
function createAgentCommand(machine: Machine, { agent, program }: InstalledAgent, args: string[]): Command {
  if (program === undefined) {
    throw new DeskError('not_found', `${agent.title} has no program here. Put ${agent.programs[0]} on PATH.`);
  }
  return toSpawnCommand(machine, program, args);
}

/** Variables for an agent's process. npm's batch files run a bare `node`, which cmd would take from the worktree. */
export function getAgentVariables({ platform }: Machine): Record<string, string> {
  return platform === 'win32' ? { NoDefaultCurrentDirectoryInExePath: '1' } : {};
}

/** A fresh conversation: on one handoff, or with no `id` on whatever the lane's `join` says. */
export function createLaunchCommand(
  machine: Machine,
  installed: InstalledAgent,
  lane: string,
  id?: string,
): Command {
  return createAgentCommand(machine, installed, installed.agent.startArgs(formatLaunchPrompt(lane, id)));
}

/** Reopens one of the agent's own conversations. Its start hook then gives it its lane's `join` text. */
export function createResumeCommand(
  machine: Machine,
  installed: InstalledAgent,
  conversation: string,
): Command {
  return createAgentCommand(machine, installed, installed.agent.resumeArgs(validateArgument(conversation)));
}
