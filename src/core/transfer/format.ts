import { z } from 'zod';
import { DeskError } from '../../protocol/errors.ts';
import { EXPORT_FILE_TYPE } from '../../protocol/export-file.ts';
import type { RowId } from '../../protocol/ids.ts';
import type { IndexNote } from '../search/reindex.ts';

/** An import is one transaction, and so one record of the journal. Stored files do not count. */
export const MAX_ROW_BYTES = 256 * 2 ** 20;

const value = z.union([z.string(), z.number(), z.null()]);

export const headerLine = z.object({
  file: z.literal(EXPORT_FILE_TYPE),
  version: z.int(),
  scope: z.enum(['desk', 'task', 'archive']),
  contents: z.string(),
  exportedAt: z.number(),
  /** The format of the desk's database. */
  format: z.int(),
  desk: z.string(),
  /** The main worktree. */
  root: z.string(),
  /** The highest number given out in each table. */
  sequences: z.record(z.string(), z.int().min(0)),
});

const batchLine = z.object({
  table: z.string(),
  columns: z.array(z.string()),
  /** Rows that the task points at, and that are not its own. */
  carried: z.boolean(),
  rows: z.array(z.array(value)),
});

const indexNote: z.ZodType<IndexNote> = z.tuple([
  z.templateLiteral([z.string(), '-', z.int()]),
  z.string(),
  z.string().nullable(),
  z.number(),
]);

/** After the header: sections, each with its rows and index notes, then the stored files, then the end. */
export const bodyLine = z.union([
  batchLine,
  z.object({ section: z.custom<RowId<'T'>>(Number.isSafeInteger).nullable() }),
  z.object({ index: z.array(indexNote) }),
  z.object({ blob: z.string(), base64: z.string() }),
  z.object({ end: z.literal(true) }),
]);

export type ExportHeader = z.infer<typeof headerLine>;
export type Batch = z.infer<typeof batchLine>;

/** One task or, where `task` is null, the whole desk. */
export interface Section {
  task: RowId<'T'> | null;
  batches: Batch[];
  index: IndexNote[];
}

export interface ExportContents {
  header: ExportHeader;
  sections: Section[];
}

export function createDamagedFileError(reason: string): DeskError {
  return new DeskError(
    'invalid',
    `The file is damaged (${reason}), so nothing was imported. Export it again.`,
  );
}

/** Some columns of a section's table, as objects. */
export function readSectionRows<Row>(
  { batches }: Section,
  name: string,
  selectedColumns: (keyof Row & string)[],
): Row[] {
  return batches
    .filter(({ table }) => table === name)
    .flatMap(({ columns, rows }) => {
      const columnIndexes = selectedColumns.map((column) => [column, columns.indexOf(column)] as const);
      const toRow = (row: unknown[]) =>
        // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Typed like a SQL row; the loader validates it.
        Object.fromEntries(columnIndexes.map(([column, index]) => [column, row[index]])) as Row;
      return rows.map(toRow);
    });
}

export const createNewerFileError = (): DeskError =>
  new DeskError('invalid', 'The file was written by a newer Handoff Desk. Update to import it.');
