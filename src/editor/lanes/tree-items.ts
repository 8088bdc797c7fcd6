import type { LaneRow } from '../../client/index.ts';
import { formatNumber } from '../../common/text.ts';
import { joinLabels, HANDOFF_APPEARANCES, type IconName } from '../../webview/shared/labels.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { type TreeRow, formatTooltip } from '../shell/tree-row.ts';

const STATUS_ICONS: Record<LaneRow['status'], IconName> = {
  working: ['circle-filled', 'charts.green'],
  waiting: ['watch', 'charts.blue'],
  'needs-you': ['bell-dot', 'charts.yellow'],
  limited: ['stop-circle', 'errorForeground'],
  ended: ['debug-disconnect', 'descriptionForeground'],
  silent: ['circle-outline', 'descriptionForeground'],
  paused: ['debug-pause', 'descriptionForeground'],
  closed: ['circle-slash', 'descriptionForeground'],
};

const WARNING_ICON: IconName = ['warning', 'editorWarning.foreground'];

export function toLaneTreeRow(lane: LaneRow, warning?: string): TreeRow {
  const { id, status, compaction } = lane;
  const work = lane.work.map((handoff): TreeRow => ({
    key: handoff.id,
    label: handoff.objective,
    description: handoff.id,
    icon: HANDOFF_APPEARANCES.active.icon,
    item: { id: handoff.id },
    command: 'open',
  }));
  const problems = compaction.problems.map((label): TreeRow => ({ key: label, label, icon: WARNING_ICON }));
  return {
    key: id,
    label: id,
    description: joinLabels(
      status.replace('-', ' '),
      warning,
      compaction.advice && 'compaction advised',
      lane.role,
      lane.product !== id && lane.product,
      lane.branch,
    ),
    timestamp: status === 'silent' ? lane.lastSeen : undefined,
    staleAt: status === 'working' ? lane.silentAt : undefined,
    icon: compaction.advice ? WARNING_ICON : STATUS_ICONS[status],
    tooltip: formatTooltip(
      joinLabels(id, status),
      compaction.advice,
      ['Role', lane.role],
      ['Agent', lane.product],
      ['Branch', lane.branch],
      ['Worktree', lane.worktree],
      ['Task', lane.task],
      ['Observed context', `${formatNumber(lane.observed.tokens)} tokens`],
    ),
    item: { id },
    tags: toMenuTags('lane', lane.allowedActions),
    children: [...work, ...problems],
    expanded: true,
  };
}
