import { parseTrustedJson } from '../../common/json.ts';
import type { Checkpoint, JournalRecord, Recovery, Storage } from '../../store/storage.ts';
import { PostgresBlobs } from './blobs.ts';
import { CheckpointPrefetcher } from './checkpoint-prefetcher.ts';
import { createDamageError, writePostgresCheckpoint } from './checkpoints.ts';
import type { PostgresDatabase } from './database.ts';
import { createLeaseLostError, Lease, type LeaseHolder } from './lease.ts';
import { FENCE_SQL } from './schema.ts';

/** A successor replays the journal while its clients wait, so it is kept shorter than a local desk's. */
const MIN_JOURNAL_LIMIT_BYTES = 2 * 2 ** 20;
const IMAGE_BYTES_PER_JOURNAL_BYTE = 16;

/**
 * Repeating it after a lost answer finds the record there, under the same epoch. The record before it must be
 * there too: it is not if the database went back to a backup, or failed over to a replica that lagged.
 */
const APPEND_SQL = `WITH fence AS (${FENCE_SQL})
  INSERT INTO handoff_desk.journal SELECT desk, $3::bigint, epoch, $4 FROM fence
  WHERE $3=1 OR EXISTS(SELECT FROM handoff_desk.journal WHERE desk=$1 AND seq=$3-1)
  ON CONFLICT(desk, seq) DO UPDATE SET epoch=$2 WHERE journal.epoch=$2 RETURNING 1`;

/** One desk's journal, checkpoint and blobs in PostgreSQL, for the server that holds its lease. */
export class PostgresStorage implements Storage {
  readonly blobs: PostgresBlobs;
  readonly #database: PostgresDatabase;
  readonly #lease: Lease;
  readonly #prefetcher: CheckpointPrefetcher;
  #journalBytes = 0;
  #imageBytes = 0;
  #isCheckpointing = false;

  constructor(
    database: PostgresDatabase,
    desk: string,
    holder: LeaseHolder,
    prefetcher = new CheckpointPrefetcher(database),
  ) {
    this.#prefetcher = prefetcher;
    this.#database = database;
    this.#lease = new Lease(database, desk, holder);
    this.blobs = new PostgresBlobs(database, desk);
  }

  get epoch(): number {
    return this.#lease.epoch;
  }

  get needsCheckpoint(): boolean {
    if (this.#isCheckpointing) return false;
    return (
      this.#journalBytes > Math.max(MIN_JOURNAL_LIMIT_BYTES, this.#imageBytes / IMAGE_BYTES_PER_JOURNAL_BYTE)
    );
  }

  async recover(): Promise<Recovery> {
    await this.#lease.acquire();
    const checkpoint = await this.#prefetcher.getCheckpoint(this.#lease.desk);
    const after = checkpoint?.seq ?? 0;
    const rows = await this.#database.queryWithRetry<{ seq: number; transactions: Buffer }>(
      'SELECT seq::float8, transactions FROM handoff_desk.journal WHERE desk=$1 AND seq>$2 ORDER BY journal.seq',
      this.#lease.desk,
      after,
    );
    await this.confirm();
    if (rows.some(({ seq }, index) => seq !== after + index + 1)) throw createDamageError('journal');
    this.#imageBytes = checkpoint?.image.length ?? 0;
    this.#journalBytes = rows.reduce((sum, { transactions }) => sum + transactions.length, 0);
    return {
      checkpoint,
      records: rows.map(({ seq, transactions }) => ({
        seq,
        transactions: parseTrustedJson(transactions.toString()),
      })),
      lastSeq: after + rows.length,
      journalBytes: this.#journalBytes,
      damage: [],
    };
  }

  async append({ seq, transactions }: JournalRecord): Promise<number> {
    const bytes = Buffer.from(JSON.stringify(transactions));
    const stored = await this.#database.queryWithRetry(APPEND_SQL, this.#lease.desk, this.epoch, seq, bytes);
    if (stored.length === 0) throw createLeaseLostError();
    this.#journalBytes += bytes.length;
    // For the reads that waited on this append, which may have begun long after it committed.
    await this.confirm();
    return bytes.length;
  }

  async checkpoint(checkpoint: Checkpoint): Promise<void> {
    this.#journalBytes = 0;
    this.#imageBytes = checkpoint.image.length;
    this.#isCheckpointing = true;
    await writePostgresCheckpoint(this.#database, this.#lease, checkpoint).finally(
      () => (this.#isCheckpointing = false),
    );
  }

  confirm(): Promise<void> {
    return this.#lease.confirm();
  }

  /** A desk that has left the database was deleted on purpose, so this storage never asks to be restored. */
  restore(): Promise<void> {
    return Promise.reject(createLeaseLostError());
  }

  close(): Promise<void> {
    // A lease that cannot be released expires.
    return this.#lease.release().catch(() => {});
  }
}
