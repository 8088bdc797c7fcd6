import { DeskError } from '../../protocol/errors.ts';
import type { IdPrefixes, RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';

/** For tables declared AUTOINCREMENT, whose numbers are never used again, even after archiving. */
export function getNextRowId<Table extends keyof IdPrefixes>(
  db: Transaction,
  table: Table,
): RowId<IdPrefixes[Table]>;
export function getNextRowId(db: Transaction, table: string): number;
export function getNextRowId(db: Transaction, table: string): number {
  return db.number('SELECT seq FROM sqlite_sequence WHERE name=?', table) + 1;
}

export function requireRow<Row>(row: Row | undefined, id: string, kind: string): Row {
  if (row === undefined) {
    throw new DeskError(
      'not_found',
      `There is no ${id} on this desk. Find the id with list kind=${kind}.`,
      id,
    );
  }
  return row;
}
