import * as vscode from 'vscode';
import { DeskError, type DeskEvent } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { formatList } from '../../common/text.ts';
import { coalesceCalls } from '../shell/coalesce.ts';
import { prefixDeskName } from '../shell/desk-scope.ts';
import type { Target } from '../shell/desk.ts';
import { DraftStorage } from '../shell/draft-storage.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { askChoice, requireConfirmation } from '../shell/prompts.ts';
import { resolveUsedDesk } from '../shell/targets.ts';
import { DeskTree } from '../shell/tree.ts';
import { createDefinitionCommands } from './definitions.ts';
import { WorkflowDrafts } from './drafts.ts';
import { createWorkflowPage, type WorkflowPage } from './page.ts';
import { createScheduleCommands } from './schedules.ts';
import { loadApprovalRows, loadWorkflowGroups } from './tree-items.ts';

const NOTICE_PAUSE_MS = 10_000;

async function pickWorkflow(shell: Shell, title: string): Promise<Target> {
  const desk = await resolveUsedDesk(shell, title);
  const items = await listAllItems(desk.client, 'workflows');
  const choices = items
    .filter(({ allowedActions }) => allowedActions.includes('run'))
    .map(({ id, name, description }) => ({
      label: name,
      description: id,
      detail: description,
      value: { desk, id },
    }));
  if (choices.length === 0)
    throw new DeskError('not_found', 'There is no approved workflow. Make one with New Workflow.');
  return askChoice(title, choices);
}

/** A failed run waits in no list of the person's, so it is announced. Failures close together share a message. */
function watchRunFailures(shell: Shell, page: WorkflowPage): vscode.Disposable {
  const failed: Target[] = [];
  const showFailures = async () => {
    const runs = failed.splice(0);
    const [first] = runs;
    const message = `Workflow run ${formatList(
      runs.map(({ id }) => id),
      3,
    )} failed.`;
    if (first)
      void vscode.window
        .showWarningMessage(prefixDeskName(message, first.desk), 'Show Run')
        .then((button) => button && page.show(first));
  };
  const scheduleNotification = coalesceCalls(showFailures, shell.log, NOTICE_PAUSE_MS);
  let rejection: DeskEvent | undefined;
  return shell.desks.onDidChange(({ desk, event }) => {
    if (event?.type === 'run.gate_rejected') rejection = event;
    if (event?.type !== 'run.failed' || !event.subject) return;
    // The person who rejected a gate knows that this failed the run. One transaction's events share their time.
    if (rejection?.subject === event.subject && rejection.at === event.at) return;
    if (!vscode.workspace.getConfiguration('handoffDesk').get('workflows.notifyOnFailure')) return;
    failed.push({ desk, id: event.subject });
    scheduleNotification();
  });
}

/** The Workflows view, its page, and the gates and approvals under Needs review. */
export const registerWorkflows: Feature = (shell) => {
  const drafts = new WorkflowDrafts(new DraftStorage(shell.context));
  const page = createWorkflowPage(shell, drafts);
  new DeskTree(shell, 'workflows', (desk) => loadWorkflowGroups(desk, drafts));
  shell.needsReview.push(loadApprovalRows);
  // A draft's id starts with a small d.
  for (const letter of 'WXSd') shell.openers.set(letter, (target) => page.show(target));
  shell.context.subscriptions.push(watchRunFailures(shell, page));

  return {
    ...createDefinitionCommands(shell, page, drafts),
    ...createScheduleCommands(shell, page),

    /** A workflow with inputs opens at its form. */
    async runWorkflow(clicked?: Target) {
      const { desk, id } = clicked ?? (await pickWorkflow(shell, 'Run Workflow'));
      const { inputs } = await desk.client.get('workflows', id);
      if (Object.keys(inputs).length > 0) return page.show({ desk, id }, 'run');
      page.show({ desk, id: (await desk.client.call('workflow', { action: 'run', id })).id });
    },

    async cancelRun({ desk, id }: Target) {
      await requireConfirmation(
        `Cancel ${id}?`,
        'Its open handoffs are cancelled, and their agents are told to stop.',
        'Cancel Run',
      );
      await desk.client.call('workflow', { action: 'cancel', id });
    },

    retryRun: ({ desk, id }: Target) => desk.client.call('workflow', { action: 'retry', id }),
  };
};
