import { isDeepStrictEqual } from 'node:util';
import { parse, stringify, TomlError } from 'smol-toml';
import { DeskError } from '../../protocol/errors.ts';
import { getValueAt } from '../untyped-json.ts';
import {
  appendBlock,
  detectLineEnding,
  createNameTakenError,
  removeBlock,
  isDeskCommand,
  spliceText,
} from './text.ts';

// smol-toml's writer drops comments, so the table is edited as lines, and the parser checks the result.

type Table = Record<string, unknown>;

const isTable = (value: unknown): value is Table => typeof value === 'object' && value !== null;

function parseToml(text: string): Table {
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new DeskError('invalid', `line ${error.line} is not valid TOML. Mend it`);
  }
}

export function findTomlServer(text: string, path: string[]): unknown {
  return getValueAt(parseToml(text), ...path);
}

/** The document without the table at `path`, and without parents that this leaves empty. */
function omitTable(table: Table, [key = '', ...rest]: string[]): Table {
  const { [key]: child, ...others } = table;
  const remaining = rest.length > 0 && isTable(child) ? omitTable(child, rest) : {};
  return Object.keys(remaining).length > 0 ? { ...others, [key]: remaining } : others;
}

/** The table's header and lines, or a subtable's, up to the comments and blank lines that lead into the next. */
function findTable(text: string, path: string[]): { from: number; to: number } | undefined {
  const name = path.map((key) => `["']?${key}["']?`).join('\\s*\\.\\s*');
  const header = new RegExp(`^[ \\t]*\\[\\s*${name}\\s*[.\\]].*`, 'm').exec(text);
  if (!header) return undefined;
  const start = header.index + header[0].length;
  const [body = ''] = text.slice(start).split(/^[ \t]*\[/m, 1);
  const lastValue = [...body.matchAll(/^[ \t]*[^\s#].*/gm)].at(-1);
  return { from: header.index, to: start + (lastValue ? lastValue.index + lastValue[0].length : 0) };
}

function verifyEdit(before: string, after: string, path: string[], server: unknown): string {
  try {
    const isSame = (a: unknown, b: unknown): boolean =>
      isDeepStrictEqual(structuredClone(a), structuredClone(b));
    const restIsSame = isSame(omitTable(parseToml(before), path), omitTable(parseToml(after), path));
    if (restIsSame && isSame(findTomlServer(after, path), server)) return after;
  } catch {
    // The edit broke the file, which the error below reports.
  }
  throw new DeskError('invalid', `${path[0]} is written inline. Give each server a [${path[0]}.NAME] table`);
}

function removeTables(text: string, path: string[]): string {
  const range = findTable(text, path);
  return range ? removeTables(removeBlock(text, range.from, range.to), path) : text;
}

export function addTomlTable(text: string, path: string[], value: Table): string {
  const existing = findTomlServer(text, path);
  if (existing !== undefined && !isDeskCommand(existing)) throw createNameTakenError(path);
  const current = isTable(existing) ? existing : {};
  if (Object.entries(value).every(([key, expected]) => isDeepStrictEqual(current[key], expected)))
    return text;

  const server = { ...current, ...value };
  const block = stringify(path.reduceRight<Table>((inner, key) => ({ [key]: inner }), server)).trim();
  const range = findTable(text, path);
  const edited = range
    ? spliceText(text, range.from, text.length, block.replaceAll('\n', detectLineEnding(text))) +
      removeTables(text.slice(range.to), path)
    : appendBlock(text, block);
  return verifyEdit(text, edited, path, server);
}

export function removeTomlTable(text: string, path: string[]): string {
  const existing = findTomlServer(text, path);
  if (existing === undefined || !isDeskCommand(existing)) return text;
  return verifyEdit(text, removeTables(text, path), path, undefined);
}
