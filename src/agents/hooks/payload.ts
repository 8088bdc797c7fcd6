import { tryParseJson } from '../untyped-json.ts';

/** What an agent writes to a hook's standard input. Each product names its fields in its own way. */
export type HookPayload = Record<string, unknown>;

function collectStrings(value: unknown): string[] {
  if (value instanceof Object) return Object.values(value).flatMap(collectStrings);
  if (typeof value !== 'string') return [];
  // Cursor passes a tool's result as JSON text.
  return /^[[{]/.test(value) ? collectStrings(tryParseJson(value)) : [value];
}

/** The opening lines of every text in a tool's result, however the agent has wrapped it. */
export function extractReplyLines(payload: HookPayload): string[] {
  return collectStrings(payload['tool_response'] ?? payload['toolResult'] ?? payload['tool_output'])
    .flatMap((text) => text.slice(0, 1000).split(/\r?\n/, 3))
    .filter(Boolean)
    .slice(0, 20);
}
