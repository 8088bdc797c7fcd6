import type { Checkpoint } from '../../store/storage.ts';
import { readPostgresCheckpoint } from './checkpoints.ts';
import type { PostgresDatabase } from './database.ts';
import { LEASE_MS } from './lease.ts';

/** A leader that still has its lease after this long is alive, and only out of reach. */
const PREFETCH_TTL_MS = 3 * LEASE_MS;

/** Checkpoints that are fetched while a dead leader's lease runs out. Fetching them is most of a takeover's work. */
export class CheckpointPrefetcher {
  readonly #database: PostgresDatabase;
  readonly #reads = new Map<string, { epoch: number; checkpoint?: Promise<Checkpoint | undefined> }>();

  constructor(database: PostgresDatabase) {
    this.#database = database;
  }

  /** Reads once for each leader of a desk. */
  begin(desk: string, epoch: number): void {
    if (this.#reads.get(desk)?.epoch === epoch) return;
    this.#reads.set(desk, {
      epoch,
      checkpoint: readPostgresCheckpoint(this.#database, desk).catch(() => undefined),
    });
    setTimeout(() => {
      if (this.#reads.get(desk)?.epoch === epoch) this.#reads.set(desk, { epoch });
    }, PREFETCH_TTL_MS).unref();
  }

  /** The desk's present checkpoint: the one read ahead, unless its leader has written another since. */
  async getCheckpoint(desk: string): Promise<Checkpoint | undefined> {
    const read = this.#reads.get(desk);
    this.#reads.delete(desk);
    const prefetched = await read?.checkpoint;
    const sql = 'SELECT 1 FROM handoff_desk.checkpoints WHERE desk=$1 AND seq=$2';
    if (prefetched && (await this.#database.queryWithRetry(sql, desk, prefetched.seq)).length > 0)
      return prefetched;
    return readPostgresCheckpoint(this.#database, desk);
  }
}
