import { EventEmitter } from 'node:events';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../common/errors.ts';
import { DeskError } from '../protocol/errors.ts';
import type { Database } from './database.ts';
import { isMovedError, createNotRestoredError, createNotSavedError } from './errors.ts';
import { planIdCounterWrites, readIdCounters } from './id-counters.ts';
import { MaintenanceScheduler } from './maintenance.ts';
import { applyWrites, applyMigrations, replayJournal } from './replay.ts';
import { StorageDeletedError, type Blobs, type Checkpoint, type Storage } from './storage.ts';
import { Transaction } from './transaction.ts';

const BOOKKEEPING_DELAY_MS = 2000;
const IDLE_CHECKPOINT_MS = 5000;
/** A checkpoint costs as much as the whole database, so the journal may grow in step with it. */
const MIN_JOURNAL_LIMIT_BYTES = 16 * 2 ** 20;
const MAX_RESTORE_ATTEMPTS = 4;

type UnsyncedTransaction = Pick<Transaction, 'writes' | 'listeners'>;

interface StoreEvents {
  /** The desk was deleted under this host and has been written again from memory. */
  restored: [];
  checkpointed: [];
  /** This host must stop: it was replaced, or cannot read its own storage. */
  lost: [error: unknown];
  warning: [message: string];
}

/** Transactions on the in-memory database, each on disk before its result is returned. */
export class Store extends EventEmitter<StoreEvents> {
  /** What the last recovery found damaged. */
  damage: string[] = [];
  /** Called before each SQL statement, so that a host can show that it is busy and not frozen. */
  onStatement: (() => void) | undefined;
  readonly #storage: Storage;
  readonly #migrations: readonly string[];
  #database: Database | undefined;
  #maintenance: MaintenanceScheduler | undefined;
  #seq = 0;
  #checkpointed = { seq: 0, bytes: 0 };
  #journalBytes = 0;
  #unsynced: UnsyncedTransaction[] = [];
  /** Disk work runs one job at a time, in this chain. */
  #queue: Promise<unknown> = Promise.resolve();
  #nextSync: Promise<void> | undefined;
  #lastSync: Promise<void> | undefined;
  /** Why memory was last discarded. The writes that were waiting fail for the same reason. */
  #failure: DeskError | undefined;
  #recovering: Promise<void> | undefined;
  #checkpointing: Promise<void> | undefined;
  #bookkeepingTimer: NodeJS.Timeout | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #closed = false;

  private constructor(storage: Storage, migrations: readonly string[]) {
    super();
    this.#storage = storage;
    this.#migrations = migrations;
  }

  static async open(storage: Storage, migrations: readonly string[]): Promise<Store> {
    const store = new Store(storage, migrations);
    await store.#recover();
    return store;
  }

  get blobs(): Blobs {
    return this.#storage.blobs;
  }

  /** False until the first real write. Until then nothing is on disk. */
  get exists(): boolean {
    return this.#seq > 0;
  }

  /** Runs `callback` immediately and exclusively. Resolves when all that it wrote or could read is on disk. */
  async transact<Result>(callback: (db: Transaction) => Result): Promise<Result> {
    while (this.#recovering) await this.#recovering;
    if (this.#closed) throw new DeskError('moved', 'The host is stopping. Try again.');
    const transaction = new Transaction(this.#requireDatabase());
    try {
      const result = transaction.run(callback);
      if (transaction.writes.length + transaction.listeners.length > 0) this.#unsynced.push(transaction);
      if (transaction.needsSync) void this.#sync().catch(() => {});
      else if (this.#unsynced.length > 0) this.#syncBookkeepingLater();
      return result;
    } finally {
      // An error can also depend on a write that is not on disk yet.
      await (this.#lastSync ?? this.confirm());
    }
  }

  /** Reads without waiting for a sync, to prepare a transaction. The result must not be sent before one has followed. */
  async readUnsynced<Result>(read: (db: Transaction) => Result): Promise<Result> {
    while (this.#recovering) await this.#recovering;
    return read(new Transaction(this.#requireDatabase()));
  }

  /** Checks that this host still owns the desk, and writes the desk again if it was deleted. */
  async confirm(): Promise<void> {
    try {
      await this.#storage.confirm();
    } catch (error) {
      if (error instanceof StorageDeletedError) return this.#sync();
      this.emit('lost', error);
      throw error;
    }
  }

  /** Brings `state.db` up to date. A failure loses nothing, because the journal stays. */
  async checkpoint(): Promise<void> {
    await this.#checkpointing;
    if (this.exists && this.#database) await this.#enqueue(() => this.#flush(true));
    await this.#checkpointing;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#queue;
    await this.#recovering;
    await this.checkpoint().catch((error) => this.emit('warning', getErrorMessage(error)));
    clearTimeout(this.#bookkeepingTimer);
    clearTimeout(this.#idleTimer);
    this.#closeDatabase();
    await this.#storage.close();
  }

  #requireDatabase(): Database {
    if (this.#database?.isBroken) this.#discardMemory(new DeskError('moved', 'The host ran out of memory.'));
    if (!this.#database) throw new DeskError('moved', 'The host lost its desk. Try again.');
    return this.#database;
  }

  #closeDatabase(): void {
    this.#maintenance?.stop();
    this.#database?.close();
    this.#database = this.#maintenance = undefined;
  }

  #enqueue(job: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(job);
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Transactions that arrive in the same turn of the event loop, or during a sync, share the next one. */
  #sync(): Promise<void> {
    if (this.#nextSync) return this.#nextSync;
    const sync = this.#enqueue(async () => {
      await nextTurn();
      if (this.#nextSync !== sync) throw this.#failure;
      this.#nextSync = undefined;
      await this.#flush(false);
    }).finally(() => {
      if (this.#lastSync === sync) this.#lastSync = undefined;
    });
    this.#nextSync = this.#lastSync = sync;
    return sync;
  }

  #syncBookkeepingLater(): void {
    if (!this.exists) return;
    this.#bookkeepingTimer ??= setTimeout(() => {
      this.#bookkeepingTimer = undefined;
      if (this.#unsynced.length > 0)
        this.#sync().catch((error) => this.emit('warning', getErrorMessage(error)));
    }, BOOKKEEPING_DELAY_MS).unref();
  }

  async #flush(isCheckpointRequested: boolean): Promise<void> {
    const database = this.#requireDatabase();
    const batch = this.#unsynced.splice(0);
    const transactions = batch.map(({ writes }) => writes).filter((writes) => writes.length > 0);
    const seq = this.#seq + Math.min(transactions.length, 1);
    const journalIsLarge =
      this.#journalBytes > Math.max(MIN_JOURNAL_LIMIT_BYTES, this.#checkpointed.bytes / 2);
    const isCheckpointDue =
      (isCheckpointRequested || journalIsLarge || seq === 1) && seq > this.#checkpointed.seq;
    try {
      // Taken now, while memory holds exactly the records up to `seq`.
      const checkpoint =
        isCheckpointDue && !this.#checkpointing ? { seq, image: database.exportImage() } : undefined;
      if (seq === this.#seq) await this.#storage.confirm();
      else
        this.#journalBytes += await this.#storage.append({ seq, transactions }, () =>
          readIdCounters(database),
        );
      this.#seq = seq;
      if (checkpoint) this.#writeCheckpoint(checkpoint);
    } catch (error) {
      if (!(error instanceof StorageDeletedError)) {
        this.#discardMemory(error);
        throw this.#failure;
      }
      this.#unsynced = [...batch, ...this.#unsynced];
      return this.#restore(seq);
    }
    this.#notifyListeners(batch);
    if (transactions.length > 0) this.#maintenance?.afterWrite();
    if (!isCheckpointRequested) this.#checkpointWhenIdle();
  }

  #notifyListeners(batch: UnsyncedTransaction[]): void {
    for (const listener of batch.flatMap(({ listeners }) => listeners)) {
      try {
        listener();
      } catch (error) {
        // The change is on disk, so its caller must not get an error.
        this.emit('warning', getErrorMessage(error));
      }
    }
  }

  /** Memory is the only copy now, so a failure keeps it, and the next call tries again. */
  async #restore(afterSeq: number): Promise<void> {
    await this.#checkpointing;
    for (let attempt = 1; ; attempt++) {
      const coveredCount = this.#unsynced.length;
      const checkpoint = {
        seq: (this.#seq = afterSeq + attempt),
        image: this.#requireDatabase().exportImage(),
      };
      try {
        await this.#storage.restore(checkpoint);
        this.#checkpointed = { seq: checkpoint.seq, bytes: checkpoint.image.length };
        this.#journalBytes = 0;
        this.#notifyListeners(this.#unsynced.splice(0, coveredCount));
        return void this.emit('restored');
      } catch (error) {
        if (isMovedError(error)) {
          this.#discardMemory(error);
          throw error;
        }
        if (attempt === MAX_RESTORE_ATTEMPTS) throw createNotRestoredError(getErrorMessage(error));
        // The deletion may still be going on.
        await sleep(50 * attempt);
      }
    }
  }

  #writeCheckpoint(checkpoint: Checkpoint): void {
    this.#journalBytes = 0;
    this.#checkpointing = this.#storage
      .checkpoint(checkpoint)
      .then(() => {
        this.#checkpointed = { seq: checkpoint.seq, bytes: checkpoint.image.length };
        this.emit('checkpointed');
      })
      .catch(
        (error) =>
          void this.emit('warning', `Checkpoint failed; the journal stays. ${getErrorMessage(error)}`),
      )
      .finally(() => (this.#checkpointing = undefined));
  }

  #checkpointWhenIdle(): void {
    clearTimeout(this.#idleTimer);
    // The idle delay grows by one second for each megabyte of the database.
    const idleMs = IDLE_CHECKPOINT_MS + this.#checkpointed.bytes / 1000;
    this.#idleTimer = setTimeout(() => {
      this.checkpoint().catch((error) => this.emit('warning', getErrorMessage(error)));
    }, idleMs).unref();
  }

  /** After a failed append memory is ahead of the disk, and nothing may be read from it again. */
  #discardMemory(cause: unknown): void {
    this.#closeDatabase();
    this.#unsynced = [];
    this.#nextSync = undefined;
    this.#failure = cause instanceof DeskError ? cause : createNotSavedError(getErrorMessage(cause));
    if (isMovedError(cause)) return void this.emit('lost', cause);
    this.#recovering = Promise.resolve(this.#checkpointing)
      .then(() => this.#recover())
      .catch((error) => void this.emit('lost', error))
      .finally(() => (this.#recovering = undefined));
  }

  async #recover(): Promise<void> {
    const recovery = await this.#storage.recover();
    const { database, damage } = await replayJournal(recovery);
    const migrationWrites = applyMigrations(database, this.#migrations);
    const counterWrites = planIdCounterWrites(database, recovery);
    applyWrites(database, counterWrites);
    const writes = [...migrationWrites, ...counterWrites];
    database.onStatement = () => this.onStatement?.();
    this.#database = database;
    this.#maintenance = new MaintenanceScheduler(database, (error) =>
      this.emit('warning', getErrorMessage(error)),
    );
    this.damage = damage;
    this.#seq = recovery.lastSeq;
    this.#journalBytes = recovery.journalBytes;
    this.#checkpointed = {
      seq: recovery.checkpoint?.seq ?? 0,
      bytes: recovery.checkpoint?.image.length ?? 0,
    };
    this.#unsynced = writes.length > 0 ? [{ writes, listeners: [] }] : [];
  }
}
