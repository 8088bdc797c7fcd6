import { DeskError } from '../protocol/errors.ts';
import { isMovedError } from '../store/errors.ts';
import { Leader } from './leader.ts';
import { writeLog } from './log.ts';
import type { CheckpointPrefetcher } from './postgres/checkpoint-prefetcher.ts';
import { getRootCauseMessage, type PostgresDatabase } from './postgres/database.ts';
import { readLeases, type LeaseHolder, type LeaseRow } from './postgres/lease.ts';
import { PostgresStorage } from './postgres/storage.ts';

/** The delay before a desk that failed to open is tried again, so that another server can try it. */
const FAILURE_BACKOFF_MS = 10_000;

export interface RemoteLeader {
  address: string;
  epoch: number;
}

/** Which server leads each desk. Every desk is led by some server, because its timers have to run. */
export class LeaderElection {
  readonly #database: PostgresDatabase;
  readonly #self: LeaseHolder;
  readonly #readAhead: CheckpointPrefetcher;
  readonly #leaders = new Map<string, Leader>();
  /** A desk is opened or closed by one job at a time. */
  readonly #transitions = new Map<string, Promise<void>>();
  readonly #failures = new Map<string, { at: number; error: unknown }>();
  #leases = new Map<string, LeaseRow>();
  #reading: Promise<void> | undefined;
  #isClosed = false;

  constructor(database: PostgresDatabase, self: LeaseHolder, readAhead: CheckpointPrefetcher) {
    this.#database = database;
    this.#self = self;
    this.#readAhead = readAhead;
  }

  /** Returns the desk's leader, and acquires the lease if it is free. Undefined during a change of leader. */
  async find(name: string): Promise<Leader | RemoteLeader | undefined> {
    if (!this.#leases.has(name)) await this.#loadLeases();
    if (this.#isVacant(name)) this.#open(name);
    await this.#transitions.get(name);
    const leader = this.#leaders.get(name);
    if (leader) return leader;
    const { address, epoch = 0, isFree, holder } = this.#leases.get(name) ?? {};
    if (address && !isFree && holder !== this.#self.id) return { address, epoch };
    const failure = this.#findRecentFailure(name);
    if (failure) throw failure.error;
    return undefined;
  }

  getEpoch(name: string): number | undefined {
    return this.#leases.get(name)?.epoch;
  }

  /** Reads the leases, and opens one desk that has no leader. One at a time, so that servers share the desks. */
  async pollLeases(): Promise<void> {
    await this.#loadLeases();
    for (const [name, leader] of this.#leaders)
      leader.checkLease(this.#leases.get(name)?.holder === this.#self.id);
    const vacant = [...this.#leases.keys()].filter((name) => this.#isVacant(name));
    const chosen = vacant[Math.floor(Math.random() * vacant.length)];
    if (chosen !== undefined && this.#transitions.size === 0) this.#open(chosen);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#transitions.values());
    for (const name of this.#leaders.keys()) this.#drop(name, 'The server is stopping.');
    await Promise.all(this.#transitions.values());
  }

  /** Whether a successor could take the desk, so that nothing sent to its last leader is worth waiting for. */
  isFree(name: string): boolean {
    return this.#leases.get(name)?.isFree ?? true;
  }

  #isVacant(name: string): boolean {
    if (this.#isClosed || this.#leaders.has(name) || this.#transitions.has(name)) return false;
    const lease = this.#leases.get(name);
    return (
      lease !== undefined &&
      (lease.isFree || lease.holder === this.#self.id) &&
      !this.#findRecentFailure(name)
    );
  }

  #findRecentFailure(name: string) {
    const failure = this.#failures.get(name);
    return failure && performance.now() - failure.at < FAILURE_BACKOFF_MS ? failure : undefined;
  }

  #loadLeases(): Promise<void> {
    this.#reading ??= readLeases(this.#database)
      .then((rows) => void (this.#leases = new Map(rows.map((row) => [row.desk, row]))))
      .finally(() => (this.#reading = undefined));
    return this.#reading;
  }

  #trackTransition(name: string, job: Promise<void>): void {
    const settled = job.then(() => this.#loadLeases()).catch(() => {});
    this.#transitions.set(
      name,
      settled.finally(() => this.#transitions.delete(name)),
    );
  }

  #open(desk: string): void {
    const startedAt = performance.now();
    const opening = Leader.open(new PostgresStorage(this.#database, desk, this.#self, this.#readAhead), {
      warn: (message) => writeLog('warn', 'desk.warning', { desk, message }),
      onLost: (reason) => void Promise.resolve(this.#transitions.get(desk)).then(() => handleLoss(reason)),
    });
    let opened: Leader | undefined;
    const handleLoss = (reason: unknown) =>
      this.#leaders.get(desk) === opened && this.#drop(desk, getRootCauseMessage(reason));
    const onOpen = (leader: Leader) => {
      this.#leaders.set(desk, (opened = leader));
      writeLog('info', 'desk.led', {
        desk,
        epoch: leader.epoch,
        ms: Math.round(performance.now() - startedAt),
      });
    };
    const onFailure = (cause: unknown) => {
      if (isMovedError(cause)) return;
      writeLog('error', 'desk.unopened', { desk, message: getRootCauseMessage(cause) });
      const internalError = new DeskError(
        'internal',
        "This desk could not be opened. The server's log says why.",
      );
      this.#failures.set(desk, {
        at: performance.now(),
        error: cause instanceof DeskError ? cause : internalError,
      });
    };
    this.#trackTransition(desk, opening.then(onOpen, onFailure));
  }

  #drop(desk: string, message: string): void {
    const leader = this.#leaders.get(desk);
    if (!leader) return;
    this.#leaders.delete(desk);
    writeLog('info', 'desk.left', { desk, message });
    this.#trackTransition(desk, leader.close());
  }
}
