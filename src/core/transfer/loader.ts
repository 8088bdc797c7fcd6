import { getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { SqlValue } from '../../store/storage.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { StoredEvent } from '../events/log.ts';
import { getNextRowId } from '../kernel/ids.ts';
import { listColumns } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { clearIndex } from '../search/repository.ts';
import { createDamagedFileError } from './format.ts';
import type { Batch, ExportHeader, Section } from './format.ts';
import { createDivergedError, IS_WORK_SQL } from './lineage.ts';
import { deferForeignKeys, deleteTask, listPortableTables } from './tables.ts';
import type { Table } from './tables.ts';

/** Tables of earlier formats that hold nothing which this one needs. */
const DROPPED_TABLES = ['archived_keys'];

export function omitDroppedTables(section: Section): Section {
  return { ...section, batches: section.batches.filter(({ table }) => !DROPPED_TABLES.includes(table)) };
}

/** Names reach SQL only if the schema has them. */
function validateBatch(tables: Table[], { table, columns, rows }: Batch): void {
  const schemaColumns = tables.find(({ name }) => name === table)?.columns ?? [];
  if (columns.length === 0 || !columns.every((column) => schemaColumns.includes(column)))
    throw createDamagedFileError('it has a table or a column that no desk has');
  if (rows.some((row) => row.length !== columns.length))
    throw createDamagedFileError(`a row of ${table} is cut`);
}

/** The journal holds each statement's text, so one for each row would double its size. */
const ROWS_PER_INSERT = 50;

function insertBatch(db: Transaction, { table, columns, rows }: Batch, onConflict = ''): void {
  const placeholders = `(${columns.map(() => '?').join()})`;
  for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
    const slice = rows.slice(start, start + ROWS_PER_INSERT);
    db.write(
      `INSERT INTO ${table}("${columns.join('","')}") VALUES ${slice.map(() => placeholders).join()} ${onConflict}`,
      ...slice.flat(),
    );
  }
}

/** Selects the desk's rows that have a key of the batch, and were made at another time than the batch's. */
function selectConflicts<Row>(db: Transaction, batch: Batch, key: string, timeColumn: string): Row[] {
  const columnIndexes = [key, timeColumn].map((column) => batch.columns.indexOf(column));
  return db.all<Row>(
    `SELECT t.* FROM jsonb_each(?) j CROSS JOIN ${batch.table} t ON t.${key}=j.value->>0
     WHERE t.${timeColumn} IS NOT j.value->>1`,
    JSON.stringify(batch.rows.map((row) => columnIndexes.map((index) => row[index]))),
  );
}

/** A desk or lane event whose `seq` is in the batch moves to the end of the log. */
function loadEvents(db: Transaction, batch: Batch): void {
  for (const event of selectConflicts<StoredEvent>(db, batch, 'seq', 'at')) {
    if (db.write(`DELETE FROM events WHERE seq=? AND NOT (${IS_WORK_SQL})`, event.seq) === 0)
      throw createDivergedError('The desk');
    db.insert('events', { ...event, seq: getNextRowId(db, 'events') });
  }
  insertBatch(db, batch, 'ON CONFLICT DO NOTHING');
}

function loadDesk(db: Transaction, tables: Table[], { batches }: Section): void {
  const lanes = db.all<Record<string, SqlValue>>('SELECT * FROM lanes');
  const cleared: Record<string, string> = { events: IS_WORK_SQL, settings: "name<>'trust_key'" };
  for (const { name } of tables) db.write(`DELETE FROM ${name} WHERE ${cleared[name] ?? 'true'}`);
  clearIndex(db);
  for (const batch of batches) (batch.table === 'events' ? loadEvents : insertBatch)(db, batch);
  for (const lane of lanes) {
    if (!db.number('SELECT 1 FROM lanes WHERE name=?', lane['name'] ?? null))
      db.insert('lanes', { ...lane, id: null, task: null });
  }
}

function loadTaskRows(db: Transaction, batch: Batch): void {
  if (batch.table === 'events') return loadEvents(db, batch);
  const { columns, carried } = batch;
  if (!columns.includes('id') || !columns.includes('created_at')) return insertBatch(db, batch);
  if (selectConflicts(db, batch, 'id', 'created_at').length > 0) throw createDivergedError('The desk');
  // What is there already is the same item, which came along with another task.
  const assignments = columns.map((column) => `"${column}"=excluded."${column}"`);
  insertBatch(db, batch, `ON CONFLICT(id) DO ${carried ? 'NOTHING' : `UPDATE SET ${assignments.join()}`}`);
}

function loadTasks(db: Transaction, tables: Table[], sections: Section[]): void {
  for (const { task, batches, index } of sections) {
    if (task === null) throw createDamagedFileError('it mixes a desk with tasks');
    deleteTask(db, tables, task);
    for (const batch of batches) loadTaskRows(db, batch);
    const subjects = JSON.stringify(index.map(([subject]) => subject));
    db.write('DELETE FROM search_entries WHERE subject IN (SELECT value FROM json_each(?))', subjects);
  }
  db.write('UPDATE records SET task=NULL WHERE task NOT IN (SELECT id FROM tasks)');
}

/** Numbers that the file's desk has given out are never given out here. */
function advanceSequences(db: Transaction, tables: Table[], { sequences }: ExportHeader): void {
  for (const { name } of tables) {
    const seq = sequences[name];
    if (
      seq !== undefined &&
      db.write('UPDATE sqlite_sequence SET seq=max(seq,?) WHERE name=?', seq, name) === 0
    )
      db.insert('sqlite_sequence', { name, seq });
  }
}

/** Writes the sections' rows. Paths in the file's main worktree become paths in `root`. */
export function loadSections(
  { db, concepts }: TransactionContext,
  header: ExportHeader,
  sections: Section[],
  root: string,
): void {
  const tables = listPortableTables(db);
  const worktreeColumns = listColumns(concepts, 'worktreeColumns');
  for (const batch of sections.flatMap(({ batches }) => batches)) {
    validateBatch(tables, batch);
    for (const [table, column] of worktreeColumns) {
      const index = table === batch.table ? batch.columns.indexOf(column) : -1;
      if (index >= 0) for (const row of batch.rows) if (row[index] === header.root) row[index] = root;
    }
  }
  try {
    deferForeignKeys(db);
    advanceSequences(db, tables, header);
    const [first] = sections;
    if (first?.task === null && sections.length === 1) loadDesk(db, tables, first);
    else loadTasks(db, tables, sections);
  } catch (error) {
    if (error instanceof DeskError) throw error;
    throw getErrorMessage(error).startsWith('UNIQUE')
      ? createDivergedError('The desk')
      : createDamagedFileError(getErrorMessage(error));
  }
  if (db.first('PRAGMA foreign_key_check'))
    throw createDamagedFileError('an item belongs to one that is not there');
}
