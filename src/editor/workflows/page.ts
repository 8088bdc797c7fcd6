import { listAllItems } from '../../client/pagination.ts';
import { formatActorName } from '../../webview/shared/labels.ts';
import type { WorkflowDraft, WorkflowAction, WorkflowModel } from '../../webview/workflow/model.ts';
import { runCommand } from '../shell/commands.ts';
import { decideTargets } from '../shell/decisions.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { PagePanel } from '../shell/pages.ts';
import { requireConfirmation } from '../shell/prompts.ts';
import { openItem } from '../shell/targets.ts';
import { type WorkflowDrafts, isDraftId } from './drafts.ts';

export type WorkflowPage = PagePanel<WorkflowModel, WorkflowAction>;

const MAX_SHOWN_RETURNS = 3;

async function loadRunModel({ desk: { client }, id }: Target): Promise<WorkflowModel> {
  const run = await client.get('runs', id);
  const handoffIds = run.steps.flatMap((step) => (step.status === 'running' ? step.about : []));
  const handoffs = await Promise.all(
    handoffIds.slice(0, MAX_SHOWN_RETURNS).map((handoffId) => client.get('handoffs', handoffId)),
  );
  const summaries = handoffs.map((handoff) => [handoff.id, handoff.returns.at(-1)?.summary ?? ''] as const);
  return { type: 'run', run, summaries: Object.fromEntries(summaries) };
}

async function loadWorkflowModel(drafts: WorkflowDrafts, target: Target): Promise<WorkflowModel> {
  const { desk, id } = target;
  if (isDraftId(id)) {
    const draft = drafts.get(target);
    const { problems } = await desk.client.call('workflow_check', { definition: draft.definition });
    return { type: 'draft', draft, problems, lanes: await desk.listLaneNames() };
  }
  if (id.startsWith('X-')) return loadRunModel(target);
  if (id.startsWith('S-')) return { type: 'schedule', schedule: await desk.client.get('schedules', id) };
  return {
    type: 'workflow',
    workflow: await desk.client.get('workflows', id),
    lanes: await desk.listLaneNames(),
  };
}

function formatPageTitle(model: WorkflowModel): string {
  if (model.type === 'draft') return `Draft: ${model.draft.definition.name}`;
  if (model.type === 'schedule') return `${model.schedule.id} ${model.schedule.does}`;
  const { id, name } = model.type === 'run' ? model.run : model.workflow;
  return `${id} ${name}`;
}

/** The workflow may have been changed or deleted while the draft lay open. */
async function resolveReplacedWorkflow(
  desk: Desk,
  { replaces }: WorkflowDraft,
): Promise<WorkflowDraft['replaces']> {
  if (!replaces) return undefined;
  const items = await listAllItems(desk.client, 'workflows');
  const current = items.find(({ id }) => id === replaces.id);
  if (current && current.revision !== replaces.revision)
    await requireConfirmation(
      `${current.id} has changed since you began.`,
      `Saving replaces what ${formatActorName(current.author)} saved.`,
      'Replace',
    );
  return current && { id: current.id, revision: current.revision };
}

async function handleWorkflowAction(
  shell: Shell,
  drafts: WorkflowDrafts,
  action: WorkflowAction,
  target: Target,
): Promise<unknown> {
  const { desk, id } = target;
  const openResult = (item: { id: string }) => openItem(shell, { desk, id: item.id });
  switch (action.type) {
    case 'open':
      return openResult(action);
    case 'start':
      return runCommand('startAgent', { desk, id: action.id });
    case 'command':
      return runCommand(action.name, target);
    case 'run':
      return openResult(await desk.client.call('workflow', { action: 'run', id, inputs: action.inputs }));
    case 'retry':
      return desk.client.call('workflow', { action: 'retry', id, node: action.node });
    case 'sendBack':
      return decideTargets([target], () =>
        desk.client.reply('gate_send_back', {
          id,
          node: action.node,
          revision: action.revision,
          reason: action.reason,
        }),
      );
    case 'change': {
      const before = drafts.get(target);
      drafts.set(target, { ...before, definition: action.definition, isChanged: true });
      // The view lists a draft by its name, once it has changed.
      return (!before.isChanged || before.definition.name !== action.definition.name) && desk.invalidate();
    }
    case 'save': {
      const replaces = await resolveReplacedWorkflow(desk, drafts.get(target));
      await openResult(
        await desk.client.call('workflow', { action: 'save', definition: action.definition, ...replaces }),
      );
      drafts.set(target, undefined);
      return desk.invalidate();
    }
    case 'accept':
    case 'reject': {
      const { type, ...decision } = action;
      return decideTargets([target], () => desk.client.reply(type, { id, ...decision }));
    }
  }
}

/** The page that shows a workflow, a run, a schedule or a draft. */
export function createWorkflowPage(shell: Shell, drafts: WorkflowDrafts): WorkflowPage {
  return new PagePanel(shell, {
    name: 'workflow',
    title: formatPageTitle,
    load: (target) => loadWorkflowModel(drafts, target),
    handleAction: (action, target) => handleWorkflowAction(shell, drafts, action, target),
  });
}
