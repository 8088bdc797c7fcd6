// The highest id of each table, stored apart from the journal so that damage to the journal cannot lower it.
// The first slot is rewritten after every append, without a sync. The second is synced whenever a counter has advanced
// by ID_MARGIN, so after a power failure no acknowledged id is further than that above it.
import fs from 'node:fs';
import { join } from 'node:path';
import { syncDirectory } from '../../common/directories.ts';
import type { IdCounters } from '../storage.ts';
import { computeChecksum, readFileNoFollow } from './file-system.ts';

const ID_FILE = 'ids';
export const ID_MARGIN = 100;
const SLOT_BYTES = 4096;

/** The highest value of each counter in the slots that pass their checksum. */
export function readIdFile(directory: string): IdCounters {
  const path = join(directory, ID_FILE);
  const text = fs.existsSync(path) ? readFileNoFollow(path).toString('latin1') : '';
  const highest: IdCounters = {};
  for (const offset of [0, SLOT_BYTES]) {
    const [, expected, json = ''] = /^(\w{8}) (.*)\n/.exec(text.slice(offset, offset + SLOT_BYTES)) ?? [];
    const counters: IdCounters = expected === computeChecksum(json) ? JSON.parse(json) : {};
    for (const [table, id] of Object.entries(counters)) highest[table] = Math.max(highest[table] ?? 0, id);
  }
  return highest;
}

export class IdFileWriter {
  readonly #fd: number;
  #synced: IdCounters = {};

  constructor(directory: string) {
    const { O_CREAT, O_NOFOLLOW, O_WRONLY } = fs.constants;
    const path = join(directory, ID_FILE);
    const isNew = !fs.existsSync(path);
    this.#fd = fs.openSync(path, O_WRONLY | O_CREAT | O_NOFOLLOW);
    if (isNew) syncDirectory(directory);
  }

  write(counters: IdCounters): void {
    const json = JSON.stringify(counters);
    const line = `${computeChecksum(json)} ${json}\n`;
    fs.writeSync(this.#fd, line, 0);
    const needsSync = Object.entries(counters).some(
      ([table, id]) => id >= (this.#synced[table] ?? -Infinity) + ID_MARGIN,
    );
    if (!needsSync) return;
    fs.writeSync(this.#fd, line, SLOT_BYTES);
    fs.fdatasyncSync(this.#fd);
    this.#synced = counters;
  }

  close(): void {
    fs.closeSync(this.#fd);
  }
}
