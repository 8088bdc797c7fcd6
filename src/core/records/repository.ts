import { truncateToLine, formatCount } from '../../common/text.ts';
import { type AllowedActions, selectActions } from '../../protocol/actions.ts';
import { formatId, formatOptionalId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { isWithdrawnStatus, WITHDRAWN_STATUSES } from '../../protocol/statuses.ts';
import type { Transaction } from '../../store/transaction.ts';
import { requireRow } from '../kernel/ids.ts';

export const RECORDS_SCHEMA = `
  CREATE TABLE records(
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, status TEXT NOT NULL, lane TEXT NOT NULL,
    author TEXT NOT NULL, task INTEGER REFERENCES tasks, key TEXT, version INTEGER, recipient TEXT,
    text TEXT NOT NULL, blob TEXT, tokens INTEGER NOT NULL, worktree TEXT, git_commit TEXT, answer TEXT,
    created_at INTEGER NOT NULL);
  CREATE UNIQUE INDEX records_by_key ON records(lane, key, version) WHERE key IS NOT NULL;
  CREATE INDEX records_by_kind ON records(kind);
  CREATE INDEX records_by_lane ON records(lane);
  CREATE INDEX records_by_recipient ON records(recipient) WHERE recipient IS NOT NULL;
  CREATE INDEX records_by_status ON records(status, kind);
  CREATE INDEX records_by_task ON records(task, kind) WHERE task IS NOT NULL;
  CREATE INDEX decisions_by_key ON records(key) WHERE kind='decision';
  CREATE TABLE archived_keys(
    lane TEXT NOT NULL, key TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY(lane, key)) WITHOUT ROWID`;

/** Versions count within a task, so an archived task takes all of its keys with it. */
export const TASK_KEYS_SCHEMA = `
  DROP TABLE archived_keys;
  DROP INDEX records_by_key;
  CREATE UNIQUE INDEX records_by_key ON records(lane, key, task, version) WHERE key IS NOT NULL`;

export const RECORD_KINDS = [
  'note',
  'decision',
  'dead_end',
  'blocker',
  'action',
  'check',
  'message',
] as const;
export type RecordKind = (typeof RECORD_KINDS)[number];

export const RECORD_STATUSES = [
  'current',
  'superseded',
  'retracted',
  // Decisions.
  'conflicting',
  'overruled',
  // Blockers, actions, and messages to the person.
  'open',
  'resolved',
  // Checks.
  'passed',
  'failed',
  'unclear',
] as const;
export type RecordStatus = (typeof RECORD_STATUSES)[number];

/** As SQL, to follow `IN`. */
export const WITHDRAWN_SQL = `('${WITHDRAWN_STATUSES.join("','")}')`;

/** As SQL, for the table `records`: a record of no task, or of an open one. */
const IS_IN_OPEN_SCOPE =
  "NOT EXISTS(SELECT 1 FROM tasks WHERE tasks.id=records.task AND tasks.status='closed')";

/** What waits for the person, as SQL. A closed task's conflict can be settled, but blocks nobody. */
export const NEEDS_PERSON_SQL = `((status='conflicting' AND ${IS_IN_OPEN_SCOPE})
  OR (status='open' AND recipient='${PERSON}' AND author<>'${PERSON}' AND kind<>'action'))`;

export interface DeskRecord {
  id: RowId<'R'>;
  kind: RecordKind;
  status: RecordStatus;
  /** Whose context branch it is on. */
  lane: string;
  /** The lane itself, or the person when they corrected it. */
  author: string;
  task: RowId<'T'> | null;
  key: string | null;
  version: number | null;
  recipient: string | null;
  /** All of it, or its opening when the whole is in `blob`. */
  text: string;
  blob: string | null;
  tokens: number;
  worktree: string | null;
  git_commit: string | null;
  answer: string | null;
  created_at: number;
}

export interface RecordRow {
  id: string;
  kind: RecordKind;
  status: RecordStatus;
  lane: string;
  author: string;
  task: string | null;
  key: string | null;
  version: number | null;
  to: string | null;
  /** Its opening, on one line. */
  title: string;
  tokens: number;
  commit: string | null;
  answer: string | null;
  createdAt: number;
  allowedActions: AllowedActions<'record'>;
}

export function requireRecord(db: Transaction, id: Id<'R'>): DeskRecord {
  return requireRow(db.first<DeskRecord>('SELECT * FROM records WHERE id=?', toRowId(id)), id, 'records');
}

/** The status of a new record of any kind but `check`. */
export function getInitialStatus(kind: RecordKind, recipient: string | null): RecordStatus {
  const needsAnswer = kind === 'blocker' || kind === 'action' || (kind === 'message' && recipient === PERSON);
  return needsAnswer ? 'open' : 'current';
}

/** A key belongs to its lane and its task. Records of no task are a scope of their own. */
export function findLatestVersion(
  db: Transaction,
  { lane, key, task }: Pick<DeskRecord, 'lane' | 'key' | 'task'>,
): DeskRecord | undefined {
  const sql =
    'SELECT * FROM records WHERE lane=? AND key=? AND task IS ? ORDER BY version DESC, id DESC LIMIT 1';
  return key === null ? undefined : db.first<DeskRecord>(sql, lane, key, task);
}

/** What a key on a lane means to a reader on `task`: that task's, else that of no task, else the newest. */
export function resolveLaneKey(
  db: Transaction,
  lane: string,
  key: string,
  task: RowId<'T'> | null,
): DeskRecord | undefined {
  const inScope =
    task === null
      ? undefined
      : (findLatestVersion(db, { lane, key, task }) ?? findLatestVersion(db, { lane, key, task: null }));
  const sql = `SELECT * FROM records
    WHERE id=(SELECT max(id) FROM records INDEXED BY records_by_key WHERE lane=? AND key=?)`;
  return inScope ?? db.first<DeskRecord>(sql, lane, key);
}

export function findNewerVersion(db: Transaction, record: DeskRecord): DeskRecord | undefined {
  const latest = findLatestVersion(db, record);
  return latest?.id === record.id ? undefined : latest;
}

export function toRecordRow(record: DeskRecord): RecordRow {
  const { kind, status, lane, author, key, version, tokens, answer } = record;
  const isQuestion = record.recipient === PERSON && author !== PERSON && kind !== 'action';
  return {
    id: formatId('R', record.id),
    kind,
    status,
    lane,
    author,
    task: formatOptionalId('T', record.task),
    key,
    version,
    to: record.recipient,
    title: truncateToLine(record.text, 200),
    tokens,
    commit: record.git_commit,
    answer,
    createdAt: record.created_at,
    allowedActions: selectActions(
      [status === 'open', isQuestion ? 'answer' : 'resolve'],
      [status === 'conflicting', 'settle'],
      [!isWithdrawnStatus(status), 'correct', 'retract'],
    ),
  };
}

/** Such as `note plan/api v2 by planner`. */
export function formatRecordLabel(row: RecordRow): string {
  return [
    row.kind === 'message' && row.author !== PERSON ? 'unreviewed message' : row.kind,
    row.key !== null && row.kind !== 'check' && `${row.key} v${row.version}`,
    row.status !== 'current' && `(${row.status})`,
    row.author === row.lane ? `by ${row.lane}` : `of ${row.lane}, corrected by the person`,
    row.to && `to ${row.to}`,
    row.key !== null && row.task && `in ${row.task}`,
    row.commit && `at ${row.commit.slice(0, 8)}`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function formatRecordLine(row: RecordRow): string {
  const size = row.title.endsWith('…') ? ` (${formatCount(row.tokens, 'token')})` : '';
  return `${row.id} ${formatRecordLabel(row)}: ${row.title}${size}${row.answer ? ` → ${truncateToLine(row.answer, 100)}` : ''}`;
}

/** `Plan\API/` is `plan/api`. */
export function normalizeKey(input: string): string {
  const segments = input.normalize('NFC').toLowerCase().split(/[\\/]/);
  return segments
    .map((segment) => segment.trim().replace(/\s+/g, ' '))
    .filter(Boolean)
    .join('/');
}
