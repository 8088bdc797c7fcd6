import { formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { EXPORT_FILE_TYPE, EXPORT_VERSION } from '../../protocol/export-file.ts';
import type { RowId } from '../../protocol/ids.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { buildIndexNotesSql } from '../search/reindex.ts';
import { readSetting } from '../settings/repository.ts';
import { MAX_ROW_BYTES } from './format.ts';
import type { ExportHeader } from './format.ts';
import {
  isBlobColumn,
  POINTED_AT_SQL,
  POINTER_TABLES,
  listPortableTables,
  buildSubjectsSql,
} from './tables.ts';
import type { Table } from './tables.ts';

const BATCH_LENGTH = 2 ** 20;

/** An export's lines, and the blobs that are to follow them. */
export interface ExportSnapshot {
  lines: string[];
  blobs: string[];
  contents: string;
}

interface Selection {
  table: Table;
  where: string;
  carried: boolean;
}

interface Plan {
  selections: Selection[];
  indexed: string;
}

function planDeskExport(tables: Table[]): Plan {
  const where = ({ name }: Table) => (name === 'settings' ? "name<>'trust_key'" : 'true');
  return {
    selections: tables.map((table) => ({ table, where: where(table), carried: false })),
    indexed: 'true',
  };
}

function planTaskExport(tables: Table[], subjects: string): Plan {
  const selections = tables.flatMap((table): Selection[] => {
    const own = table.name === 'events' ? `subject IN (${subjects})` : table.ofTask;
    const [letter] = Object.entries(POINTER_TABLES).find(([, name]) => name === table.name) ?? [];
    const pointedAt = `id IN (SELECT CAST(substr(ref,3) AS INTEGER) FROM (${POINTED_AT_SQL}) WHERE ref LIKE '${letter}-%')`;
    return [
      ...(own ? [{ table, where: own, carried: false }] : []),
      ...(letter ? [{ table, where: `${pointedAt} AND ${own ?? 'false'} IS NOT true`, carried: true }] : []),
    ];
  });
  const carried = `SELECT ref FROM (${POINTED_AT_SQL}) WHERE substr(ref,1,1) IN ('A','R')`;
  return { selections, indexed: `subject IN (${subjects} UNION ALL ${carried})` };
}

/** Each line is `prefix`, then a list of some of the values, which are JSON already. */
function* formatBatches(prefix: string, values: string[]): Iterable<string> {
  let [start, charCount] = [0, 0];
  for (const [index, value] of values.entries()) {
    charCount += value.length;
    if (charCount < BATCH_LENGTH && index < values.length - 1) continue;
    yield `${prefix}[${values.slice(start, index + 1).join()}]}`;
    [start, charCount] = [index + 1, 0];
  }
}

/** The given tasks, or else the whole desk, as it is at this moment. */
export function takeExportSnapshot(
  call: TransactionContext,
  scope: ExportHeader['scope'],
  root: string,
  tasks?: RowId<'T'>[],
): ExportSnapshot {
  const { db } = call;
  const tables = listPortableTables(db);
  const plan = tasks
    ? planTaskExport(tables, buildSubjectsSql(call.concepts, tables))
    : planDeskExport(tables);
  const lines: string[] = [];
  const blobs = new Set<string>();
  const counts = new Map<string, number>();
  for (const task of tasks ?? [null]) {
    const select = (sql: string) => db.column<string>(sql, ...(task === null ? [] : [task]));
    lines.push(JSON.stringify({ section: task }));
    for (const { table, where, carried } of plan.selections) {
      const { name, columns } = table;
      const from = `FROM ${name} WHERE ${where}`;
      const rows = select(
        `SELECT json_array("${columns.join('","')}") ${from}${table.hasRowid ? ' ORDER BY rowid' : ''}`,
      );
      lines.push(
        ...formatBatches(`${JSON.stringify({ table: name, columns, carried }).slice(0, -1)},"rows":`, rows),
      );
      counts.set(name, (counts.get(name) ?? 0) + rows.length);
      for (const column of rows.length > 0 ? columns.filter(isBlobColumn) : [])
        for (const blob of select(`SELECT ${column} ${from} AND ${column} NOT NULL`)) blobs.add(blob);
    }
    lines.push(...formatBatches('{"index":', select(buildIndexNotesSql(plan.indexed))));
  }
  if (lines.reduce((sum, line) => sum + Buffer.byteLength(line), 0) > MAX_ROW_BYTES) {
    throw new DeskError(
      'too_large',
      'One file holds 256 MB of items, besides stored files. Archive some closed tasks by id first.',
    );
  }
  const contents = ['task', 'handoff', 'record', 'finding', 'artifact']
    .map((noun) => formatCount(counts.get(`${noun}s`) ?? 0, noun))
    .join(', ');
  const numbered = db.all<{ name: string; seq: number }>('SELECT name, seq FROM sqlite_sequence');
  const header: ExportHeader = {
    file: EXPORT_FILE_TYPE,
    version: EXPORT_VERSION,
    scope,
    contents,
    exportedAt: call.now,
    format: db.number('PRAGMA user_version'),
    desk: readSetting(db, 'desk_id') ?? '',
    root,
    sequences: Object.fromEntries(
      numbered
        .filter(({ name }) => tables.some((table) => table.name === name))
        .map(({ name, seq }) => [name, seq]),
    ),
  };
  return { lines: [JSON.stringify(header), ...lines], blobs: [...blobs], contents };
}
