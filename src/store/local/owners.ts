import fs from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { listFileNumbers, syncDirectory } from '../../common/directories.ts';
import { hasErrorCode } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import { StorageDeletedError } from '../storage.ts';
import {} from './file-system.ts';

const ownerSchema = z.object({
  /** Distinguishes this host from any other that later has its process id or its port. */
  instance: z.string(),
  /** The machine and network namespace, from which alone `port` can be reached. */
  place: z.string(),
  pid: z.number(),
  port: z.int().min(1).max(65_535),
  format: z.number(),
  released: z.boolean().optional(),
});

export type Owner = z.infer<typeof ownerSchema>;

export function createReplacedError(): DeskError {
  return new DeskError('moved', 'Another host has taken over this desk. Try again.');
}

const getOwnerFilePath = (directory: string, number: number) => join(directory, `owner-${number}`);

export function getLatestOwnerNumber(directory: string): number {
  return listFileNumbers(directory, 'owner').at(-1) ?? 0;
}

/** Undefined when the file is gone or half written. Fencing never depends on its content. */
export function readOwner(directory: string, number: number): Owner | undefined {
  try {
    return ownerSchema.parse(JSON.parse(fs.readFileSync(getOwnerFilePath(directory, number), 'utf8')));
  } catch {
    return undefined;
  }
}

/** The right to write a desk, held until a file with the next number appears. No clock is involved. */
export class OwnerClaim {
  readonly number: number;
  readonly #directory: string;
  readonly #owner: Owner;
  /** Held open, so that no later file can be given its inode. */
  readonly #fd: number;
  readonly #inode: number;

  /** Of all who try to follow the same predecessor, exactly one succeeds. */
  constructor(directory: string, predecessor: number, owner: Owner) {
    this.number = predecessor + 1;
    this.#directory = directory;
    this.#owner = owner;
    const path = getOwnerFilePath(directory, this.number);
    try {
      this.#fd = fs.openSync(path, 'wx');
    } catch (error) {
      throw hasErrorCode(error, 'EEXIST') ? createReplacedError() : error;
    }
    try {
      // The number may be free only because a much later owner pruned it.
      if (getLatestOwnerNumber(directory) !== this.number) throw createReplacedError();
      fs.writeFileSync(this.#fd, JSON.stringify(owner));
      syncDirectory(directory);
      this.#inode = fs.fstatSync(this.#fd).ino;
    } catch (error) {
      fs.closeSync(this.#fd);
      fs.rmSync(path, { force: true });
      throw error;
    }
  }

  confirm(): void {
    // In this order, because successors prune from the lowest number up.
    if (fs.existsSync(getOwnerFilePath(this.#directory, this.number + 1))) throw createReplacedError();
    const ownStat = fs.statSync(getOwnerFilePath(this.#directory, this.number), { throwIfNoEntry: false });
    if (ownStat?.ino === this.#inode) return;
    throw getLatestOwnerNumber(this.#directory) === 0 ? new StorageDeletedError() : createReplacedError();
  }

  prunePredecessors(): void {
    for (const number of listFileNumbers(this.#directory, 'owner')) {
      if (number < this.number) fs.rmSync(getOwnerFilePath(this.#directory, number), { force: true });
    }
  }

  /** Lets a host on another machine follow without being asked to take over. */
  release(): void {
    try {
      fs.writeSync(this.#fd, JSON.stringify({ ...this.#owner, released: true }), 0);
    } catch {
      // An owner that is not marked released is treated like one that crashed.
    }
    this.abandon();
  }

  abandon(): void {
    fs.closeSync(this.#fd);
  }
}
