import { z } from 'zod';
import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { isWorkingLane, normalizeLaneName } from '../../protocol/lanes.ts';
import { shortText } from '../kernel/fields.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import { MAX_INPUT_LENGTH } from './definition.ts';
import type { Definition } from './definition.ts';
import { fillPlaceholders } from './placeholders.ts';

function coerceInputValues(input: unknown): unknown {
  if (typeof input === 'string') {
    try {
      // Some clients send an object as its JSON text.
      return coerceInputValues(Object(JSON.parse(input)));
    } catch {
      return input;
    }
  }
  if (!(input instanceof Object) || Array.isArray(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
}

export const inputValuesSchema = z.preprocess(
  coerceInputValues,
  z.object({}, 'must be an object of names and texts.').catchall(shortText(MAX_INPUT_LENGTH)),
);

/** Every input of a definition, with defaults for those left out. */
export function resolveInputs(
  definition: Definition,
  input: Record<string, string> = {},
): Record<string, string> {
  const declared = Object.entries(definition.inputs ?? {});
  const names = declared.map(([name]) => name);
  const values = new Map(Object.entries(input));
  const unknown = [...values.keys()].find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw new DeskError(
      'invalid',
      `${definition.name} has no input "${truncateToLine(unknown, 40)}".${formatSuggestion(unknown, names)} Its inputs: ${names.join(', ') || 'none'}.`,
    );
  }
  const inputs = Object.fromEntries(
    declared.map(([name, { description, default: fallback }]) => {
      const value = values.get(name) || fallback;
      if (value !== undefined) return [name, value];
      const hint = description ? ` (${truncateToLine(description, 100)})` : '';
      throw new DeskError('invalid', `${definition.name} needs the input ${name}${hint}.`);
    }),
  );
  for (const node of definition.nodes) {
    const lane = node.type === 'task' ? fillPlaceholders(node.to, { inputs, event: null }) : undefined;
    if (lane !== undefined && !isWorkingLane(normalizeLaneName(lane)))
      throw new DeskError(
        'invalid',
        `Node "${node.id}" would go to "${truncateToLine(lane, 40)}", which cannot be a lane.`,
      );
  }
  return inputs;
}
