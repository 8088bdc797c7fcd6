import type { Anchor, LinePosition } from '../../common/anchor.ts';
import { parseTrustedJson } from '../../common/json.ts';
import { joinLines, truncateToLine } from '../../common/text.ts';
import { type AllowedActions, selectActions } from '../../protocol/actions.ts';
import { formatId, formatOptionalId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import { isOpenFinding } from '../../protocol/statuses.ts';
import type { Transaction } from '../../store/transaction.ts';
import { requireRow } from '../kernel/ids.ts';
import { formatPosition, getMovedPosition } from './finding-positions.ts';

export const FINDINGS_SCHEMA = `
  CREATE TABLE reviews(
    id INTEGER PRIMARY KEY AUTOINCREMENT, lane TEXT NOT NULL, subject TEXT, verdict TEXT NOT NULL,
    task INTEGER REFERENCES tasks, findings TEXT NOT NULL, created_at INTEGER NOT NULL);
  CREATE INDEX reviews_by_subject ON reviews(subject);
  CREATE INDEX reviews_by_lane ON reviews(lane);
  CREATE TABLE findings(
    id INTEGER PRIMARY KEY AUTOINCREMENT, review INTEGER NOT NULL, reporter TEXT NOT NULL, assignee TEXT,
    handoff INTEGER, task INTEGER REFERENCES tasks, severity TEXT NOT NULL, status TEXT NOT NULL,
    title TEXT NOT NULL, detail TEXT, fix TEXT, worktree TEXT, path TEXT, line INTEGER, anchor TEXT,
    fingerprint TEXT NOT NULL, fixed_by TEXT, fix_commit TEXT, created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL);
  CREATE INDEX findings_by_status ON findings(status);
  CREATE INDEX findings_by_assignee ON findings(assignee) WHERE assignee IS NOT NULL;
  CREATE INDEX findings_by_reporter ON findings(reporter);
  CREATE INDEX findings_by_fingerprint ON findings(fingerprint);
  CREATE INDEX findings_by_handoff ON findings(handoff) WHERE handoff IS NOT NULL;
  CREATE INDEX findings_by_task ON findings(task) WHERE task IS NOT NULL;
  CREATE INDEX findings_open ON findings(id) WHERE status IN ('open','reopened');
  CREATE TABLE finding_replies(
    id INTEGER PRIMARY KEY AUTOINCREMENT, finding INTEGER NOT NULL REFERENCES findings ON DELETE CASCADE,
    author TEXT NOT NULL, status TEXT, text TEXT, created_at INTEGER NOT NULL);
  CREATE INDEX finding_replies_by_finding ON finding_replies(finding)`;

export const SEVERITIES = ['high', 'medium', 'low'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const FINDING_STATUSES = ['open', 'reopened', 'fixed', 'verified', 'wont_fix', 'deferred'] as const;
export type FindingStatus = (typeof FINDING_STATUSES)[number];

/** As SQL: a finding that still needs work. */
export const UNRESOLVED_SQL = "status IN ('open','reopened')";

export const VERDICTS = ['approve', 'request_changes', 'comment'] as const;
export type Verdict = (typeof VERDICTS)[number];

export interface Finding {
  id: RowId<'F'>;
  review: RowId<'V'>;
  reporter: string;
  /** The lane whose work it is about. */
  assignee: string | null;
  handoff: RowId<'H'> | null;
  task: RowId<'T'> | null;
  severity: Severity;
  status: FindingStatus;
  title: string;
  detail: string | null;
  fix: string | null;
  worktree: string | null;
  path: string | null;
  line: number | null;
  anchor: string | null;
  fingerprint: string;
  fixed_by: string | null;
  fix_commit: string | null;
  created_at: number;
  updated_at: number;
}

export interface FindingReply {
  author: string;
  /** The status that the reply set, if it set one. */
  status: FindingStatus | null;
  text: string | null;
  createdAt: number;
}

export interface FindingRow {
  id: string;
  status: FindingStatus;
  severity: Severity;
  title: string;
  detail: string | null;
  fix: string | null;
  /** Absolute. */
  worktree: string | null;
  file: string | null;
  /** As reported. `findAnchoredLine` finds where that line is now. */
  line: number | null;
  anchor: Anchor | null;
  /** For a lane or the command line: where the line is now, if it has moved or changed. */
  moved?: LinePosition;
  reporter: string;
  assignee: string | null;
  review: string;
  handoff: string | null;
  task: string | null;
  fixCommit: string | null;
  replies: FindingReply[];
  createdAt: number;
  updatedAt: number;
  allowedActions: AllowedActions<'finding'>;
}

export function requireFinding(db: Transaction, id: Id<'F'>): Finding {
  return requireRow(db.first<Finding>('SELECT * FROM findings WHERE id=?', toRowId(id)), id, 'findings');
}

export function toFindingRow(db: Transaction, finding: Finding): FindingRow {
  const { status, severity, title, detail, fix, worktree, line, reporter, assignee } = finding;
  const sql =
    'SELECT author, status, text, created_at AS createdAt FROM finding_replies WHERE finding=? ORDER BY id';
  return {
    id: formatId('F', finding.id),
    status,
    severity,
    title,
    detail,
    fix,
    worktree,
    file: finding.path,
    line,
    anchor: finding.anchor === null ? null : parseTrustedJson<Anchor>(finding.anchor),
    moved: getMovedPosition(db, finding.id),
    reporter,
    assignee,
    review: formatId('V', finding.review),
    handoff: formatOptionalId('H', finding.handoff),
    task: formatOptionalId('T', finding.task),
    fixCommit: finding.fix_commit,
    replies: db.all<FindingReply>(sql, finding.id),
    createdAt: finding.created_at,
    updatedAt: finding.updated_at,
    allowedActions: selectActions(
      [true, isOpenFinding(status) ? 'fix' : 'reopen'],
      [isOpenFinding(status) || status === 'fixed', 'resolve', 'dismiss'],
    ),
  };
}

export type FindingHeadline = Pick<
  FindingRow,
  'id' | 'severity' | 'status' | 'file' | 'line' | 'moved' | 'title'
>;

export function formatFindingLine({
  id,
  severity,
  status,
  file,
  line,
  moved,
  title,
}: FindingHeadline): string {
  const location = file
    ? ` ${formatPosition(truncateToLine(file, 150), moved ?? { line, isChanged: false })}`
    : '';
  return `${id} ${severity} ${status}${location}: ${truncateToLine(title, 160)}`;
}

export function formatFinding(row: FindingRow): string {
  const origin = [
    `By ${row.reporter} in ${row.review}`,
    row.assignee && `for ${row.assignee}`,
    row.handoff && `on ${row.handoff}`,
    row.worktree && `in ${row.worktree}`,
  ];
  return joinLines(
    formatFindingLine(row),
    origin.filter(Boolean).join(', '),
    truncateToLine(row.title, 160) !== row.title && `Title: ${row.title}`,
    row.anchor && `The line then: ${row.anchor.text}`,
    row.detail && `Detail: ${row.detail}`,
    row.fix && `Suggested fix: ${row.fix}`,
    ...row.replies.map(
      ({ author, status, text }) => `${author}${status ? ` (${status})` : ''}${text ? `: ${text}` : ''}`,
    ),
    row.fixCommit && `Fixed at commit ${row.fixCommit.slice(0, 12)}`,
  );
}

export function formatFindingSearchText({
  title,
  path,
  detail,
  fix,
}: Pick<Finding, 'title' | 'path' | 'detail' | 'fix'>): string {
  return joinLines(title, path, detail, fix);
}
