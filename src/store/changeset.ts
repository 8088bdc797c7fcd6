import type { Database } from './database.ts';
import type { SqlValue } from './storage.ts';

// Temporary triggers copy each changed row into a temporary table. Neither is journalled or part of a checkpoint.

export type RowValues = Record<string, SqlValue>;

/** One insert (`before` is null), delete (`after` is null) or update, which lists only the columns that changed. */
export interface RowChange {
  table: string;
  /** The primary key, or `rowid` in a table without one. */
  key: RowValues;
  before: RowValues | null;
  after: RowValues | null;
}

/** Virtual tables take no triggers, and their shadow tables are named after them. */
const TABLES_WITHOUT_TRIGGERS = `SELECT name FROM main.sqlite_schema t WHERE type='table' AND name NOT GLOB 'sqlite_*'
  AND name NOT IN (SELECT tbl_name FROM temp.sqlite_schema UNION ALL SELECT value FROM json_each(?))
  AND NOT EXISTS(SELECT 1 FROM main.sqlite_schema v WHERE v.type='table' AND rootpage=0
    AND (t.name=v.name OR t.name GLOB v.name||'_*'))`;

const formatJsonObject = (row: string, columns: string[]) =>
  `json_object(${columns.map((column) => `'${column}',${row}."${column}"`).join()})`;

function createTriggers(database: Database, table: string): void {
  const info = database.all<{ name: string; pk: number }>('SELECT name, pk FROM pragma_table_info(?)', [
    table,
  ]);
  const primaryKey = info.filter(({ pk }) => pk > 0).map(({ name }) => name);
  const key = primaryKey.length > 0 ? primaryKey : ['rowid'];
  const columns = [...new Set([...key, ...info.map(({ name }) => name)])];
  const [before, after] = [formatJsonObject('old', columns), formatJsonObject('new', columns)];
  const values = {
    INSERT: [formatJsonObject('new', key), 'NULL', after],
    UPDATE: [formatJsonObject('new', key), before, after],
    DELETE: [formatJsonObject('old', key), before, 'NULL'],
  };
  const triggers = Object.entries(values).map(
    ([action, row]) => `CREATE TEMP TRIGGER "${table}_${action}" AFTER ${action} ON main."${table}"
      WHEN EXISTS(SELECT 1 FROM row_changes) BEGIN INSERT INTO row_changes VALUES('${table}',${row.join()}); END;`,
  );
  // Without the pragma, the row that INSERT OR REPLACE removes fires no trigger.
  database.apply([`PRAGMA recursive_triggers = ON; ${triggers.join('')}`]);
}

function parseRowChange(json: string): RowChange[] {
  const change: RowChange = JSON.parse(json);
  const { before, after } = change;
  if (!before || !after) return [change];
  const columns = Object.keys(after).filter((column) => before[column] !== after[column]);
  const pickColumns = (row: RowValues) =>
    Object.fromEntries(columns.map((name) => [name, row[name] ?? null]));
  return columns.length > 0 ? [{ ...change, before: pickColumns(before), after: pickColumns(after) }] : [];
}

/** Runs `callback` and returns the rows that it changed, in order. `database` must have an open transaction. */
export function recordRowChanges<Result>(
  database: Database,
  ignoredTables: string[],
  callback: () => Result,
): { result: Result; changes: RowChange[] } {
  // A checkpoint or a rollback drops temporary objects, so each call checks for them.
  database.apply(['CREATE TEMP TABLE IF NOT EXISTS row_changes(name, key, before, after)']);
  for (const table of database.column<string>(TABLES_WITHOUT_TRIGGERS, [JSON.stringify(ignoredTables)]))
    createTriggers(database, table);
  // The triggers fire only while the table has a row.
  database.apply(['INSERT INTO row_changes DEFAULT VALUES']);
  try {
    const result = callback();
    const sql = `SELECT json_object('table',name,'key',json(key),'before',json(before),'after',json(after))
      FROM row_changes WHERE name NOT NULL ORDER BY rowid`;
    return { result, changes: database.column<string>(sql).flatMap(parseRowChange) };
  } finally {
    database.apply(['DELETE FROM row_changes']);
  }
}
