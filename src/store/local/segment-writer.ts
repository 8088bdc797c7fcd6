import fs from 'node:fs';
import { join } from 'node:path';
import { syncDirectory } from '../../common/directories.ts';
import type { JournalRecord } from '../storage.ts';
import { encodeRecord, JOURNAL_PADDING } from './records.ts';
import { formatSegmentName, type Segment } from './segments.ts';

const INITIAL_PADDING_BYTES = 16 * 2 ** 10;
const MAX_PADDING_BYTES = 2 ** 20;
/** Padding always follows the last record, so a file without any was truncated. */
const MIN_PADDING_BYTES = 512;

/** Appends to one segment. It blocks on purpose: a trip through the thread pool costs more than the sync. */
export class SegmentWriter {
  readonly segment: Segment;
  readonly path: string;
  readonly #fd: number;
  #usedBytes = 0;
  #size = 0;

  /** The file is renamed to its final name after its padding is written. */
  constructor(directory: string, segment: Segment) {
    this.segment = segment;
    this.path = join(directory, formatSegmentName(segment));
    const temporaryPath = join(directory, `draft-${segment.owner}.log`);
    this.#fd = fs.openSync(temporaryPath, 'wx');
    try {
      this.#grow(INITIAL_PADDING_BYTES);
      publishFile(temporaryPath, this.path);
      syncDirectory(directory);
    } catch (error) {
      this.close();
      // Its name would mark the end of the previous segment, which stays in use.
      fs.rmSync(this.path, { force: true });
      throw error;
    } finally {
      fs.rmSync(temporaryPath, { force: true });
    }
  }

  append(record: JournalRecord): number {
    const bytes = encodeRecord(record);
    const end = this.#usedBytes + bytes.length;
    if (end + MIN_PADDING_BYTES > this.#size)
      this.#grow(end + Math.min(end + INITIAL_PADDING_BYTES, MAX_PADDING_BYTES));
    try {
      this.#writeSynced(bytes, this.#usedBytes);
    } catch (error) {
      // The caller is told that nothing was saved, so the record must not be recovered.
      this.#writeSynced(Buffer.alloc(bytes.length, JOURNAL_PADDING), this.#usedBytes);
      throw error;
    }
    this.#usedBytes = end;
    return bytes.length;
  }

  close(): void {
    fs.closeSync(this.#fd);
  }

  #grow(size: number): void {
    try {
      this.#writeSynced(Buffer.alloc(size - this.#size, JOURNAL_PADDING), this.#size);
    } catch (error) {
      // On a disk that is nearly full, a smaller write may still fit.
      fs.ftruncateSync(this.#fd, this.#size);
      throw error;
    }
    this.#size = size;
  }

  #writeSynced(bytes: Buffer, position: number): void {
    for (let offset = 0; offset < bytes.length;)
      offset += fs.writeSync(this.#fd, bytes, offset, bytes.length - offset, position + offset);
    fs.fdatasyncSync(this.#fd);
  }
}

/** Windows can refuse a rename while a scanner has the file open, and some file systems have no hard links. */
function publishFile(temporaryPath: string, path: string): void {
  try {
    fs.renameSync(temporaryPath, path);
  } catch {
    fs.linkSync(temporaryPath, path);
  }
}
