import { posix } from 'node:path';
import type { LaneWork } from '../../client/open-work.ts';
import { formatList, formatCount } from '../../common/text.ts';
import type { GitWarning, WorktreeFacts } from '../../protocol/git-facts.ts';
import { WARNING_ICONS } from '../../webview/open-work/model.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { escapeMarkdown } from '../shell/text.ts';
import { type TreeRow, formatTooltip } from '../shell/tree-row.ts';
import { encodeWorktreeFileId } from './diffs.ts';
import { canContinueProduct } from './usage-limits.ts';

const MAX_FILES = 200;

function listFileRows(git: WorktreeFacts, files: string[]): TreeRow[] {
  const uncommitted = new Set(git.uncommitted);
  const rows = files.slice(0, MAX_FILES).map((path): TreeRow => ({
    key: path,
    label: posix.basename(path),
    description: joinLabels(
      path.includes('/') && posix.dirname(path),
      uncommitted.has(path) && 'uncommitted',
    ),
    file: path,
    item: { id: encodeWorktreeFileId(git.worktree, git.since, path) },
    command: 'showLaneFile',
  }));
  const omittedCount = files.length - rows.length;
  return omittedCount > 0
    ? [...rows, { key: '', label: `and ${formatCount(omittedCount, 'more file')}` }]
    : rows;
}

function toWarningRow(git: WorktreeFacts, { kind, text, files }: GitWarning): TreeRow {
  return {
    key: text,
    label: text,
    description: formatList(files, 3),
    icon: WARNING_ICONS[kind],
    children: listFileRows(git, files),
  };
}

function listBranchRows(git: WorktreeFacts, distance: string | undefined): TreeRow[] {
  const { base, changed, uncommitted } = git;
  const counts = [base?.ahead && `${base.ahead} ahead`, base?.behind && `${base.behind} behind`].filter(
    Boolean,
  );
  if (changed.length === 0 && counts.length === 0) return [];
  const label = changed.length > 0 ? formatCount(changed.length, 'changed file') : 'No changes';
  return [
    {
      key: 'git',
      label,
      description: counts.length > 0 ? `${counts.join(', ')} · ${base?.name}` : undefined,
      icon: ['git-branch'],
      tooltip: formatTooltip(
        joinLabels(git.branch, label),
        distance,
        uncommitted.length > 0 && `${uncommitted.length} uncommitted`,
      ),
      children: listFileRows(git, changed),
    },
  ];
}

/** Changes in the main worktree may be anyone's, so they are shown only for a lane that has work there. */
const findOwnChanges = ({ git, hasAcceptedWork }: LaneWork, root: string) =>
  git && (git.worktree !== root || hasAcceptedWork) ? git : undefined;

export function formatLaneWarning(lane: LaneWork | undefined, root: string): string | undefined {
  if (!lane?.warnings[0] || !findOwnChanges(lane, root)) return undefined;
  return lane.warnings[0].kind === 'conflict' ? 'would conflict' : 'overlaps';
}

/** Adds git's facts and warnings to the row of an open lane. */
export function addLaneWork(row: TreeRow, lane: LaneWork, root: string): TreeRow {
  const { warnings, lastWords } = lane;
  const git = findOwnChanges(lane, root);
  const gitRows = git
    ? [...warnings.map((warning) => toWarningRow(git, warning)), ...listBranchRows(git, lane.distance)]
    : [];
  const canContinue = canContinueProduct(lane.product);

  return {
    ...row,
    tooltip: lastWords ? `${row.tooltip}\n\n**Last words:** ${escapeMarkdown(lastWords.text)}` : row.tooltip,
    tags: [
      ...(row.tags ?? []),
      ...toMenuTags('agent', [canContinue && 'continue']),
      ...toMenuTags('inline', [canContinue && lane.status === 'limited' && 'continue']),
    ],
    children: [...(row.children ?? []), ...gitRows],
  };
}
