import type { RecordRow } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { formatCount } from '../../common/text.ts';
import { groupConflicts } from '../../protocol/conflicts.ts';
import { RECORD_KINDS, RECORD_APPEARANCES, getRecordAppearance } from '../../webview/record/appearance.ts';
import { joinLabels, formatActorName } from '../../webview/shared/labels.ts';
import type { Desk } from '../shell/desk.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { createGroupRows, type TreeRow, formatTooltip } from '../shell/tree-row.ts';

function toRecordTreeRow(record: RecordRow): TreeRow {
  const { id, kind, status, lane, key, title } = record;
  const { label, icon } = getRecordAppearance(record);
  const route =
    kind === 'message'
      ? `${formatActorName(lane)} → ${formatActorName(record.to ?? '')}`
      : formatActorName(lane);
  const isNamed = kind === 'note' && key !== null;
  const keyPrefix = kind === 'decision' && key !== null ? `${key}: ` : '';
  return {
    key: id,
    label: isNamed ? key : keyPrefix + title,
    description: joinLabels(
      status !== 'current' && status !== 'open' && status,
      route,
      isNamed && `v${record.version} · ${formatCount(record.tokens, 'token')}`,
    ),
    timestamp: record.createdAt,
    icon,
    tooltip: formatTooltip(
      joinLabels(id, label, route),
      title,
      ['Answer', record.answer],
      ['Commit', record.commit?.slice(0, 8)],
    ),
    item: { id },
    tags: toMenuTags('record', record.allowedActions),
    command: 'open',
  };
}

export function groupRecordRows(records: RecordRow[]): TreeRow[] {
  return RECORD_KINDS.flatMap((kind) => {
    const rows = records.filter((record) => record.kind === kind).map(toRecordTreeRow);
    return createGroupRows(RECORD_APPEARANCES[kind].heading, rows.length, rows);
  });
}

function listConflictRows([first, ...rivals]: RecordRow[]): TreeRow[] {
  if (!first) return [];
  const lanes = [first, ...rivals].map(({ lane }) => formatActorName(lane)).toSorted();
  return [
    {
      ...toRecordTreeRow(first),
      label: `Conflict: ${first.key}`,
      description: joinLabels(lanes.join(' against '), first.task),
    },
  ];
}

/** Blockers, questions, and one row for each key with conflicting decisions in each task. */
export async function loadQuestionRows(desk: Desk): Promise<TreeRow[]> {
  if ((await desk.getOverview()).questions === 0) return [];
  const waiting = await listAllItems(desk.client, 'records', { group: 'needs_person' });
  const conflicts = new Map(groupConflicts(waiting).map((group) => [group[0], group]));
  return waiting.flatMap((record): TreeRow[] => {
    if (record.status === 'conflicting') return listConflictRows(conflicts.get(record) ?? []);
    const label = `${record.lane} ${record.kind === 'blocker' ? 'is blocked' : 'asks'}`;
    return [{ ...toRecordTreeRow(record), label, description: record.title }];
  });
}
