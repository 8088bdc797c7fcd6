import { listAllItems } from '../../client/pagination.ts';
import { decideTargets } from '../shell/decisions.ts';
import type { Desk, Target } from '../shell/desk.ts';
import { registerDeskDocuments } from '../shell/documents.ts';
import type { Feature } from '../shell/feature.ts';
import { showLines } from '../shell/files.ts';
import { askChoice, askText, requireConfirmation } from '../shell/prompts.ts';
import { filterSelection, resolveCommandDesk } from '../shell/targets.ts';
import type { TreeNode } from '../shell/tree-row.ts';
import { NO_TASK, createRecordPage } from './page.ts';
import { loadQuestionRows } from './tree-items.ts';

async function pickTask(desk: Desk): Promise<string> {
  const open = desk.isInUse ? await listAllItems(desk.client, 'tasks', { status: 'open' }) : [];
  if (open.length === 0) return NO_TASK;
  const choices = open.map(({ id, goal }) => ({ label: goal, description: id, value: id }));
  return askChoice('Add a record to', [...choices, { label: 'No task', value: NO_TASK }]);
}

/** Notes, decisions, blockers and the rest: reading, adding, correcting and answering them. */
export const registerRecords: Feature = (shell) => {
  const page = createRecordPage(shell);
  const getDocumentUri = registerDeskDocuments(
    shell,
    'handoff-desk-record',
    async ({ desk, id }) => (await desk.client.call('record_text', { id })).content,
  );
  const openRecordText = (target: Target) =>
    showLines(getDocumentUri(target, `${target.id}.md`), target.line);
  // A search hit deep in a long note is shown at its line.
  shell.openers.set('R', (target) => ((target.line ?? 0) > 30 ? openRecordText(target) : page.show(target)));
  shell.needsReview.push(loadQuestionRows);

  return {
    openRecordText,
    correctRecord: (target: Target) => page.show(target, 'correct'),
    settleDecision: (target: Target) => page.show(target, 'settle'),

    async addRecord(argument?: Target) {
      const desk = await resolveCommandDesk(shell, 'Add Record', argument);
      page.show({ desk, id: argument?.id?.startsWith('T-') ? argument.id : await pickTask(desk) }, 'add');
    },

    async answer({ desk, id }: Target) {
      const { lane, content } = await desk.client.get('records', id);
      const note = await askText({ title: `Answer ${lane}`, prompt: content });
      await decideTargets([{ desk, id }], () =>
        desk.client.reply('update', { id, status: 'resolved', note }),
      );
    },

    resolveRecord: (clicked: Target, selection?: TreeNode[]) =>
      decideTargets(filterSelection(['record:resolve'], clicked, selection), ({ desk, id }) =>
        desk.client.reply('update', { id, status: 'resolved' }),
      ),

    async retractRecord(clicked: Target, selection?: TreeNode[]) {
      const targets = filterSelection(['record:retract'], clicked, selection);
      const ids = targets.map(({ id }) => id).join(', ');
      await requireConfirmation(
        `Retract ${ids}?`,
        'Lanes no longer get it when they join or search. The lanes that go by it are told.',
        'Retract',
      );
      await decideTargets(targets, ({ desk, id }) =>
        desk.client.reply('update', { id, status: 'retracted' }),
      );
    },
  };
};
