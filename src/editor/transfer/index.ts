import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { archiveToFile, describeExport, exportToFile, importFromFile } from '../../client/transfer.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Feature } from '../shell/feature.ts';
import {
  requireAnswer,
  requireConfirmation,
  formatTitle,
  showMessage,
  withProgress,
} from '../shell/prompts.ts';
import { resolveCommandDesk, resolveUsedDesk } from '../shell/targets.ts';

const EXPORT_FILTERS = { 'Handoff Desk export': ['handoffs'] };

/** It starts outside the repository, where an export would be committed by accident. */
async function askSavePath(
  title: string,
  desk: Desk,
  name: string,
  filters: Record<string, string[]> = EXPORT_FILTERS,
): Promise<string> {
  const defaultUri = vscode.Uri.file(join(homedir(), `${basename(desk.client.worktree)}-${name}`));
  return requireAnswer(await vscode.window.showSaveDialog({ title: formatTitle(title), defaultUri, filters }))
    .fsPath;
}

async function runTransfer(
  title: string,
  work: (onProgress: (fraction: number) => void) => Promise<string>,
): Promise<void> {
  showMessage(await withProgress(title, work));
}

// The save dialog has already asked about replacing a file.
const runExport = (desk: Desk, file: string, task?: string) =>
  runTransfer('Exporting', (onProgress) =>
    exportToFile(desk.client, file, { task, replace: true, onProgress }),
  );

async function archiveTasks(desk: Desk, task?: string): Promise<void> {
  const closed = await desk.client.list('tasks', { status: 'closed', limit: 1 });
  if (closed.items.length === 0) return showMessage('No task is closed, so there is nothing to archive.');
  const title = `Archive ${task ?? 'Closed Tasks'}: move out of the desk into a file`;
  const file = await askSavePath(
    title,
    desk,
    `archive-${task ?? new Date().toISOString().slice(0, 10)}.handoffs`,
  );
  await runTransfer('Archiving', (onProgress) =>
    archiveToFile(desk.client, file, { tasks: task ? [task] : undefined, onProgress }),
  );
}

export const registerTransfer: Feature = (shell) => ({
  async exportDesk(argument?: Target) {
    const desk = await resolveUsedDesk(shell, 'Export Desk', argument);
    await runExport(desk, await askSavePath('Export Desk', desk, 'desk.handoffs'));
  },

  exportTask: async ({ desk, id }: Target) =>
    runExport(desk, await askSavePath(`Export ${id}`, desk, `${id}.handoffs`), id),

  async exportMarkdown({ desk, id }: Target) {
    const file = await askSavePath(`Export ${id} as Markdown`, desk, `${id}.md`, {
      Markdown: ['md', 'markdown'],
    });
    await runExport(desk, file, id);
  },

  async import(argument?: Target) {
    const desk = await resolveCommandDesk(shell, 'Import', argument);
    const [picked] = requireAnswer(
      await vscode.window.showOpenDialog({
        title: formatTitle('Import'),
        filters: { ...EXPORT_FILTERS, 'All files': ['*'] },
      }),
    );
    const file = requireAnswer(picked).fsPath;
    const detail = `${await describeExport(file)} Unless it is this desk's own archive, no work is handed out afterwards until you trust the desk.`;
    await requireConfirmation(`Import into ${desk.name}?`, detail, 'Import');
    await runTransfer('Importing', (onProgress) => importFromFile(desk.client, file, { onProgress }));
  },

  archive: async (argument?: Target) =>
    archiveTasks(await resolveUsedDesk(shell, 'Archive Closed Tasks', argument)),
  archiveTask: ({ desk, id }: Target) => archiveTasks(desk, id),
});
