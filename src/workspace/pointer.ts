import { unescape } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { truncateToLine } from '../common/text.ts';
import { DeskError } from '../protocol/errors.ts';

export interface LineRange {
  start: number;
  end: number;
}

export type Pointer = { url: string } | { path: string; lines?: LineRange };

// `:10`, `:10-20`, a compiler's `:10:5`, and a forge's `#L10-L20`.
const LINE_SUFFIX = /(?::L?|#L)(\d{1,9})(?::\d{1,9})?(?:\s?[-–]\s?L?(\d{1,9}))?$/;
// `a.js#10-20`, as Claude Code mentions a selection, and `a.js (lines 10-20)`.
const CHAT_LINE_SUFFIX = /(?<=\.\w{1,10})(?:#(\d{1,9}(?:-\d{1,9})?)| \(lines? (\d{1,9}(?:[-–]\d{1,9})?)\))$/;
const MARKDOWN_LINK = /^\[[^\n]{0,500}?\]\((.+)\)$/;

export function createLineRange(start: number, end: number): LineRange {
  if (start < 1 || end < start) {
    throw new DeskError('invalid', `${start}-${end} is not a line range. Lines count from 1, as in 10-20.`);
  }
  return { start, end };
}

/** A path as people and models write it: quoted, as a link, with backslashes, or as a `file:` URL. */
export function normalizePathInput(raw: string): string {
  const text = unquote(raw);
  if (text.includes('\0')) throw new DeskError('invalid', 'A path cannot hold a NUL character.');
  try {
    return (/^file:\/\//i.test(text) ? fileURLToPath(text) : text).replaceAll('\\', '/');
  } catch {
    throw new DeskError(
      'invalid',
      `${truncateToLine(text, 200)} is not a file on this machine. Give a plain path.`,
    );
  }
}

/** Removes quotes and chat markup. A leading `@` stays, since a real name can start with one: see `removeMention`. */
function unquote(raw: string): string {
  const text = raw
    .trim()
    .replace(/^(["'`])(.*)\1$/s, '$2')
    .replace(MARKDOWN_LINK, (_, target: string) => (URL.canParse(target) ? target : unescape(target)))
    .replace(/^<(.*)>$/, '$1')
    .replace(/^#(?:file|folder):/, '')
    .replace(/^@(["'])(.*)\1/, '$2');
  // In a mention, a backslash before a space escapes it.
  return text.startsWith('@') ? text.replaceAll('\\ ', ' ') : text;
}

/** `@src/a.js` is a chat mention of `src/a.js`, unless the project has an entry `@src`, as it may have `@types`. */
export function removeMention(path: string, hasEntry: (name: string) => boolean): string {
  const [name = ''] = path.split('/', 1);
  return path.startsWith('@') && path.length > 1 && !hasEntry(name) ? path.slice(1) : path;
}

export function parsePointer(raw: string): Pointer {
  const text = unquote(raw);
  if (/^https?:\/\//i.test(text) && URL.canParse(text) && !/[\r\n]/.test(text)) return { url: text };
  if (/^(?!file:)(?:[a-z][a-z\d+.-]+:\/\/|(?:javascript|command|data|mailto|vscode):\D)/i.test(text)) {
    throw new DeskError(
      'invalid',
      `${truncateToLine(text, 200)} is not a path or a valid http or https URL.`,
    );
  }
  const located = text.replace(CHAT_LINE_SUFFIX, ':$1$2');
  const suffix = LINE_SUFFIX.exec(located);
  if (!suffix) return { path: normalizePathInput(text) };
  const start = Number(suffix[1]);
  return {
    path: normalizePathInput(located.slice(0, suffix.index)),
    lines: createLineRange(start, Number(suffix[2] ?? start)),
  };
}
