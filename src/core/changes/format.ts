import { joinLines, formatList, truncateToLine } from '../../common/text.ts';
import { isId, toRowId, type RowId } from '../../protocol/ids.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { OMISSIONS } from '../../protocol/omissions.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { FileContent } from '../../workspace/changes/types.ts';
import {
  findAttachedChanges,
  formatChangesId,
  findContinuationChanges,
  findReturnedChanges,
  formatChangesSize,
} from './repository.ts';
import type { Changes, ChangesDetail, ChangesRow, ListedFile } from './repository.ts';

const MAX_SHOWN_COMMITS = 10;
const MAX_SHOWN_HANDOFFS = 4;

const shortenCommit = (commit: string | null) => commit?.slice(0, 10) ?? 'none';

function formatCommitRange({ base, head }: Pick<ChangesRow, 'base' | 'head'>): string {
  if (head === null) return 'no commits';
  return base === head
    ? `uncommitted on ${shortenCommit(head)}`
    : `commits ${shortenCommit(base)}..${shortenCommit(head)}`;
}

export function formatChangesLine(row: ChangesRow): string {
  return `${row.id} ${row.status} with ${row.handoff}, by ${row.author}: ${formatChangesSize({ ...row.counts, problem: row.problem })}`;
}

/** For a brief. It is as short for 500 files as for one. */
export function formatAttachedChanges(
  db: Transaction,
  handoff: RowId<'H'>,
  worktree?: string,
): string | undefined {
  const attachments = [findAttachedChanges(db, handoff), findContinuationChanges(db, handoff)];
  return (
    joinLines(...attachments.map((changes) => changes && formatAttachment(changes, worktree))) || undefined
  );
}

function formatAttachment(changes: Changes, worktree: string | undefined): string {
  const id = formatChangesId(changes);
  const author = changes.lane === PERSON ? 'attached by the person' : `by ${changes.lane}`;
  const label = changes.is_continuation ? 'left uncommitted by the previous agent' : author;
  const origin = changes.origin === null ? '' : ` for H-${changes.origin}`;
  const lead =
    changes.worktree === worktree ? 'Read the diff' : 'Your own files may differ, so read the diff';
  const findings =
    changes.lane === PERSON ? '' : ` Findings that you report with review go to ${changes.lane}.`;
  return joinLines(
    `Changes ${id} ${label}${origin}: ${formatChangesSize(changes)}, in worktree ${changes.worktree} (${formatCommitRange(changes)}).`,
    changes.files > 0 && `${lead}: get id=${id} lists the files, get id=${id} key=PATH gives one.${findings}`,
    changes.notices,
  );
}

/** For a brief that builds on earlier handoffs. Without it, an agent would test or extend files that lack their work. */
export function formatOtherWorktreeChanges(
  db: Transaction,
  earlier: string[],
  worktree?: string,
): string | undefined {
  const lines = [...new Set(earlier)].flatMap((id) => {
    const changes = isId('H', id) ? findReturnedChanges(db, toRowId(id)) : undefined;
    if (!changes?.files || changes.worktree === worktree) return [];
    return `${id}: ${formatChangesId(changes)}, in ${changes.worktree}`;
  });
  if (worktree === undefined || lines.length === 0) return undefined;
  return `Done in another worktree, so not in your files unless merged (get gives each diff): ${formatList(lines, MAX_SHOWN_HANDOFFS)}`;
}

/** For a return. One that changed nothing says nothing. */
export function formatReturnedChanges(
  db: Transaction,
  handoff: RowId<'H'>,
  number: number,
): string | undefined {
  const changes = findReturnedChanges(db, handoff, number);
  if (changes?.problem) return changes.problem;
  if (!changes?.files) return undefined;
  const unmentioned = changes.unmentioned > 0 ? `, ${changes.unmentioned} not mentioned` : '';
  return `Changed: ${formatChangesSize(changes)}${unmentioned}; get id=${formatChangesId(changes)}`;
}

function formatFileLine(file: ListedFile): string {
  const facts = [
    file.omitted ? `(${OMISSIONS[file.omitted]})` : `+${file.added} -${file.removed}`,
    file.modeChange && `mode ${file.modeChange}`,
    file.lineEndingChange && `line endings ${file.lineEndingChange}`,
    file.addedCredentialLines && '(adds a credential)',
    file.isUnmentioned && '(not mentioned)',
  ];
  const quotePath = (path: string) => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);
  const from = file.from === undefined ? '' : `${quotePath(file.from)} → `;
  return [`${file.status} ${from}${quotePath(file.path)}`, ...facts].filter(Boolean).join(' ');
}

export function formatChangesIndex(detail: ChangesDetail): string {
  const { id, commits, withheld } = detail;
  return joinLines(
    `${formatChangesLine(detail)}, in worktree ${detail.worktree}${detail.problem ? '' : ` (${formatCommitRange(detail)})`}`,
    ...detail.notices,
    detail.files.length > 0 &&
      `get id=${id} key=PATH gives a file's diff (a folder or * gives several); add lines=10-40 for its new text.`,
    ...commits
      .slice(0, MAX_SHOWN_COMMITS)
      .map((commit) => `commit ${shortenCommit(commit.id)} ${truncateToLine(commit.subject, 100)}`),
    commits.length > MAX_SHOWN_COMMITS && `and ${commits.length - MAX_SHOWN_COMMITS} earlier commits`,
    withheld.length > 0 && `Skipped, as they may hold secrets: ${formatList(withheld, 10)}`,
    ...detail.files.map(formatFileLine),
  );
}

export function formatFilePatch(file: ListedFile, content: FileContent | undefined): string {
  return `=== ${formatFileLine(file)}\n${content?.patch ?? ''}`;
}
