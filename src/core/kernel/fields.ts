import { z } from 'zod';
import { truncateToLine } from '../../common/text.ts';
import { isId, parseId, type Id } from '../../protocol/ids.ts';
import { checkJsonLimits } from '../../protocol/json-limits.ts';
import { normalizeLaneName } from '../../protocol/lanes.ts';
import { formatSuggestion } from './suggestions.ts';

// Argument types that read input as models and people type it.

const MAX_LIST_LENGTH = 200;

function isAbsent(value: unknown): boolean {
  return value === null || value === undefined || (typeof value === 'string' && value.trim() === '');
}

/** An object of named arguments. A null or empty one is absent; an unknown one is refused by name. */
export function args<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = Object.keys(shape);
  const object = z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return `must be an object with ${names.join(', ')}.`;
      const unknown = issue.keys.slice(0, 3).map((key) => {
        return `Unknown argument "${truncateToLine(key, 40)}".${formatSuggestion(key, names)}`;
      });
      return `${unknown.join(' ')} Known: ${names.join(', ') || 'none'}.`;
    },
  });
  return z.preprocess((value) => {
    if (!(value instanceof Object) || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).filter(([, argument]) => !isAbsent(argument)));
  }, object);
}

function coerceToText(value: unknown): unknown {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value === 'string') return value.toWellFormed();
  const isLines = Array.isArray(value) && value.every((line) => typeof line === 'string');
  return isLines ? value.join('\n').toWellFormed() || undefined : value;
}

/** Text that is stored unchanged. */
export const text = z.preprocess(coerceToText, z.string());

/** A name, a key or a path. */
export function shortText(limit = 1000) {
  return z.preprocess(coerceToText, z.string().trim().max(limit));
}

export function integer(min: number, max: number) {
  return z.preprocess(
    (value) => (typeof value === 'string' ? Number(value) : value),
    z.int().min(min).max(max),
  );
}

export const flag = z.preprocess((value) => {
  const word = typeof value === 'string' ? value.trim().toLowerCase() : value;
  return word === 'true' || word === 'false' ? word === 'true' : word;
}, z.boolean());

/** `Dead end` is `dead_end`, and `Won't fix` is `wont_fix`. */
export function normalizeWord(input: string): string {
  return input
    .trim()
    .toLowerCase()
    .replace(/['’]/g, '')
    .replace(/[\s-]+/g, '_');
}

export function oneOf<const Value extends string>(
  values: readonly Value[],
  aliases: Record<string, Value> = {},
) {
  return z.preprocess((value) => {
    if (typeof value !== 'string') return value;
    const word = normalizeWord(value);
    return Object.hasOwn(aliases, word) ? aliases[word] : word;
  }, z.enum(values));
}

function coerceToList(value: unknown): unknown {
  if (typeof value === 'string' && /^\s*\[\s*["{\]]/.test(value)) {
    try {
      // Some clients send a list as its JSON text.
      checkJsonLimits(value);
      return coerceToList(JSON.parse(value));
    } catch {
      return [value];
    }
  }
  if (value === undefined) return value;
  return Array.isArray(value) ? value.filter((item) => !isAbsent(item)) : [value];
}

export function listOf<Item extends z.ZodType>(item: Item, limit = MAX_LIST_LENGTH) {
  // Truncate first, so that a huge list is rejected without validating every item.
  return z.preprocess((value) => {
    const list = coerceToList(value);
    return Array.isArray(list) ? list.slice(0, limit + 1) : list;
  }, z.array(item).max(limit));
}

/** A list of names or ids, in which a comma can only be a separator and a repeat means nothing. */
export function setOf<Item extends z.ZodType<string>>(item: Item, limit = MAX_LIST_LENGTH) {
  const splitOnCommas = (value: unknown) => {
    const list = coerceToList(value);
    return Array.isArray(list)
      ? list.flatMap((entry) =>
          typeof entry === 'string' ? entry.split(',', 2 * MAX_LIST_LENGTH + 1) : [entry],
        )
      : list;
  };
  return z.preprocess(splitOnCommas, listOf(item, limit)).overwrite((items) => [...new Set(items)]);
}

const LANE_NAME_ERROR = 'must be a lane name with letters or digits, such as coder.';

export const laneName = z.preprocess(
  (value) =>
    typeof value === 'string' || typeof value === 'number' ? normalizeLaneName(String(value)) : value,
  z.string().min(1, LANE_NAME_ERROR),
);

/** As typed, for `resolveReceivers`: its spaces may separate lanes. */
export const receiverName = z.preprocess(
  coerceToText,
  z.string().refine((input) => normalizeLaneName(input) !== '', LANE_NAME_ERROR),
);

/** With exactly one prefix, a bare number is accepted too. */
export function id<Prefix extends string>(...prefixes: Prefix[]) {
  const example = (prefixes.length > 0 ? prefixes : ['H']).map((prefix) => `${prefix}-12`).join(' or ');
  return z.preprocess(
    (value) => {
      if (typeof value !== 'string' && typeof value !== 'number') return value;
      const input = String(value);
      return (
        parseId(input) ??
        (prefixes.length === 1 ? parseId(`${prefixes[0]}-${input.trim()}`) : undefined) ??
        input
      );
    },
    z
      .string()
      .refine(
        (value): value is Id<Prefix> =>
          parseId(value) === value &&
          (prefixes.length === 0 || prefixes.some((prefix) => isId(prefix, value))),
        {
          error: (issue) =>
            `must be an id such as ${example}, not "${truncateToLine(String(issue.input), 40)}".`,
        },
      ),
  );
}

/** An id, or failing that a lane's name. */
export const idOrLane = z.preprocess(
  (value) => {
    const input = coerceToText(value);
    return typeof input === 'string' ? (parseId(input) ?? normalizeLaneName(input)) : input;
  },
  z.string().min(1, 'must be an id such as H-12, or a lane.'),
);

/** Every decision takes this. */
export const revisionSeen = integer(1, 1e9)
  .describe('The revision that you saw. The decision is refused if there is another.')
  .optional();

/** Every tool takes this, because subagents share their parent's connection. */
export const actingLane = { lane: laneName.optional() };
