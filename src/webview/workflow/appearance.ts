// Labels and icons that the Workflows view and its page share.
import type { NodeType, RunRow, ScheduleRow, StepRow, WorkflowRow } from '../../core/api.ts';
import type { IconName } from '../shared/labels.ts';

export interface Appearance {
  label: string;
  icon: IconName;
}

const WARNING_COLOR = 'editorWarning.foreground';
const PENDING: Appearance = { label: 'Needs approval', icon: ['mail', WARNING_COLOR] };
const REJECTED: Appearance = { label: 'Rejected', icon: ['close'] };
export const GATE_APPEARANCE: Appearance = { label: 'Waits for you', icon: ['person', WARNING_COLOR] };

export const NODE_APPEARANCES: Record<NodeType, { label: string; icon: string }> = {
  task: { label: 'Task', icon: 'hubot' },
  gate: { label: 'Gate', icon: 'person' },
  condition: { label: 'Condition', icon: 'git-branch' },
  parallel: { label: 'Parallel', icon: 'type-hierarchy-sub' },
};

export const STEP_APPEARANCES: Record<StepRow['status'], Appearance> = {
  waiting: { label: 'Not reached', icon: ['circle-large-outline'] },
  running: { label: 'Running', icon: ['play-circle', 'charts.blue'] },
  done: { label: 'Done', icon: ['pass', 'charts.green'] },
  failed: { label: 'Failed', icon: ['error', 'charts.red'] },
  skipped: { label: 'Skipped', icon: ['debug-step-over'] },
  cancelled: { label: 'Cancelled', icon: ['circle-slash'] },
};

export function getRunAppearance({ status, gates }: RunRow): Appearance {
  if (status === 'pending' || status === 'rejected') return status === 'pending' ? PENDING : REJECTED;
  return gates.length > 0 ? GATE_APPEARANCE : STEP_APPEARANCES[status];
}

export const WORKFLOW_APPEARANCES: Record<WorkflowRow['status'], Appearance> = {
  pending: PENDING,
  approved: { label: 'Approved', icon: ['type-hierarchy-sub'] },
  rejected: REJECTED,
};

export const SCHEDULE_APPEARANCES: Record<ScheduleRow['status'], Appearance> = {
  pending: PENDING,
  active: { label: 'Active', icon: ['calendar', 'charts.blue'] },
  blocked: { label: 'Blocked', icon: ['warning', WARNING_COLOR] },
  paused: { label: 'Paused', icon: ['debug-pause'] },
  rejected: REJECTED,
};
