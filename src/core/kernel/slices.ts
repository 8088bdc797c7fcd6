import { findCharacterStart, countLines, countNewlines, formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { parseId, type Id } from '../../protocol/ids.ts';
import { createLineRange } from '../../workspace/pointer.ts';
import type { LineRange } from '../../workspace/pointer.ts';
import type { GetRequest } from './operation.ts';
import { createCursorError } from './pagination.ts';

/** Leaves room in a reply for a heading, the news line and a cursor. */
const SLICE_BYTES = 8400;
const SLICE_CURSOR = /^([A-Z]-\d+)@(\d+)-(\d+)$/;

/** Where to cut so that at most `bytes` of UTF-8 follow `start`: after a whole line where that wastes little. */
export function findCutOffset(text: string, start: number, end: number, bytes: number): number {
  const candidate = text.slice(start, Math.min(end, findCharacterStart(text, start + bytes)));
  const { read } = new TextEncoder().encodeInto(candidate, new Uint8Array(bytes));
  if (start + read >= end) return end;
  const lineEnd = candidate.lastIndexOf('\n', read - 1) + 1;
  return start + (lineEnd > read / 2 ? lineEnd : read);
}

export function parseLines(input: string): LineRange {
  const match = /^L?(\d{1,9})(\s*(?:[-–:,\n]|\.\.|to)\s*L?(\d{1,9})?)?$/i.exec(input.trim());
  if (!match) throw new DeskError('invalid', 'lines must look like 10, 10-20 or 10- (to the end).');
  const start = Number(match[1]);
  return createLineRange(start, match[2] ? Number(match[3] ?? Infinity) : start);
}

function skipLines(text: string, from: number, count: number): number {
  let offset = from;
  for (let line = 0; line < count && offset < text.length; line++) {
    offset = text.indexOf('\n', offset) + 1 || text.length;
  }
  return offset;
}

/** The item that a cursor continues, which may be one that was reached by key. */
export function parseCursorId(cursor: string | undefined): Id | undefined {
  return parseId(SLICE_CURSOR.exec(cursor ?? '')?.[1] ?? '');
}

export interface Slice {
  content: string;
  /** Such as `lines 10-20 of 300`. */
  span: string;
  cursor?: string;
}

/** As much of the requested lines as one reply holds, exactly as they are stored. */
export function sliceText(text: string, request: GetRequest, defaultLines?: LineRange): Slice {
  const lineCount = countLines(text);
  const [start, end] = request.cursor
    ? parseCursorRange(request.cursor, text)
    : selectLineRange(text, lineCount, request.lines ? parseLines(request.lines) : defaultLines);
  const cutOffset = request.isWhole ? end : findCutOffset(text, start, end, SLICE_BYTES);
  const firstLine = countNewlines(text, 0, start) + 1;
  const lastLine = firstLine + countNewlines(text, start, Math.max(start, cutOffset - 1));
  return {
    content: text.slice(start, cutOffset),
    span: lineCount === 0 ? 'empty' : `lines ${firstLine}-${lastLine} of ${lineCount}`,
    cursor: cutOffset < end ? `${request.id}@${cutOffset}-${end}` : undefined,
  };
}

function parseCursorRange(cursor: string, text: string): [number, number] {
  const match = SLICE_CURSOR.exec(cursor);
  const [start, end] = [Number(match?.[2]), Number(match?.[3])];
  if (!(start < end && end <= text.length)) throw createCursorError();
  return [start, end];
}

function selectLineRange(text: string, lineCount: number, lines: LineRange | undefined): [number, number] {
  if (!lines) return [0, text.length];
  if (lines.start > Math.max(lineCount, 1)) {
    throw new DeskError(
      'invalid',
      `It has ${formatCount(lineCount, 'line')}, so it has no line ${lines.start}.`,
    );
  }
  const start = skipLines(text, 0, lines.start - 1);
  return [start, skipLines(text, start, lines.end - lines.start + 1)];
}
