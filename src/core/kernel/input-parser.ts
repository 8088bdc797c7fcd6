import type { z } from 'zod';
import { DeskError } from '../../protocol/errors.ts';
import type { Operation } from './operation.ts';
import { rejectEmbeddedArguments } from './tool-markup.ts';

const MAX_SHOWN_ISSUES = 5;
const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  array: 'a list',
  object: 'an object',
  record: 'an object',
  boolean: 'true or false',
};

function formatIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined && issue.code !== 'invalid_value') return 'is required.';
  if (issue.code === 'invalid_type') return `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}.`;
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}.`;
  if (issue.code === 'too_small') return `must be at least ${issue.minimum}.`;
  if (issue.code !== 'too_big') return undefined;
  if (issue.origin === 'array')
    return `can hold at most ${issue.maximum} items. Split it over several calls.`;
  return `can be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}.`;
}

/** One sentence for each validation issue. `rootName` is how a sentence refers to `input` itself. */
export function listSchemaProblems(schema: z.ZodType, input: unknown, rootName: string): string[] {
  const issues = schema.safeParse(input, { error: formatIssue }).error?.issues ?? [];
  // A misspelt name comes first, because it is often why another argument is missing.
  const sentences = issues
    .toSorted((a, b) => Number(b.code === 'unrecognized_keys') - Number(a.code === 'unrecognized_keys'))
    .slice(0, MAX_SHOWN_ISSUES)
    .map(({ path, message, code }) => {
      const name = path
        .map((segment) => (typeof segment === 'number' ? `[${segment}]` : `.${String(segment)}`))
        .join('')
        .slice(1);
      if (code === 'unrecognized_keys') return name ? `In ${name}: ${message}` : message;
      return `${name || rootName} ${message}`;
    });
  const omittedCount = issues.length - sentences.length;
  return omittedCount > 0 ? [...sentences, `And ${omittedCount} more.`] : sentences;
}

export function parseInput<Input>(operation: Operation<string, Input>, input: unknown): Input {
  const result = operation.input.safeParse(input ?? {});
  if (result.success) return result.data;
  const sentences = listSchemaProblems(operation.input, input ?? {}, 'The input');
  throw new DeskError(
    'invalid',
    `${operation.name}: ${sentences.join(' ')} Nothing was changed; call it again.`,
  );
}

/** What a client that has to send every argument puts in the unused ones. Null and empty text are always absent. */
const PLACEHOLDER = /^(?:0|-1|false|\{\}|\[\]|"(?:0|none|null|undefined|n\/a)")$/i;

/** Removes the value at `path` if it is a placeholder. An item of a list becomes null, which lists skip. */
function removePlaceholder(container: unknown, [key, ...rest]: PropertyKey[]): void {
  if (key === undefined || !(container instanceof Object)) return;
  const value: unknown = Reflect.get(container, key);
  if (PLACEHOLDER.test(JSON.stringify(value) ?? '')) Reflect.set(container, key, null);
  else removePlaceholder(value, rest);
}

/** For an agent's tool call, which reaches the desk through a model and its client. It may mutate `input`. */
export function parseToolInput<Input>(operation: Operation<string, Input>, input: unknown): Input {
  rejectEmbeddedArguments(operation, input);
  const result = operation.input.safeParse(input ?? {});
  if (result.success) return result.data;
  // A placeholder that its argument's type refuses can have no meaning.
  for (const { path } of result.error.issues) removePlaceholder(input, path);
  return parseInput(operation, input);
}
