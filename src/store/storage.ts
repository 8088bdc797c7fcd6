import { DeskError } from '../protocol/errors.ts';

export type SqlValue = string | number | null;

/** One statement as it was run. Replaying it needs no domain code. */
export type Write = [sql: string, ...params: SqlValue[]];

/** The transactions that shared one sync. `seq` counts from 1 with no gaps. */
export interface JournalRecord {
  seq: number;
  transactions: Write[][];
}

export interface Checkpoint {
  /** The last journal record that the image holds. */
  seq: number;
  image: Uint8Array;
}

/** The highest id that each table has issued. */
export type IdCounters = Record<string, number>;

export interface Recovery {
  checkpoint: Checkpoint | undefined;
  /** The records after the checkpoint, in order, except unrecoverable ones. */
  records: Iterable<JournalRecord>;
  lastSeq: number;
  journalBytes: number;
  /** One sentence for each thing that was found damaged. */
  damage: string[];
  /** From a storage that can lose records: no id is more than `margin` above `counters` or the recovered rows. */
  issuedIds?: { counters: IdCounters; margin: number };
}

export interface Blobs {
  /** Stores the bytes durably and gives their SHA-256 in hex. */
  put(bytes: Uint8Array): Promise<string>;
  get(hash: string): Promise<Buffer>;
  has(hash: string): Promise<boolean>;
}

/** A desk's durable storage. Every method throws `moved` once another host owns the desk. */
export interface Storage {
  readonly blobs: Blobs;
  /** Takes ownership if the desk exists, then reads it. */
  recover(): Promise<Recovery>;
  /** Appends, syncs and confirms ownership, in that order. Returns the bytes written. */
  append(record: JournalRecord, readIdCounters?: () => IdCounters): Promise<number>;
  /** Must be called before the record after `checkpoint.seq` is appended. */
  checkpoint(checkpoint: Checkpoint): Promise<void>;
  /** Confirms that what this host holds in memory is still the desk. */
  confirm(): Promise<void>;
  /** Rewrites the storage from memory, after a `StorageDeletedError`. */
  restore(checkpoint: Checkpoint): Promise<void>;
  close(): Promise<void>;
}

/** Everything stored was deleted under a running host, which now holds the only copy. */
export class StorageDeletedError extends Error {}

/** Hashes come from the database, which may have been cloned from anywhere. */
export function validateHash(hash: string): string {
  if (/^[0-9a-f]{64}$/.test(hash)) return hash;
  throw new DeskError('invalid', 'That is not the hash of a stored file.');
}
