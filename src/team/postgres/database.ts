import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import { createConnectionConfig, negotiateTarget, type DatabaseTarget } from './connection.ts';
import { POSTGRES_SCHEMA, SCHEMA_VERSION } from './schema.ts';

/** How long a leader waits for the database to come back before it gives its desk up. */
const RETRY_TIMEOUT_MS = 15_000;
/** Lost connections, shutdowns, deadlocks and a full connection table: all are transient. */
const TRANSIENT_SQLSTATE = /^(?:08|40|57|53300)/;

type Value = string | number | Uint8Array | null;

/** After this error it is unknown whether the statement took effect. */
export class DatabaseUnavailableError extends DeskError {
  constructor(cause: unknown) {
    super('moved', "The team server's database does not answer.");
    this.cause = cause;
  }
}

/**
 * Every change is a single statement. A process that is paused inside a longer transaction would hold its
 * locks, and nobody could take its desks over.
 */
export class PostgresDatabase {
  readonly target: DatabaseTarget;
  readonly #pool: pg.Pool;

  constructor(target: DatabaseTarget, connections = 10) {
    this.target = target;
    this.#pool = new pg.Pool({
      ...createConnectionConfig(target),
      application_name: 'handoff-desk',
      max: connections,
      keepAlive: true,
      query_timeout: 30_000,
    });
    // An idle connection that breaks is simply replaced.
    this.#pool.on('error', () => {});
  }

  /** Connects, and creates the tables where there are none. */
  static async open(url: string): Promise<PostgresDatabase> {
    if (!/^postgres(?:ql)?:\/\//i.test(url.trim()))
      throw new DeskError('invalid', 'The database must be a URL such as postgres://USER@HOST/DATABASE.');
    let database: PostgresDatabase | undefined;
    try {
      database = new PostgresDatabase(await negotiateTarget(url.trim()));
      await database.#prepare();
      return database;
    } catch (error) {
      await database?.close();
      // The driver's message for a missing password mentions only SASL.
      const cause = getRootCauseMessage(error).replace(
        /^SASL.*client password must be.*/,
        'it asks for a password. Put that in PGPASSWORD, or in the URL.',
      );
      throw new DeskError('unavailable', `The database cannot be used: ${cause}`);
    }
  }

  async query<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    try {
      return (await this.#pool.query(sql, values)).rows;
    } catch (error) {
      if (!(error instanceof pg.DatabaseError) || TRANSIENT_SQLSTATE.test(error.code ?? ''))
        throw new DatabaseUnavailableError(error);
      // The database's message goes only to the log: it could quote another desk.
      const message = `Nothing was saved: the team server's database refused (SQLSTATE ${error.code}). Tell whoever runs it.`;
      throw Object.assign(new DeskError('storage', message), { cause: error });
    }
  }

  /** For an idempotent statement. Retries through a restart of the database. */
  async queryWithRetry<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    for (const deadline = performance.now() + RETRY_TIMEOUT_MS; ; await sleep(100)) {
      try {
        return await this.query<Row>(sql, ...values);
      } catch (error) {
        if (!(error instanceof DatabaseUnavailableError) || performance.now() > deadline) throw error;
      }
    }
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #prepare(): Promise<void> {
    const [settings] = await this.query<{ isThere: boolean; commits: string }>(
      `SELECT to_regclass('handoff_desk.format') IS NOT NULL AS "isThere", current_setting('synchronous_commit') AS commits`,
    );
    if (settings?.commits === 'off')
      throw new Error('synchronous_commit is off, so a crash would lose acknowledged writes. Turn it on.');
    if (!settings?.isThere) await this.query(POSTGRES_SCHEMA);
    const [format] = await this.query<{ version: number }>('SELECT version FROM handoff_desk.format');
    if (format?.version !== SCHEMA_VERSION)
      throw new Error('it belongs to a newer Handoff Desk. Update this one.');
  }
}

/** The message of the innermost cause, for the operator's log. */
export function getRootCauseMessage(error: unknown): string {
  if (error instanceof AggregateError) return getRootCauseMessage(error.errors[0]);
  return error instanceof Error && error.cause ? getRootCauseMessage(error.cause) : getErrorMessage(error);
}
