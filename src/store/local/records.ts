import type { JournalRecord } from '../storage.ts';
import { computeChecksum } from './file-system.ts';

// A journal file holds one record per line, then padding that later records overwrite. Writing in place halves the
// cost of a sync. It also distinguishes a torn write, which leaves padding, from a truncated or zeroed file.

/** JSON holds no raw tab. */
export const JOURNAL_PADDING = '\t';
const NEWLINE = 0x0a;
const HEADER_PATTERN = /^([0-9a-f]{8}) (\d+) /;
const HEADER_SEARCH_PATTERN = /[0-9a-f]{8} \d+ \[\[\["/g;
const RECORD_END = ']]]';

/** `CHECKSUM SEQ JSON`. */
export function encodeRecord({ seq, transactions }: JournalRecord): Buffer {
  const line = Buffer.from(`00000000 ${seq} ${JSON.stringify(transactions)}\n`);
  line.write(computeChecksum(line.subarray(9, -1)));
  return line;
}

export interface JournalLine {
  seq: number;
  json: Buffer;
}

/** Every intact record, and whether anything but a torn last write is wrong. */
export function decodeSegment(bytes: Buffer): { lines: JournalLine[]; damaged: boolean } {
  const lines: JournalLine[] = [];
  let damaged = false;
  let intactEnd = 0;
  for (let start = 0, end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
    const line = decodeLine(bytes.subarray(start, end));
    if (!line) continue;
    if (start > intactEnd) {
      damaged = true;
      lines.push(...salvageRecords(bytes.subarray(intactEnd, start)));
    }
    lines.push(line);
    intactEnd = end + 1;
  }
  const rest = bytes.subarray(intactEnd);
  return { lines: [...lines, ...salvageRecords(rest)], damaged: damaged || !isPaddingOrTornWrite(rest) };
}

function decodeLine(line: Buffer): JournalLine | undefined {
  const header = HEADER_PATTERN.exec(line.toString('latin1', 0, 32));
  if (!header || header[1] !== computeChecksum(line.subarray(9))) return undefined;
  return { seq: Number(header[2]), json: line.subarray(header[0].length) };
}

/** The records that lost only the line break before or after them. */
function salvageRecords(region: Buffer): JournalLine[] {
  const starts = Array.from(region.toString('latin1').matchAll(HEADER_SEARCH_PATTERN), ({ index }) => index);
  return starts.flatMap((start, index) => {
    const candidate = region.subarray(start, starts[index + 1]);
    // Only the checksum can tell the record's end from brackets in its text.
    for (
      let end = -1, attemptCount = 0;
      (end = candidate.indexOf(RECORD_END, end + 1)) >= 0 && attemptCount < 100;
      attemptCount++
    ) {
      const line = decodeLine(candidate.subarray(0, end + RECORD_END.length));
      if (line) return [line];
    }
    return [];
  });
}

/** One flipped bit can make a tab inside a record, but not two, nor one out of a checksum's first digit. */
function isPaddingOrTornWrite(rest: Buffer): boolean {
  if (rest.toString('latin1', 0, 1) === JOURNAL_PADDING) return true;
  const paddingOffset = rest.indexOf(JOURNAL_PADDING.repeat(2));
  const written = rest.subarray(0, paddingOffset);
  return paddingOffset >= 0 && !written.includes(NEWLINE) && !written.includes(0);
}
