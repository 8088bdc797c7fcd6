import type { Approval, RunRow, ScheduleRow, WorkflowRow } from '../../client/index.ts';
import { formatList, formatCount } from '../../common/text.ts';
import { SCHEDULE_HOST_NOTICE } from '../../protocol/schedules.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import {
  GATE_APPEARANCE,
  getRunAppearance,
  SCHEDULE_APPEARANCES,
  WORKFLOW_APPEARANCES,
} from '../../webview/workflow/appearance.ts';
import type { Desk } from '../shell/desk.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { loadPagedList } from '../shell/pagination.ts';
import { createGroupRows, type TreeRow, formatTooltip } from '../shell/tree-row.ts';
import type { WorkflowDrafts } from './drafts.ts';

const RECENT_RUN_COUNT = 10;
const APPROVAL_ICONS = {
  gate: GATE_APPEARANCE.icon[0],
  workflow: 'type-hierarchy-sub',
  run: 'play',
  schedule: 'calendar',
  blocked_schedule: 'warning',
};

const isOpenRun = ({ status }: RunRow) => status === 'pending' || status === 'running';

function toRunTreeRow(run: RunRow): TreeRow {
  const { id, status, name } = run;
  const { label, icon } = getRunAppearance(run);
  const taskNodes = status === 'failed' ? run.failed : run.running;
  const currentNodes = run.gates.length > 0 ? run.gates : taskNodes;
  const location = currentNodes.length > 0 && `at ${formatList(currentNodes, 2)}`;
  return {
    key: id,
    label: `${id} ${name}`,
    description: joinLabels(
      [label.toLowerCase(), location].filter(Boolean).join(' '),
      isOpenRun(run) && `${run.settledCount}/${run.nodeCount}`,
    ),
    timestamp: run.updatedAt,
    icon,
    tooltip: formatTooltip(
      joinLabels(id, label, name),
      run.reason,
      ['Started by', run.event?.type ?? run.schedule ?? run.starter],
      ...Object.entries(run.inputs),
    ),
    item: { id },
    tags: toMenuTags('run', run.allowedActions),
    command: 'open',
  };
}

function toWorkflowTreeRow(workflow: WorkflowRow): TreeRow {
  const { id, status, name, description, nodeCount, triggers } = workflow;
  const { label, icon } = WORKFLOW_APPEARANCES[status];
  return {
    key: id,
    label: name,
    description: joinLabels(
      id,
      status !== 'approved' && label.toLowerCase(),
      formatCount(nodeCount, 'node'),
      triggers.length > 0 && `on ${formatList(triggers, 2)}`,
    ),
    icon,
    tooltip: formatTooltip(joinLabels(id, label, name), description),
    item: { id },
    tags: toMenuTags('workflow', workflow.allowedActions),
    command: 'open',
  };
}

function toScheduleTreeRow(schedule: ScheduleRow): TreeRow {
  const { id, status, does, when, next, last, problem } = schedule;
  const { label, icon } = SCHEDULE_APPEARANCES[status];
  return {
    key: id,
    label: does,
    description: joinLabels(
      status === 'active' ? next[0] && `next ${next[0].words}` : label.toLowerCase(),
      when,
    ),
    icon,
    tooltip: formatTooltip(
      joinLabels(id, label, does),
      when,
      problem,
      ['Next', next.map(({ words }) => words).join('; ')],
      ['Last', last?.result],
      SCHEDULE_HOST_NOTICE,
    ),
    item: { id },
    tags: toMenuTags('schedule', schedule.allowedActions),
    command: 'open',
  };
}

/** The Workflows view's top level. */
export async function loadWorkflowGroups(desk: Desk, drafts: WorkflowDrafts): Promise<TreeRow[]> {
  const [open, recent, workflows, schedules] = await Promise.all([
    loadPagedList(desk, 'runs', { status: 'open' }),
    loadPagedList(desk, 'runs', {}, RECENT_RUN_COUNT),
    loadPagedList(desk, 'workflows', {}),
    loadPagedList(desk, 'schedules', {}),
  ]);
  const unsaved = drafts.list(desk).flatMap(([id, { definition, replaces, isChanged }]): TreeRow[] => {
    const description = replaces ? `unsaved edit of ${replaces.id}` : 'unsaved';
    const row: TreeRow = {
      key: id,
      label: definition.name,
      description,
      icon: ['edit'],
      item: { id },
      tags: toMenuTags('draft', []),
      command: 'open',
    };
    return isChanged ? [row] : [];
  });
  const ended = recent.items.filter((run) => !isOpenRun(run));
  const hostNoticeRow: TreeRow = {
    key: 'host',
    label: 'These fire only while the desk is running',
    icon: ['info'],
    tooltip: formatTooltip('Schedules', SCHEDULE_HOST_NOTICE),
  };
  return [
    ...createGroupRows('Open runs', open.items.length, [...open.items.map(toRunTreeRow), ...open.more]),
    ...createGroupRows('Workflows', unsaved.length + workflows.items.length, [
      ...unsaved,
      ...workflows.items.map(toWorkflowTreeRow),
      ...workflows.more,
    ]),
    ...createGroupRows('Schedules', schedules.items.length, [
      ...schedules.items.map(toScheduleTreeRow),
      ...schedules.more,
      hostNoticeRow,
    ]),
    ...createGroupRows('Recent runs', ended.length, [...ended.map(toRunTreeRow), ...recent.more]),
  ];
}

function toApprovalTreeRow(approval: Approval): TreeRow {
  const { kind, id, node, revision, title, detail, since } = approval;
  const isBlocked = kind === 'blocked_schedule';
  const heading = isBlocked ? 'Blocked schedule' : 'Needs approval';
  return {
    key: `${id} ${node}`,
    label: title,
    description: joinLabels(id, isBlocked && 'blocked', detail),
    timestamp: since,
    icon: [APPROVAL_ICONS[kind], GATE_APPEARANCE.icon[1]],
    tooltip: formatTooltip(joinLabels(id, kind === 'gate' ? 'Gate' : heading), title, detail),
    item: { id, revision, node },
    tags: toMenuTags(isBlocked ? 'schedule' : 'approval', approval.allowedActions),
    command: 'open',
  };
}

/** For Needs review. */
export async function loadApprovalRows(desk: Desk): Promise<TreeRow[]> {
  if ((await desk.getOverview()).approvals === 0) return [];
  return (await desk.client.call('approvals', {})).items.map(toApprovalTreeRow);
}
