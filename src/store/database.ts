import initSqlJs from 'sql.js';
import type { Database as Sqlite, SqlJsStatic, Statement } from 'sql.js';
import type { SqlValue, Write } from './storage.ts';

const PRAGMAS = `PRAGMA foreign_keys = ON; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;
  PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8000;
  PRAGMA auto_vacuum = INCREMENTAL`;

/** A rollback replays the other transactions of the same SQLite commit, so their writes are limited. */
const MAX_UNCOMMITTED_WRITES = 1000;

let engine: Promise<SqlJsStatic> | undefined;

interface PreparedStatement {
  statement: Statement;
  columns: string[];
  /** Copied for each row. An object that is given twenty fields one by one becomes a slow dictionary. */
  rowTemplate: Record<string, unknown>;
}

/**
 * SQLite's planner looks at the value of a bare parameter, and then plans the statement again at every bind, which
 * costs ten times a lookup. sql.js cannot turn that off, so each parameter becomes an expression of equal value.
 */
function wrapParameters(sql: string): string {
  return sql.replace(/'[^']*'|"[^"]*"|(LIMIT )?\?\d*/g, (token, isLimit) => {
    if (isLimit) return `${token}+0`;
    return token.startsWith('?') ? `+${token}` : token;
  });
}

// oxlint-disable-next-line typescript/no-unsafe-type-assertion -- a query's caller states the type of its result.
const assumeSqlType = <Value>(value: unknown) => value as Value;

function toRow<Row>({ columns, rowTemplate }: PreparedStatement, values: unknown[]): Row {
  const row = { ...rowTemplate };
  columns.forEach((column, index) => (row[column] = values[index]));
  return assumeSqlType(row);
}

function readRows<Row>(statement: Statement, params: SqlValue[], mapRow: (values: unknown[]) => Row): Row[] {
  const rows: Row[] = [];
  try {
    statement.bind(params);
    while (statement.step()) rows.push(mapRow(statement.get()));
  } finally {
    statement.reset();
  }
  return rows;
}

/** sql.js with each statement prepared once. It does no file I/O. */
export class Database {
  readonly #sqlite: Sqlite;
  readonly #prepared = new Map<string, PreparedStatement>();
  /** The finished transactions' writes that SQLite has not committed. Undefined when it has nothing open. */
  #uncommitted: Write[] | undefined;
  /** The database differs from the journal. Only an out-of-memory error causes this. */
  isBroken = false;
  onStatement: (() => void) | undefined;

  private constructor(sqlite: Sqlite) {
    this.#sqlite = sqlite;
    sqlite.run(PRAGMAS);
  }

  static async open(image?: Uint8Array): Promise<Database> {
    engine ??= initSqlJs();
    return new Database(new (await engine).Database(image));
  }

  all<Row>(sql: string, params: SqlValue[] = []): Row[] {
    const prepared = this.#prepare(sql);
    return readRows(prepared.statement, params, (values) => toRow<Row>(prepared, values));
  }

  *each<Row>(sql: string, params: SqlValue[]): Iterable<Row> {
    const prepared = this.#prepare(sql);
    const { statement } = prepared;
    try {
      statement.bind(params);
      while (statement.step()) yield toRow<Row>(prepared, statement.get());
    } finally {
      statement.reset();
    }
  }

  column<Value>(sql: string, params: SqlValue[] = []): Value[] {
    return readRows(this.#prepare(sql).statement, params, (values) => assumeSqlType<Value>(values[0]));
  }

  /** Runs one statement, or a script of several when it has no parameters. */
  apply([sql, ...params]: Write): void {
    if (params.length === 0 && sql.includes(';')) this.#sqlite.run(sql);
    else this.#prepare(sql).statement.run(params);
  }

  /**
   * A commit takes as long as a third of a handoff's writes, and the journal makes them durable without it. So
   * transactions share one, which comes after their responses are sent.
   */
  begin(): void {
    if (!this.#uncommitted) this.apply(['BEGIN']);
    this.#uncommitted ??= [];
  }

  endTransaction(writes: Write[]): void {
    const pendingWrites = this.#uncommitted?.concat(writes) ?? [];
    // A pragma can put off checks until the commit, which must then be the transaction's own.
    if (pendingWrites.length > MAX_UNCOMMITTED_WRITES || writes.some(([sql]) => sql.includes('PRAGMA')))
      this.commit();
    else this.#uncommitted = pendingWrites;
  }

  /** Rolls back the writes since the last `endTransaction`. */
  rollback(): void {
    this.isBroken = true;
    this.apply(['ROLLBACK']);
    this.apply(['BEGIN']);
    for (const write of this.#uncommitted ?? []) this.apply(write);
    this.isBroken = false;
  }

  commit(): void {
    if (!this.#uncommitted) return;
    this.isBroken = true;
    this.apply(['COMMIT']);
    this.#uncommitted = undefined;
    this.isBroken = false;
  }

  get rowsChanged(): number {
    return this.#sqlite.getRowsModified();
  }

  get format(): number {
    return this.column<number>('PRAGMA user_version')[0] ?? 0;
  }

  exportImage(): Uint8Array {
    this.commit();
    // Exporting reopens the database, which frees its statements and resets its pragmas.
    this.#prepared.clear();
    const image = this.#sqlite.export();
    this.#sqlite.run(PRAGMAS);
    return image;
  }

  close(): void {
    this.#sqlite.close();
  }

  #prepare(sql: string): PreparedStatement {
    this.onStatement?.();
    let prepared = this.#prepared.get(sql);
    if (!prepared) {
      const statement = this.#sqlite.prepare(wrapParameters(sql));
      const columns = statement.getColumnNames();
      prepared = {
        statement,
        columns,
        rowTemplate: Object.fromEntries(columns.map((column) => [column, null])),
      };
      this.#prepared.set(sql, prepared);
    }
    return prepared;
  }
}
