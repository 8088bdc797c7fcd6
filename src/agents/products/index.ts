import { DeskError } from '../../protocol/errors.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { copilot } from './copilot.ts';
import { cursor } from './cursor.ts';
import { gemini } from './gemini.ts';

export const AGENTS = [claude, codex, copilot, gemini, cursor];

export type Agent = (typeof AGENTS)[number];
export type AgentId = Agent['id'];

/** Finds an agent by its id or its title, however it is typed. */
export function requireAgent(name: string): Agent {
  const normalizedName = name.trim().toLowerCase().replaceAll('-', ' ');
  const agent = AGENTS.find(
    ({ id, title }) => normalizedName === id || normalizedName === title.toLowerCase(),
  );
  if (agent) return agent;
  const ids = AGENTS.map(({ id }) => id).join(', ');
  throw new DeskError('invalid', `There is no agent named ${JSON.stringify(name)}. Use one of: ${ids}.`);
}
