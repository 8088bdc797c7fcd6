import { recordRowChanges } from './changeset.ts';
import type { Database } from './database.ts';
import type { SqlValue, Write } from './storage.ts';

/**
 * One all-or-nothing unit of work. What it writes is replayed from the journal word for word, so SQL must
 * not read the clock or a random number, and must take every varying value as a parameter.
 */
export class Transaction {
  readonly writes: Write[] = [];
  readonly listeners: (() => void)[] = [];
  /** Whether the caller must wait for a sync before it reports this transaction. */
  needsSync = false;
  readonly #database: Database;
  #isOpen = false;

  constructor(database: Database) {
    this.#database = database;
  }

  all<Row>(sql: string, ...params: SqlValue[]): Row[] {
    return this.#database.all<Row>(sql, params);
  }

  /** For a loop that may stop early. It must not write, nor run the same SQL inside. */
  each<Row>(sql: string, ...params: SqlValue[]): Iterable<Row> {
    return this.#database.each<Row>(sql, params);
  }

  first<Row>(sql: string, ...params: SqlValue[]): Row | undefined {
    return this.all<Row>(sql, ...params)[0];
  }

  /** The first column of every row. */
  column<Value>(sql: string, ...params: SqlValue[]): Value[] {
    return this.#database.column<Value>(sql, params);
  }

  /** The first column of the first row, as for `count(*)`; 0 when there is none. */
  number(sql: string, ...params: SqlValue[]): number {
    return this.column<number | null>(sql, ...params)[0] ?? 0;
  }

  /** Returns the number of rows changed. */
  write(sql: string, ...params: SqlValue[]): number {
    const changedCount = this.writeLater(sql, ...params);
    this.needsSync = true;
    return changedCount;
  }

  /** For bookkeeping that a crash may lose, such as counters: it is saved with a later sync, so reads stay quick. */
  writeLater(sql: string, ...params: SqlValue[]): number {
    const write: Write = [sql, ...params];
    this.#begin();
    this.#database.apply(write);
    // Only now: a statement that failed, and whose failure was caught, must not fail again in replay.
    this.writes.push(write);
    return this.#database.rowsChanged;
  }

  /** `table` and the row's keys are code, never input. */
  insert(table: string, row: Record<string, SqlValue>): void {
    const columns = Object.keys(row);
    const sql = `INSERT INTO ${table}(${columns.join()}) VALUES(${columns.map(() => '?').join()})`;
    this.write(sql, ...Object.values(row));
  }

  /** Changes the given columns of the row with this `id`. */
  update(table: string, id: SqlValue, changes: Record<string, SqlValue>): void {
    const assignments = Object.keys(changes).map((column) => `${column}=?`);
    this.write(`UPDATE ${table} SET ${assignments.join()} WHERE id=?`, ...Object.values(changes), id);
  }

  /** Runs `callback`, and returns its result with the rows that it changed outside `ignoredTables`. */
  recordChanges<Result>(ignoredTables: string[], callback: () => Result) {
    this.#begin();
    return recordRowChanges(this.#database, ignoredTables, callback);
  }

  #begin(): void {
    if (!this.#isOpen) this.#database.begin();
    this.#isOpen = true;
  }

  /** Runs once this transaction is on disk, and never if it is rolled back or lost. */
  afterSync(listener: () => void): void {
    this.listeners.push(listener);
  }

  run<Result>(callback: (db: Transaction) => Result): Result {
    try {
      const result = callback(this);
      if (this.#isOpen) this.#database.endTransaction(this.writes);
      return result;
    } catch (error) {
      if (this.#isOpen) this.#database.rollback();
      throw error;
    }
  }
}
