import fs from 'node:fs';
import { join } from 'node:path';
import { parseTrustedJson } from '../../common/json.ts';
import type { JournalRecord, Recovery } from '../storage.ts';
import { readFileNoFollow, quarantineFile, ignoreUnwritableError } from './file-system.ts';
import { decodeSegment, type JournalLine } from './records.ts';
import { formatSegmentName, type ChainedSegment } from './segments.ts';

/** Every intact record after `afterSeq`, and a sentence for each damaged range. */
export function readJournal(
  directory: string,
  chain: ChainedSegment[],
  afterSeq: number,
): Omit<Recovery, 'checkpoint'> & { hasStart: boolean } {
  const intactLines: JournalLine[] = [];
  const damage: string[] = [];
  let lastSeq = afterSeq;
  const skipTo = (seq: number) => {
    if (seq > lastSeq + 1) damage.push(`Journal records ${lastSeq + 1} to ${seq - 1} are lost.`);
    lastSeq = Math.max(lastSeq, seq - 1);
  };
  // A checkpoint is written only once the segment that follows it is there.
  if (afterSeq > (chain.at(-1)?.first ?? 1) - 1)
    damage.push(`The journal after record ${afterSeq} is missing; changes in it may be lost.`);
  for (const segment of chain.filter(({ first, end }) => end > Math.max(first, afterSeq + 1))) {
    const path = join(directory, formatSegmentName(segment));
    const { lines, damaged } = decodeSegment(readFileNoFollow(path));
    if (segment.end === Infinity) ignoreUnwritableError(() => syncFile(path));
    skipTo(segment.first);
    for (const line of lines) {
      if (line.seq <= lastSeq || line.seq >= segment.end) continue;
      skipTo(line.seq);
      intactLines.push(line);
      lastSeq = line.seq;
    }
    if (segment.end < Infinity) skipTo(segment.end);
    if (damaged)
      damage.push(
        `${formatSegmentName(segment)} is damaged; changes in it may be lost. ${quarantineFile(path)}`,
      );
  }
  const journalBytes = intactLines.reduce((sum, line) => sum + line.json.length, 0);
  return {
    records: parseLazily(intactLines),
    lastSeq,
    journalBytes,
    damage,
    hasStart: intactLines[0]?.seq === afterSeq + 1,
  };
}

/** A host that was killed before its sync leaves a record that this one is about to acknowledge. */
function syncFile(path: string): void {
  const fd = fs.openSync(path, 'r+');
  try {
    fs.fdatasyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function* parseLazily(lines: JournalLine[]): Iterable<JournalRecord> {
  for (const { seq, json } of lines) yield { seq, transactions: parseTrustedJson(json.toString()) };
}
