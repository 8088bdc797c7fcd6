import { printParseErrorCode, type ParseError } from 'jsonc-parser';
import { countNewlines } from './text.ts';

/** The line and reason of the first syntax error in `text`, such as line 3 and `comma expected`. */
export function findJsonSyntaxError(
  text: string,
  [first]: ParseError[],
): { line: number; reason: string } | undefined {
  if (!first) return undefined;
  const reason = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  return { line: countNewlines(text, 0, first.offset) + 1, reason };
}
