import type { CallerInfo } from '../protocol/caller.ts';
import type { Machine } from './machine.ts';
import { AGENTS } from './products/index.ts';

/** Set by several agents, by convention. */
const GENERIC_MARKER = 'AI_AGENT';
/** Set by Copilot chat on the terminals that it opens in the editor. */
const CHAT_MARKER = 'COPILOT_AGENT';

export type AgentShell = Pick<CallerInfo, 'product' | 'conversation' | 'defaultLane'>;

/** What `env` says about the agent whose shell this is, or undefined for the person's own. */
export function detectAgentShell(env: Machine['env']): AgentShell | undefined {
  const defaultLane = env['HANDOFF_DESK_LANE'] || undefined;
  const agent = AGENTS.find(
    ({ shell }) => shell.markers.some((name) => env[name]) && !shell.isPersons?.(env),
  );
  if (agent) {
    const { conversationVariable } = agent.shell;
    const conversation = (conversationVariable && env[conversationVariable]) || undefined;
    return { product: agent.id, conversation, defaultLane };
  }
  if (env[CHAT_MARKER]) return { product: 'copilot', defaultLane };
  return defaultLane || env[GENERIC_MARKER] ? { defaultLane } : undefined;
}

/**
 * The markers that an editor has in `env` because an agent started it. They say nothing about who uses it.
 * Copilot chat's is left out: clearing it for all terminals would clear it for the chat's own.
 */
export function listInheritedMarkers(env: Machine['env']): string[] {
  return [GENERIC_MARKER, ...AGENTS.flatMap(({ shell }) => shell.markers)].filter((name) => env[name]);
}
