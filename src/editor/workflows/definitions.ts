import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { type Definition, DeskError } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { readWorkflowFile, formatWorkflowFile } from '../../client/workflow-files.ts';
import { normalizeLaneName } from '../../protocol/lanes.ts';
import type { WorkflowDraft } from '../../webview/workflow/model.ts';
import type { Desk, Target } from '../shell/desk.ts';
import { registerDeskDocuments } from '../shell/documents.ts';
import type { Commands, Shell } from '../shell/feature.ts';
import { requireAnswer, askChoice, requireConfirmation, formatTitle } from '../shell/prompts.ts';
import { resolveCommandDesk } from '../shell/targets.ts';
import { type WorkflowDrafts, isDraftId } from './drafts.ts';
import type { WorkflowPage } from './page.ts';

const FILE_FILTERS = { Workflows: ['json'] };
const BLANK_DEFINITION: Definition = { name: 'New workflow', nodes: [], edges: [] };

/** What the page shows: an agent's proposal, if there is one. */
async function loadLatestDraft({ desk, id }: Target): Promise<WorkflowDraft> {
  const { approved, proposed, revision } = await desk.client.get('workflows', id);
  return {
    definition: proposed ?? approved ?? BLANK_DEFINITION,
    replaces: { id, revision },
    isChanged: false,
  };
}

async function findWorkflowByName(desk: Desk, { name }: Definition) {
  const items = await listAllItems(desk.client, 'workflows');
  return items.find((workflow) => workflow.name.toLowerCase() === name.toLowerCase());
}

/** Commands that make, edit, load and save definitions. */
export function createDefinitionCommands(shell: Shell, page: WorkflowPage, drafts: WorkflowDrafts): Commands {
  const editDraft = (desk: Desk, draft: WorkflowDraft) => page.show(drafts.add(desk, draft), 'edit');
  const getDocumentUri = registerDeskDocuments(
    shell,
    'handoff-desk-workflow',
    async ({ desk, id: address }) => {
      const [id = '', side, revision] = address.split(' ');
      const workflow = await desk.client.get('workflows', id);
      const definition = side === 'approved' ? workflow.approved : workflow.proposed;
      if (!definition || String(workflow.revision) !== revision)
        throw new DeskError('conflict', `${id} has changed since.`);
      return formatWorkflowFile(definition);
    },
  );

  return {
    async newWorkflow(argument?: Target) {
      const desk = await resolveCommandDesk(shell, 'New Workflow', argument);
      const templates = Object.values((await desk.client.call('workflow_format', {})).templates);
      // The view lists nothing until the desk exists, so a first draft would otherwise be out of reach.
      const newDrafts = drafts.list(desk).filter(([, { isChanged, replaces }]) => isChanged && !replaces);
      const choice = await askChoice<Definition | string>('New Workflow', [
        ...templates.map((value) => ({ label: value.name, detail: value.description, value })),
        { label: 'Blank', detail: 'Start from nothing.', value: BLANK_DEFINITION },
        ...newDrafts.map(([value, { definition }]) => ({
          label: definition.name,
          detail: 'Go on with this draft.',
          value,
        })),
      ]);
      if (typeof choice === 'string') page.show({ desk, id: choice }, 'edit');
      else editDraft(desk, { definition: choice, isChanged: false });
    },

    async editWorkflow(target: Target) {
      const { desk, id } = target;
      const [draftId] =
        drafts.list(desk).find(([, { replaces, isChanged }]) => isChanged && replaces?.id === id) ?? [];
      if (draftId) page.show({ desk, id: draftId }, 'edit');
      else editDraft(desk, await loadLatestDraft(target));
    },

    async discardDraft(target: Target) {
      const { definition, replaces, isChanged } = drafts.get(target);
      if (isChanged)
        await requireConfirmation(
          `Discard the draft of ${definition.name}?`,
          'Its changes are not saved anywhere.',
          'Discard',
        );
      drafts.set(target, undefined);
      if (replaces) page.show({ desk: target.desk, id: replaces.id });
      else page.close(target);
      target.desk.invalidate();
    },

    /** Opens the file as a draft, so that the person sees what they are about to approve. */
    async loadWorkflowFile(argument?: vscode.Uri | Target) {
      const title = 'Load Workflow';
      const isFile = argument instanceof vscode.Uri;
      const desk =
        (isFile && shell.desks.findByFile(argument)) ||
        (await resolveCommandDesk(shell, title, isFile ? undefined : argument));
      const defaultUri = vscode.Uri.file(desk.client.worktree);
      const file = isFile
        ? argument
        : requireAnswer(
            (
              await vscode.window.showOpenDialog({
                title: formatTitle(title),
                defaultUri,
                filters: FILE_FILTERS,
              })
            )?.[0],
          );
      const unsaved = vscode.workspace.textDocuments.find(
        ({ uri, isDirty }) => isDirty && uri.fsPath === file.fsPath,
      );
      const source = unsaved?.getText() ?? (await readWorkflowFile(file.fsPath));
      const { data, text } = await desk.client.reply('workflow_check', { definition: source });
      if (!data.definition) throw new DeskError('invalid', `${basename(file.fsPath)}: ${text}`);
      const existing = await findWorkflowByName(desk, data.definition);
      const replaces =
        existing &&
        (await askChoice(`${existing.id} has the same name`, [
          {
            label: `Replace ${existing.id} when I save`,
            value: [{ id: existing.id, revision: existing.revision }],
          },
          { label: 'Keep both; I will rename this one', value: [] },
        ]));
      editDraft(desk, { definition: data.definition, replaces: replaces?.[0], isChanged: false });
    },

    async saveWorkflowFile(target: Target) {
      const { definition } = isDraftId(target.id) ? drafts.get(target) : await loadLatestDraft(target);
      const name = `${normalizeLaneName(definition.name) || 'new'}.workflow.json`;
      const defaultUri = vscode.Uri.file(join(target.desk.client.worktree, name));
      const file = requireAnswer(
        await vscode.window.showSaveDialog({
          title: formatTitle('Save Workflow'),
          defaultUri,
          filters: FILE_FILTERS,
        }),
      );
      await writeFile(file.fsPath, formatWorkflowFile(definition));
      await vscode.window.showTextDocument(file);
    },

    async compareWorkflow({ desk, id }: Target) {
      const { revision } = await desk.client.get('workflows', id);
      const sides = ['approved', 'proposed'].map((side) =>
        getDocumentUri({ desk, id: `${id} ${side} ${revision}` }, `${id} ${side}.json`),
      );
      await vscode.commands.executeCommand('vscode.diff', ...sides, `${id}: approved ↔ proposed`);
    },

    async deleteWorkflow(target: Target) {
      const { desk, id } = target;
      const { name } = await desk.client.get('workflows', id);
      await requireConfirmation(`Delete ${id}, ${name}?`, 'Its runs go on and stay readable.', 'Delete');
      await desk.client.call('workflow', { action: 'delete', id });
      page.close(target);
    },
  };
}
