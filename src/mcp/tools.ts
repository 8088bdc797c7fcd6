import type { Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { parseTrustedJson } from '../common/json.ts';
import { operations } from '../core/concepts.ts';
import type { Operation } from '../core/kernel/operation.ts';

/** Bounds are checked on arrival and named in the error. In the schema they would cost every agent tokens. */
const OMITTED_SCHEMA_KEYS = [
  '$schema',
  'additionalProperties',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'maxItems',
];

function createInputSchema(operation: Operation): Tool['inputSchema'] {
  const json = JSON.stringify(z.toJSONSchema(operation.input), (key, value: unknown) => {
    const isRestOnly = value instanceof Object && 'restOnly' in value;
    return OMITTED_SCHEMA_KEYS.includes(key) || isRestOnly ? undefined : value;
  });
  return parseTrustedJson(json);
}

export function listTools(): Tool[] {
  return operations
    .filter(({ tool }) => tool)
    .map((operation) => ({
      name: operation.name,
      description: operation.description,
      inputSchema: createInputSchema(operation),
      // Codex cancels a tool that has neither of these.
      annotations:
        operation.effect === 'read'
          ? { readOnlyHint: true }
          : { destructiveHint: false, openWorldHint: false },
      // Claude Code hides a tool behind a search without this.
      _meta: { 'anthropic/alwaysLoad': true },
    }));
}
