import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { joinLines, formatCount } from '../common/text.ts';
import { DeskError } from '../protocol/errors.ts';
import type { DeskClient } from './client.ts';
import { verifyExportFile, readExportChunks, writeFileAtomically } from './export-file.ts';

const MAX_ATTEMPTS = 8;

interface ProgressOptions {
  /** From 0 to 1. */
  onProgress?: (fraction: number) => void;
}

class TransferInterruptedError extends Error {}

function requireTransferResult<Result>(result: Result | null): Result {
  if (result === null) throw new TransferInterruptedError();
  return result;
}

/** A transfer lives in the host's memory, so it starts again when the host has. */
async function runTransfer(attempt: (transfer: string) => Promise<string>): Promise<string> {
  for (let attempts = 0; attempts < MAX_ATTEMPTS; attempts++) {
    try {
      return await attempt(randomUUID());
    } catch (error) {
      if (!(error instanceof TransferInterruptedError)) throw error;
    }
  }
  throw new DeskError(
    'unavailable',
    'The transfer was interrupted each time, and nothing was changed. Try again.',
  );
}

type ExportRequest = { transfer: string; tasks?: string[]; archive?: boolean };

async function downloadExport(
  desk: DeskClient,
  file: string,
  request: ExportRequest,
  { onProgress }: ProgressOptions,
) {
  const { contents, lines, kept } = await desk.call('export_start', request);
  let missingCount = 0;
  async function* readChunks() {
    for (let from: number | null = 0; from !== null;) {
      onProgress?.(from / lines);
      const piece: { text: string; next: number | null; missing: string[] } = requireTransferResult(
        await desk.call('export_read', { transfer: request.transfer, from }),
      );
      missingCount += piece.missing.length;
      yield piece.text;
      from = piece.next;
    }
  }
  await writeFileAtomically(file, readChunks(), true);
  const loss =
    missingCount > 0 && `It lacks ${formatCount(missingCount, 'stored file')} that the desk has lost.`;
  return joinLines(`${contents} to ${file}.`, loss, ...kept);
}

/** An earlier export may be replaced, anything else only when asked for, and an archive never. */
async function checkExportTarget(file: string, replace: boolean): Promise<void> {
  const stat = fs.statSync(file, { throwIfNoEntry: false });
  if (stat && !stat.isFile()) throw new DeskError('invalid', `${file} is not a file. Name a file to write.`);
  if (!stat?.size) return;
  const existingHeader = await verifyExportFile(file).catch(() => undefined);
  if (existingHeader?.scope === 'archive')
    throw new DeskError(
      'conflict',
      `${file} is an archive, and may be the only copy of its tasks. Choose another name.`,
    );
  if (!existingHeader && !replace)
    throw new DeskError('conflict', `${file} exists. Choose another name, or add --force to replace it.`);
}

/** A name that ends in `.md` gives a task as Markdown. */
export async function exportToFile(
  desk: DeskClient,
  file: string,
  { task, replace = false, ...progress }: ProgressOptions & { task?: string; replace?: boolean } = {},
): Promise<string> {
  await checkExportTarget(file, replace);
  if (/\.(?:md|markdown)$/i.test(file)) {
    if (!task) throw new DeskError('invalid', 'Markdown holds one task. Name it with --task.');
    const { markdown } = await desk.call('task_markdown', { id: task });
    await writeFileAtomically(file, [markdown], false);
    return `Exported ${task.toUpperCase()} as Markdown to ${file}.`;
  }
  const tasks = task ? [task] : undefined;
  return `Exported ${await runTransfer((transfer) => downloadExport(desk, file, { transfer, tasks }, progress))}`;
}

/** By default every closed task. They leave the desk only when the file has been synced and read back. */
export async function archiveToFile(
  desk: DeskClient,
  file: string,
  { tasks, ...progress }: ProgressOptions & { tasks?: string[] } = {},
): Promise<string> {
  if (fs.existsSync(file))
    throw new DeskError('conflict', `${file} exists, and an archive replaces nothing. Choose another name.`);
  return runTransfer(async (transfer) => {
    const outcome = await downloadExport(desk, file, { transfer, tasks, archive: true }, progress);
    await verifyExportFile(file);
    requireTransferResult(await desk.call('archive_finish', { transfer }));
    return `Archived ${outcome}`;
  });
}

/** Checks a file, and says what it holds. */
export async function describeExport(file: string): Promise<string> {
  const { contents, exportedAt } = await verifyExportFile(file);
  return `${file} holds ${contents}, as of ${new Date(exportedAt).toLocaleString()}.`;
}

export async function importFromFile(
  desk: DeskClient,
  file: string,
  { onProgress }: ProgressOptions = {},
): Promise<string> {
  await verifyExportFile(file);
  return runTransfer(async (transfer) => {
    let number = 0;
    for await (const { piece, fraction } of readExportChunks(file)) {
      requireTransferResult(
        await desk.call('import_add', { transfer, piece: number++, base64: piece.toString('base64') }),
      );
      onProgress?.(fraction);
    }
    return requireTransferResult(await desk.call('import_finish', { transfer })).outcome;
  });
}
