import type { Database } from './database.ts';

const IDLE_DELAY_MS = 20;
/** A few milliseconds of work. */
const MERGE_PAGE_COUNT = 32;

/** Work on the database that no caller waits for. It changes no query result, so it is not journalled. */
export class MaintenanceScheduler {
  readonly #database: Database;
  readonly #onFailure: (error: unknown) => void;
  readonly #mergeTimer = setTimeout(() => this.#runTask(() => this.#mergeIndexes()), IDLE_DELAY_MS).unref();
  #commitImmediate: NodeJS.Immediate | undefined;

  constructor(database: Database, onFailure: (error: unknown) => void) {
    this.#database = database;
    this.#onFailure = onFailure;
  }

  afterWrite(): void {
    clearImmediate(this.#commitImmediate);
    this.#commitImmediate = setImmediate(() => this.#runTask(() => this.#database.commit()));
    this.#mergeTimer.refresh();
  }

  stop(): void {
    clearImmediate(this.#commitImmediate);
    clearTimeout(this.#mergeTimer);
  }

  #runTask(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.#onFailure(error);
    }
  }

  /**
   * Each commit adds a segment to a text index, and a query looks for each of its terms in every segment: with the
   * forty that pile up, it takes ten times as long as with a few. They are merged in small steps.
   */
  #mergeIndexes(): void {
    const database = this.#database;
    database.commit();
    const getTotalChanges = () => database.column<number>('SELECT total_changes()')[0] ?? 0;
    const sql = "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts4%'";
    for (const name of database.column<string>(sql)) {
      const table = `"${name.replaceAll('"', '""')}"`;
      const before = getTotalChanges();
      database.apply([`INSERT INTO ${table}(${table}) VALUES('merge=${MERGE_PAGE_COUNT},2')`]);
      // The command itself counts as one change.
      if (getTotalChanges() - before > 1) this.#mergeTimer.refresh();
    }
  }
}
