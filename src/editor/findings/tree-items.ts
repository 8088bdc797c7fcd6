import { posix } from 'node:path';
import type { FindingRow, Severity } from '../../client/index.ts';
import { isOpenFinding } from '../../protocol/statuses.ts';
import {
  joinLabels,
  getFindingIcon,
  formatFindingStatus,
  formatActorName,
} from '../../webview/shared/labels.ts';
import type { Desk } from '../shell/desk.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { loadPagedList } from '../shell/pagination.ts';
import { createGroupRows, type TreeRow, formatTooltip } from '../shell/tree-row.ts';
import type { FindingPosition } from './document-marks.ts';

export type FindingGrouping = 'severity' | 'file';

const SEVERITY_LABELS: Record<Severity, string> = { high: 'High', medium: 'Medium', low: 'Low' };

const CLOSED_STATUSES = ['verified', 'wont_fix', 'deferred'];
const OPEN_PAGE_SIZE = 500;

type ToRow = (finding: FindingRow) => TreeRow;

function toFindingTreeRow(finding: FindingRow, position: FindingPosition | undefined): TreeRow {
  const { id, status, file } = finding;
  const state = formatFindingStatus(status);
  const line = finding.line && (position?.line ?? finding.line);
  const lineSuffix = line ? `:${line}` : '';
  const isOutdated = position?.isOutdated && isOpenFinding(status);
  return {
    key: id,
    label: finding.title,
    description: joinLabels(
      status !== 'open' && state,
      isOutdated && 'outdated',
      file && posix.basename(file) + lineSuffix,
      formatActorName(finding.reporter),
    ),
    icon: getFindingIcon(finding),
    tooltip: formatTooltip(
      joinLabels(id, finding.severity, state),
      finding.title,
      finding.detail,
      ['Suggested fix', finding.fix],
      ['Where', file && file + lineSuffix],
      ['From', formatActorName(finding.reporter)],
      ['For', finding.assignee && formatActorName(finding.assignee)],
      ['Last reply', finding.replies.at(-1)?.text],
    ),
    item: { id },
    tags: toMenuTags('finding', finding.allowedActions),
    command: 'open',
  };
}

function groupBySeverity(open: FindingRow[], toRow: ToRow): TreeRow[] {
  return Object.entries(SEVERITY_LABELS).flatMap(([severity, label]) => {
    const rows = open.filter((finding) => finding.severity === severity).map(toRow);
    return createGroupRows(label, rows.length, rows);
  });
}

function groupByFile(open: FindingRow[], toRow: ToRow): TreeRow[] {
  const files = [...new Set(open.map(({ file }) => file ?? ''))].sort();
  return files.map((file): TreeRow => {
    const fileFindings = open.filter((finding) => (finding.file ?? '') === file);
    const directory = posix.dirname(file);
    return {
      key: `file ${file}`,
      label: posix.basename(file) || 'No file',
      description: joinLabels(directory !== '.' && directory, String(fileFindings.length)),
      file,
      children: fileFindings.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)).map(toRow),
      expanded: true,
    };
  });
}

async function loadClosedRows(desk: Desk, toRow: ToRow): Promise<TreeRow[]> {
  const pages = await Promise.all(
    CLOSED_STATUSES.map((status) => loadPagedList(desk, 'findings', { status })),
  );
  const latestFirst = pages.flatMap(({ items }) => items).sort((a, b) => b.updatedAt - a.updatedAt);
  return [...latestFirst.map(toRow), ...pages.flatMap(({ more }) => more).slice(0, 1)];
}

export async function loadFindingGroups(
  desk: Desk,
  grouping: FindingGrouping,
  findPosition: (id: string) => FindingPosition | undefined,
): Promise<TreeRow[]> {
  const toRow: ToRow = (finding) => toFindingTreeRow(finding, findPosition(finding.id));
  const [open, fixed, latest] = await Promise.all([
    loadPagedList(desk, 'findings', { status: 'open' }, OPEN_PAGE_SIZE),
    loadPagedList(desk, 'findings', { status: 'fixed' }),
    desk.client.list('findings', { limit: 1 }).then(({ items }) => items[0]),
  ]);
  // Ids count up from 1, so the latest one tells whether any are in neither list.
  const hasClosed = Number(latest?.id.slice(2)) > open.items.length + fixed.items.length;
  return [
    ...(grouping === 'file' ? groupByFile : groupBySeverity)(open.items, toRow),
    ...open.more,
    ...createGroupRows('Fixed, to verify', fixed.items.length, [...fixed.items.map(toRow), ...fixed.more]),
    ...(hasClosed
      ? [{ key: 'settled', label: 'Resolved and dismissed', loadChildren: () => loadClosedRows(desk, toRow) }]
      : []),
  ];
}
