import { z } from 'zod';
import { DeskError } from '../../protocol/errors.ts';
import type { Operation } from './operation.ts';

// A client that misses the end of a long argument passes the model's markup for the later arguments as part of it.

/** `<parameter name="after">` with any prefix, `<parameter=after>` and `<arg_key>after`. */
const PARAMETER_TAG = /<[^\s<>/]{0,20}parameter(?:\s{1,9}name\s?=\s?|=)["']?(\w+)|<arg_key>\s?(\w+)/g;
/** `</boundaries><after>`: an end tag, then a start tag. */
const ADJACENT_TAGS = /<\/([^\s<>]{1,40})>\s{0,40}<(\w+)>/g;
const CODE_SPAN = /```.*?```|`[^`\n]*`/gs;

/** The names of the arguments that markup starts inside `text`, the value of the argument `owner`. */
function findMarkedNames(text: string, owner: string): string[] {
  if (!text.includes('<')) return [];
  const prose = text.replace(CODE_SPAN, '');
  const tagged = Array.from(prose.matchAll(PARAMETER_TAG), ([, name, key]) => name ?? key ?? '');
  // `<summary>` and `<output>` are HTML too, so such tags count only after a stray end tag of the owner.
  const pairs = [...prose.matchAll(ADJACENT_TAGS)];
  const hasOwnStartTag = prose.includes(`<${owner}>`);
  const firstIndex = pairs.findIndex(
    ([, end = '']) => (end === owner && !hasOwnStartTag) || end.endsWith('parameter'),
  );
  return [...tagged, ...(firstIndex < 0 ? [] : pairs.slice(firstIndex).map(([, , name = '']) => name))];
}

function isUnset(value: unknown): boolean {
  return value instanceof Object ? Object.keys(value).length === 0 : !value;
}

function listArgumentNames({ input }: Pick<Operation, 'input'>): Set<string> {
  const names = new Set<string>();
  z.toJSONSchema(input, {
    override: ({ jsonSchema }) => Object.keys(jsonSchema.properties ?? {}).forEach((name) => names.add(name)),
  });
  return names;
}

/** Rejects a call from which an argument is missing because it is embedded in another's text as markup. */
export function rejectEmbeddedArguments(
  operation: Pick<Operation, 'name' | 'input'>,
  toolInput: unknown,
): void {
  const visit = (value: unknown, owner: string, siblings: object): void => {
    if (Array.isArray(value)) for (const item of value) visit(item, owner, siblings);
    else if (value instanceof Object)
      for (const [name, item] of Object.entries(value)) visit(item, name, value);
    if (typeof value !== 'string') return;
    const missing = findMarkedNames(value, owner).filter((name) => isUnset(Reflect.get(siblings, name)));
    if (missing.length === 0) return;
    const embeddedNames = [...new Set(missing).intersection(listArgumentNames(operation))].join(', ');
    if (!embeddedNames) return;
    throw new DeskError(
      'invalid',
      `${operation.name}: the text of ${owner} contains tool-call markup that swallowed these arguments: ${embeddedNames}. Nothing was changed; call it again with each as an argument of its own. To quote such markup, put it in backticks.`,
    );
  };
  visit(toolInput, 'the input', {});
}
