import * as vscode from 'vscode';
import { DeskError } from '../../client/index.ts';
import { formatRangeSuffix } from '../../protocol/artifacts.ts';
import { pickHandoff } from '../handoffs/picker.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Feature } from '../shell/feature.ts';
import { requireConfirmation } from '../shell/prompts.ts';
import { resolveCommandDesk, openItem } from '../shell/targets.ts';
import { createFixSeed, sendForReview } from './briefs.ts';
import { Composer } from './page.ts';

const NEW_HANDOFF_TITLE = 'New Handoff';

function formatSelectionPointer(file: vscode.Uri, { start, end, isEmpty }: vscode.Selection): string {
  // A selection of whole lines ends at the start of the next.
  const lastLine = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
  return isEmpty
    ? file.fsPath
    : `${file.fsPath}:${start.line + 1}${lastLine > start.line + 1 ? `-${lastLine}` : ''}`;
}

/** An agent gets what is on disk, so lines that are only in the editor would point at other text. */
async function confirmAndSaveFiles(files: vscode.Uri[]): Promise<void> {
  const paths = new Set(files.map(({ fsPath }) => fsPath));
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && paths.has(uri.fsPath),
  );
  if (unsaved.length === 0) return;
  await requireConfirmation('Save before handing off?', 'A handoff links files as they are on disk.', 'Save');
  await Promise.all(unsaved.map((document) => document.save()));
}

/** Handoffs from the person. */
export const registerCompose: Feature = (shell) => {
  const composer = new Composer(shell);
  /** Saves `files`, and returns the form that they go into. */
  async function prepareForm(files: vscode.Uri[]): Promise<Target> {
    const [first] = files;
    if (first?.scheme !== 'file') throw new DeskError('invalid', 'Open a file of the project first.');
    const desk = await resolveCommandDesk(shell, NEW_HANDOFF_TITLE, { desk: shell.desks.findByFile(first) });
    await confirmAndSaveFiles(files);
    return { desk, id: NEW_HANDOFF_TITLE };
  }

  return {
    newHandoff: async (argument?: Partial<Target>) =>
      composer.open(
        { desk: await resolveCommandDesk(shell, NEW_HANDOFF_TITLE, argument), id: NEW_HANDOFF_TITLE },
        {},
      ),
    newHandoffTo: ({ desk, id }: Target) =>
      composer.open({ desk, id: `${NEW_HANDOFF_TITLE} to ${id}` }, { start: { to: id } }),
    async handOffFiles(clicked: vscode.Uri, selection?: vscode.Uri[]) {
      const files = selection?.length ? selection : [clicked];
      await composer.open(await prepareForm(files), { artifacts: files.map(({ fsPath }) => fsPath) });
    },
    async handOffSelection() {
      const editor = vscode.window.activeTextEditor;
      const form = await prepareForm(editor ? [editor.document.uri] : []);
      // Read after the save, which may format the file.
      const artifacts =
        editor?.selections.map((selection) => formatSelectionPointer(editor.document.uri, selection)) ?? [];
      // Pinned now, because the file can change before the form is sent.
      const { items } = await form.desk.client.call('artifact_pin', { artifacts });
      form.desk.subscribeIfExists();
      const selections = items.map(({ id, target, lines }) => ({
        id,
        name: target + formatRangeSuffix(lines),
      }));
      await composer.open(form, { selections });
    },
    async handOffFindings(desk: Desk, ids: string[]) {
      const findings = await Promise.all(ids.map((id) => desk.client.get('findings', id)));
      await composer.open({ desk, id: `Fix ${ids.join(' ')}` }, createFixSeed(findings));
    },
    async reviewWith(clicked?: Target) {
      const target = clicked ?? (await pickHandoff(shell, 'Review With…', { group: 'returned' }));
      await openItem(shell, { desk: target.desk, id: await sendForReview(target) });
    },
  };
};
