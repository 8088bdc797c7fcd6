import { DeskError } from '../../protocol/errors.ts';
import { toRowId } from '../../protocol/ids.ts';
import type { SqlValue } from '../../store/storage.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { ListQuery, Page } from './operation.ts';

export function createCursorError(): DeskError {
  return new DeskError(
    'invalid',
    'That cursor is not from this call, or has expired. Repeat the call without it.',
  );
}

/** A condition with its parameters. It is left out when one of them is undefined. */
export type Filter = [condition: string, ...params: (SqlValue | undefined)[]];

export function createTaskFilter({ task }: ListQuery, column = 'task'): Filter {
  return [`${column}=?`, task === undefined ? undefined : toRowId(task)];
}

interface PageSource {
  select: string;
  key: string;
  filters: Filter[];
  /** Each is queried separately, through its own index. An OR would read every match before it could sort them. */
  eitherOf?: Filter[];
}

/** The rows that name a lane in any of these columns. */
export function createLaneFilters({ of }: ListQuery, ...columns: string[]): Filter[] {
  return of === undefined ? [] : columns.map((column) => [`${column}=?`, of]);
}

/** One page, newest first unless `order` is `oldest`, found by key so that it costs the same at any depth. */
export function selectPage<Row extends { position: number }>(
  db: Transaction,
  { select, key, filters, eitherOf = [] }: PageSource,
  { cursor, limit, order }: Pick<ListQuery, 'cursor' | 'limit' | 'order'>,
): Page<Row> {
  if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) throw createCursorError();
  const isAscending = order === 'oldest';
  const pastCursor: Filter = isAscending
    ? [`${key}>?`, Number(cursor ?? 0)]
    : [`${key}<?`, Number(cursor ?? Number.MAX_SAFE_INTEGER)];
  const selectRows = (candidates: Filter[]) => {
    const activeFilters = candidates.filter(
      (filter): filter is [string, ...SqlValue[]] => !filter.includes(undefined),
    );
    const where = activeFilters.map(([condition]) => `(${condition})`).join(' AND ');
    const sql = `SELECT ${key} AS position, ${select} WHERE ${where} ORDER BY ${key} ${isAscending ? 'ASC' : 'DESC'} LIMIT ?`;
    return db.all<Row>(sql, ...activeFilters.flatMap((filter) => filter.slice(1)), limit + 1);
  };
  const rows =
    eitherOf.length === 0
      ? selectRows([pastCursor, ...filters])
      : eitherOf
          .flatMap((alternative) => selectRows([pastCursor, alternative, ...filters]))
          .sort((a, b) => (isAscending ? a.position - b.position : b.position - a.position))
          .filter((row, index, all) => row.position !== all[index - 1]?.position);
  const items = rows.slice(0, limit);
  return { items, cursor: rows.length > limit ? String(items.at(-1)?.position) : undefined };
}

export type Positioned<Row> = Row & { position: number };

export function mapPage<From, To>(page: Page<From>, convert: (row: From) => To): Page<To> {
  return { items: page.items.map(convert), cursor: page.cursor };
}
