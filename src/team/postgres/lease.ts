import { DeskError } from '../../protocol/errors.ts';
import type { PostgresDatabase } from './database.ts';

export const LEASE_MS = 2000;
/** This machine's clock may run a little slower than the database's. */
const LEASE_SAFETY_FACTOR = 0.9;

/** A server, as the others know it. */
export interface LeaseHolder {
  id: string;
  address: string;
  leaseMs: number;
}

export interface LeaseRow {
  desk: string;
  epoch: number;
  holder: string | null;
  address: string | null;
  isFree: boolean;
}

const formatIntervalSql = (ms: string) => `${ms} * interval '1 millisecond'`;
// No leader could renew while the database was down, so each gets the time to.
const formatIsFreeSql = (ms: string) =>
  `(holder IS NULL OR greatest(expires_at, pg_postmaster_start_time() + ${formatIntervalSql(ms)}) <= now())`;

export function readLeases(database: PostgresDatabase): Promise<LeaseRow[]> {
  return database.query<LeaseRow>(
    `SELECT desk, epoch, holder, address, ${formatIsFreeSql('$1')} AS "isFree" FROM handoff_desk.leases ORDER BY desk`,
    LEASE_MS,
  );
}

export async function renewLeases(database: PostgresDatabase, { id, leaseMs }: LeaseHolder): Promise<void> {
  const sql = `UPDATE handoff_desk.leases SET expires_at=now() + ${formatIntervalSql('$2')} WHERE holder=$1`;
  await database.query(sql, id, leaseMs);
}

export const createLeaseLostError = (): DeskError =>
  new DeskError('moved', 'Another server leads this desk now.');

/** One server's lease on one desk. */
export class Lease {
  readonly desk: string;
  epoch = 0;
  readonly #database: PostgresDatabase;
  readonly #holder: LeaseHolder;
  /** By both clocks: the monotonic one stops while a machine sleeps, and the other can be set back. */
  #liveUntil = { steady: -Infinity, wall: -Infinity };
  #renewing: Promise<void> | undefined;

  constructor(database: PostgresDatabase, desk: string, holder: LeaseHolder) {
    this.#database = database;
    this.desk = desk;
    this.#holder = holder;
  }

  async acquire(): Promise<void> {
    const { id, address, leaseMs } = this.#holder;
    const [taken] = await this.#database.query<{ epoch: number }>(
      `UPDATE handoff_desk.leases SET epoch=epoch+1, holder=$2, address=$3, expires_at=now() + ${formatIntervalSql('$4')}
       WHERE desk=$1 AND (holder=$2 OR ${formatIsFreeSql('$4')}) RETURNING epoch`,
      this.desk,
      id,
      address,
      leaseMs,
    );
    if (!taken) throw createLeaseLostError();
    this.epoch = taken.epoch;
  }

  /** Resolves once it is certain that nobody else led the desk when this was called. */
  async confirm(): Promise<void> {
    const monotonicNow = performance.now();
    if (monotonicNow <= this.#liveUntil.steady && Date.now() <= this.#liveUntil.wall) return;
    do await (this.#renewing ??= this.#renew().finally(() => (this.#renewing = undefined)));
    while (monotonicNow > this.#liveUntil.steady);
  }

  async release(): Promise<void> {
    const { epoch } = this;
    this.epoch = 0;
    this.#liveUntil = { steady: -Infinity, wall: -Infinity };
    const sql = 'UPDATE handoff_desk.leases SET holder=NULL, address=NULL WHERE desk=$1 AND epoch=$2';
    if (epoch > 0) await this.#database.query(sql, this.desk, epoch);
  }

  async #renew(): Promise<void> {
    const { id, leaseMs } = this.#holder;
    const validMs = leaseMs * LEASE_SAFETY_FACTOR;
    const until = { steady: performance.now() + validMs, wall: Date.now() + validMs };
    const renewed = await this.#database.queryWithRetry(
      `UPDATE handoff_desk.leases SET expires_at=now() + ${formatIntervalSql('$4')}
       WHERE desk=$1 AND epoch=$2 AND holder=$3 RETURNING 1`,
      this.desk,
      this.epoch,
      id,
      leaseMs,
    );
    if (renewed.length === 0 || this.epoch === 0) throw createLeaseLostError();
    this.#liveUntil = until;
  }
}
