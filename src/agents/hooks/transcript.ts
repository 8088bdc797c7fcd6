import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { tryParseJson } from '../untyped-json.ts';

// A transcript can be hundreds of megabytes, and a hook runs at every step.
const TAIL_BYTES = 256 * 1024;
const HEAD_BYTES = 16 * 1024;

/** A negative `size` reads from the end. Empty for a file that cannot be read. */
function readPart(path: string | undefined, size: number): string {
  if (!path) return '';
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const buffer = Buffer.allocUnsafe(Math.abs(size));
    const position = size < 0 ? Math.max(0, fstatSync(file).size + size) : 0;
    return buffer.toString('utf8', 0, readSync(file, buffer, 0, buffer.length, position));
  } catch {
    return '';
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export const readTranscriptHead = (path: string | undefined): string => readPart(path, HEAD_BYTES);

/** The size of the context, from the latest entry that states it. */
export function readContextTokenCount(
  path: string | undefined,
  getTokenCount: (entry: unknown) => number | undefined,
): number | undefined {
  for (const line of readPart(path, -TAIL_BYTES).split('\n').reverse()) {
    const tokens = /token/i.test(line) ? getTokenCount(tryParseJson(line)) : undefined;
    if (tokens !== undefined) return tokens;
  }
  return undefined;
}
