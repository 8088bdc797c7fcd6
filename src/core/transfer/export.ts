import { DeskError } from '../../protocol/errors.ts';
import { formatId, type RowId } from '../../protocol/ids.ts';
import { args, flag, id, integer, setOf } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { PrepareContext, Step } from '../kernel/operation.ts';
import { ignoreMissingBlob } from '../search/sources.ts';
import { requireTask } from '../tasks/repository.ts';
import { selectArchivableTasks, prepareArchive } from './archive.ts';
import { takeExportSnapshot } from './snapshot.ts';
import type { ExportSnapshot } from './snapshot.ts';
import { INTERRUPTED, getMainWorktree, TransferRegistry, transferId } from './transfer-registry.ts';

const CHUNK_LENGTH = 4 * 2 ** 20;

const downloads = new TransferRegistry<ExportSnapshot & { archived?: RowId<'T'>[] }>();

export const exportStartOperation = defineOperation({
  name: 'export_start',
  description:
    'Take a snapshot of the desk or of some tasks, to be read with export_read. With `archive`, of closed tasks: by default all that nothing open needs.',
  access: 'person',
  effect: 'read',
  teamRole: 'reviewer',
  input: args({ transfer: transferId, tasks: setOf(id('T'), 10_000).optional(), archive: flag.optional() }),
  async handle({ transfer, tasks: taskIds, archive }, desk) {
    const root = await getMainWorktree(desk);
    return (call) => {
      const tasks = taskIds?.map((task) => requireTask(call.db, task).id);
      const choice = archive ? selectArchivableTasks(call, tasks) : undefined;
      const scope = tasks ? 'task' : 'desk';
      const snapshot = takeExportSnapshot(call, choice ? 'archive' : scope, root, choice?.tasks ?? tasks);
      downloads.add(desk, transfer, { ...snapshot, archived: choice?.tasks });
      const { contents, lines, blobs } = snapshot;
      return {
        data: { contents, lines: lines.length + blobs.length, kept: choice?.kept ?? [] },
        text: contents,
      };
    };
  },
});

export interface ExportChunk {
  text: string;
  /** The line to read from next. Null at the end. */
  next: number | null;
  /** The hashes of stored files that the desk has lost. */
  missing: string[];
}

async function readChunk(
  desk: PrepareContext,
  { lines, blobs }: ExportSnapshot,
  from: number,
): Promise<ExportChunk> {
  const chunk: ExportChunk = { text: '', next: from, missing: [] };
  for (let index = from; chunk.text.length < CHUNK_LENGTH; chunk.next = ++index) {
    const blob = blobs[index - lines.length];
    if (index < lines.length) chunk.text += `${lines[index]}\n`;
    else if (blob === undefined) return { ...chunk, text: `${chunk.text}{"end":true}\n`, next: null };
    else {
      const bytes = await desk.blobs.get(blob).catch(ignoreMissingBlob);
      if (typeof bytes === 'string') chunk.missing.push(blob);
      else chunk.text += `${JSON.stringify({ blob, base64: bytes.toString('base64') })}\n`;
    }
  }
  return chunk;
}

export const exportReadOperation = defineOperation({
  name: 'export_read',
  description:
    'The next lines of an export, from line 0 on. Gzipped, they are the file. Null means that the transfer was interrupted and must start again.',
  access: 'person',
  effect: 'read',
  teamRole: 'reviewer',
  input: args({ transfer: transferId, from: integer(0, 1e9) }),
  async handle({ transfer, from }, desk): Promise<Step<ExportChunk | null>> {
    const download = downloads.find(desk, transfer);
    if (!download) return INTERRUPTED;
    const chunk = await readChunk(desk, download, from);
    if (chunk.next === null && !download.archived) downloads.delete(desk, transfer);
    return () => ({ data: chunk, text: chunk.text });
  },
});

export const archiveFinishOperation = defineOperation({
  name: 'archive_finish',
  description:
    "Take an archive's tasks off the desk. Call it only once the file is safely on disk. Null means that the transfer must start again.",
  access: 'person',
  effect: 'write',
  teamRole: 'admin',
  input: args({ transfer: transferId }),
  async handle({ transfer }, desk): Promise<Step<{ tasks: string[] } | null>> {
    const download = downloads.find(desk, transfer);
    if (!download) return INTERRUPTED;
    const { archived, lines } = download;
    if (!archived)
      throw new DeskError('invalid', 'That transfer is no archive. Start one with archive=true.');
    downloads.delete(desk, transfer);
    const remove = await prepareArchive(desk);
    return (call) => {
      const currentLines = takeExportSnapshot(
        call,
        'archive',
        '',
        selectArchivableTasks(call, archived).tasks,
      ).lines;
      // Only what the file holds may go. The first line is the header.
      if (
        currentLines.length !== lines.length ||
        currentLines.some((line, index) => index > 0 && line !== lines[index])
      )
        return INTERRUPTED(call);
      remove(call, archived);
      const tasks = archived.map((task) => formatId('T', task));
      return { data: { tasks }, text: `${tasks.join(' ')} archived.` };
    };
  },
});
