import type { RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { Concept } from '../kernel/operation.ts';

// Export and import read the schema, so a concept needs no code to include its tables.

/** What is of use only to this host, or is rebuilt from the rest. */
const LOCAL_TABLES = [
  'replies',
  'connection_lanes',
  'conversations',
  'conversation_subjects',
  'reservations',
  'search_entries',
  'undo_log',
  'worktree_paths',
];

export interface Table {
  name: string;
  columns: string[];
  hasRowid: boolean;
  /** Selects the rows that belong to the task `?1`, in a table that can have any. */
  ofTask: string | undefined;
}

export const isBlobColumn = (column: string): boolean => /(?:^|_)blob$/.test(column);

/** A row belongs to the task that it references, or to that of a row with which it is deleted. */
function buildTaskCondition(db: Transaction, name: string): string | undefined {
  if (name === 'tasks') return 'id=?1';
  const owners = db.all<{ table: string; from: string }>(
    `SELECT "table", "from" FROM pragma_foreign_key_list(?1)
     WHERE "table"='tasks' OR (on_delete='CASCADE' AND "table"<>?1)`,
    name,
  );
  const conditions = owners.flatMap(({ table, from }) => {
    const owner = buildTaskCondition(db, table);
    return owner ? [`"${from}" IN (SELECT id FROM ${table} WHERE ${owner})`] : [];
  });
  return conditions.length > 0 ? `(${conditions.join(' OR ')})` : undefined;
}

export function listPortableTables(db: Transaction): Table[] {
  const sql = `SELECT name, wr FROM pragma_table_list
    WHERE schema='main' AND type='table' AND name NOT LIKE 'sqlite%' ORDER BY name`;
  return db
    .all<{ name: string; wr: number }>(sql)
    .filter(({ name }) => !LOCAL_TABLES.includes(name))
    .map(({ name, wr }) => ({
      name,
      columns: db.column<string>('SELECT name FROM pragma_table_info(?)', name),
      hasRowid: wr === 0,
      ofTask: buildTaskCondition(db, name),
    }));
}

/** Selects the ids, such as `H-12`, of the task `?1` and its items. */
export function buildSubjectsSql(concepts: readonly Concept[], tables: Table[]): string {
  return concepts
    .flatMap(({ kinds }) => kinds ?? [])
    .flatMap(({ name, prefix }) => {
      const ofTask = tables.find((table) => table.name === name)?.ofTask;
      return prefix && ofTask ? [`SELECT '${prefix}-'||id FROM ${name} WHERE ${ofTask}`] : [];
    })
    .join(' UNION ALL ');
}

/** Selects the ids that the handoffs of the task `?1` point at. */
export const POINTED_AT_SQL =
  'SELECT ref FROM handoff_refs WHERE handoff IN (SELECT id FROM handoffs WHERE task=?1)';

/** The tables that pointers lead to, by the letter of their ids. Only these keep a text in a blob. */
export const POINTER_TABLES = { A: 'artifacts', R: 'records' };

export function deleteTask(db: Transaction, tables: Table[], task: RowId<'T'>): void {
  const owned = tables.filter(({ name, ofTask }) => ofTask && name !== 'tasks');
  for (const { name, ofTask } of owned) db.write(`DELETE FROM ${name} WHERE ${ofTask}`, task);
  db.write('DELETE FROM tasks WHERE id=?', task);
}

/** Until the commit, rows can then come and go in any order. */
export function deferForeignKeys(db: Transaction): void {
  db.write('PRAGMA defer_foreign_keys = ON;');
}
