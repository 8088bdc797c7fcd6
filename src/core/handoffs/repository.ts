import { parseTrustedJson } from '../../common/json.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, toRowId, type HandoffId, type RowId } from '../../protocol/ids.ts';
import { RETURN_LISTS } from '../../protocol/returns.ts';
import { OPEN_STATUSES } from '../../protocol/statuses.ts';
import type { Transaction } from '../../store/transaction.ts';
import { requireRow } from '../kernel/ids.ts';
import type { Viewer } from '../kernel/operation.ts';

export const HANDOFFS_SCHEMA = `
  CREATE TABLE handoffs(
    id INTEGER PRIMARY KEY AUTOINCREMENT, sender TEXT NOT NULL, receiver TEXT NOT NULL, status TEXT NOT NULL,
    stage TEXT NOT NULL, title TEXT NOT NULL, task INTEGER REFERENCES tasks, parent INTEGER,
    revision INTEGER NOT NULL, proposed INTEGER, delivered INTEGER, is_accepted INTEGER NOT NULL,
    is_signed_off INTEGER NOT NULL, reason TEXT, brief_tokens INTEGER NOT NULL, return_tokens INTEGER NOT NULL,
    available_tokens INTEGER NOT NULL, pulled_tokens INTEGER NOT NULL, created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL, accepted_at INTEGER, taken_at INTEGER, returned_at INTEGER);
  CREATE INDEX handoffs_by_status ON handoffs(status);
  CREATE INDEX handoffs_by_stage ON handoffs(stage);
  CREATE INDEX handoffs_by_receiver ON handoffs(receiver, status);
  CREATE INDEX handoffs_by_sender ON handoffs(sender, stage);
  CREATE INDEX handoffs_from ON handoffs(sender);
  CREATE INDEX handoffs_to ON handoffs(receiver);
  CREATE INDEX handoffs_by_taking ON handoffs(receiver, taken_at) WHERE taken_at IS NOT NULL;
  CREATE INDEX handoffs_by_task ON handoffs(task) WHERE task IS NOT NULL;
  CREATE TABLE revisions(
    handoff INTEGER NOT NULL REFERENCES handoffs ON DELETE CASCADE, number INTEGER NOT NULL, author TEXT NOT NULL,
    objective TEXT NOT NULL, output TEXT NOT NULL, sources TEXT NOT NULL, boundaries TEXT NOT NULL, note TEXT,
    effort TEXT NOT NULL, tokens INTEGER NOT NULL, created_at INTEGER NOT NULL, PRIMARY KEY(handoff, number));
  CREATE TABLE returns(
    handoff INTEGER NOT NULL REFERENCES handoffs ON DELETE CASCADE, number INTEGER NOT NULL,
    revision INTEGER NOT NULL, lane TEXT NOT NULL, status TEXT NOT NULL, summary TEXT NOT NULL,
    lists TEXT NOT NULL, is_outdated INTEGER NOT NULL, tokens INTEGER NOT NULL, created_at INTEGER NOT NULL,
    PRIMARY KEY(handoff, number));
  CREATE TABLE handoff_after(
    handoff INTEGER NOT NULL REFERENCES handoffs ON DELETE CASCADE, earlier INTEGER NOT NULL,
    PRIMARY KEY(handoff, earlier)) WITHOUT ROWID;
  CREATE INDEX handoff_after_by_earlier ON handoff_after(earlier)`;

export const RETURN_STATUSES = ['done', 'partial', 'blocked', 'declined'] as const;
export const HANDOFF_STATUSES = [...OPEN_STATUSES, ...RETURN_STATUSES, 'rejected', 'cancelled'] as const;
export type ReturnStatus = (typeof RETURN_STATUSES)[number];
export type HandoffStatus = (typeof HANDOFF_STATUSES)[number];

/** As SQL: a handoff that has not ended. */
export const IS_OPEN_SQL = `status IN ('${OPEN_STATUSES.join("','")}')`;

/** The sidebar's groups: Needs review, Returned, Queued, In progress, History. */
export const STAGES = ['review', 'returned', 'queued', 'active', 'history'] as const;
export type Stage = (typeof STAGES)[number];

export const EFFORTS = ['lookup', 'comparison', 'deep'] as const;
export type Effort = (typeof EFFORTS)[number];

export const BRIEF_PARTS = ['objective', 'output', 'sources', 'boundaries'] as const;
export type Brief = Record<(typeof BRIEF_PARTS)[number], string>;

export type ReturnLists = Record<(typeof RETURN_LISTS)[number], string[]>;

export interface Handoff {
  id: RowId<'H'>;
  sender: string;
  receiver: string;
  status: HandoffStatus;
  stage: Stage;
  /** The objective in force, on one line. */
  title: string;
  task: RowId<'T'> | null;
  /** The handoff that the sender was working on, whose context this one inherits. */
  parent: RowId<'H'> | null;
  /** The revision in force. */
  revision: number;
  /** A later revision by the sender, which waits for the person. */
  proposed: number | null;
  /** The revision that the receiver was last given. */
  delivered: number | null;
  /** 1 once the revision in force has been accepted. Until then other lanes see only the status. */
  is_accepted: number;
  is_signed_off: number;
  /** Why it, or its last proposed revision, was rejected, or why it was cancelled. */
  reason: string | null;
  brief_tokens: number;
  return_tokens: number;
  available_tokens: number;
  pulled_tokens: number;
  created_at: number;
  updated_at: number;
  accepted_at: number | null;
  taken_at: number | null;
  returned_at: number | null;
}

export interface Revision extends Brief {
  number: number;
  author: string;
  note: string | null;
  effort: Effort;
  tokens: number;
  createdAt: number;
}

export interface Return extends ReturnLists {
  number: number;
  /** The revision that it answers. */
  revision: number;
  lane: string;
  status: ReturnStatus;
  summary: string;
  /** It answered a revision that had been replaced, so the handoff stayed active. */
  isOutdated: boolean;
  tokens: number;
  createdAt: number;
}

export const formatHandoffId = (handoff: Pick<Handoff, 'id'>) => formatId('H', handoff.id);

export function isReturned(status: HandoffStatus): status is ReturnStatus {
  return RETURN_STATUSES.some((returned) => returned === status);
}

export function findHandoff(db: Transaction, number: RowId<'H'> | null): Handoff | undefined {
  return db.first<Handoff>('SELECT * FROM handoffs WHERE id=?', number);
}

export function requireHandoff(db: Transaction, id: HandoffId): Handoff {
  return requireRow(findHandoff(db, toRowId(id)), id, 'handoffs');
}

export function canSeeHandoff(reader: Viewer, handoff: Pick<Handoff, 'is_accepted' | 'sender'>): boolean {
  return reader.isPerson || handoff.is_accepted === 1 || handoff.sender === reader.lane;
}

export function createNotAcceptedError(handoff: Handoff): DeskError {
  return new DeskError(
    'forbidden',
    `${formatHandoffId(handoff)} is ${handoff.status}. Only an accepted brief can be read by other lanes.`,
  );
}

export function requireVisibleHandoff(viewer: Viewer, handoff: Handoff): void {
  if (!canSeeHandoff(viewer, handoff)) throw createNotAcceptedError(handoff);
}

const REVISIONS_SQL = `SELECT number, author, objective, output, sources, boundaries, note, effort, tokens,
  created_at AS createdAt FROM revisions WHERE handoff=?`;

export function requireRevision(db: Transaction, handoff: Pick<Handoff, 'id'>, number: number): Revision {
  return requireRow(
    db.first<Revision>(`${REVISIONS_SQL} AND number=?`, handoff.id, number),
    `revision ${number} of ${formatHandoffId(handoff)}`,
    'handoffs',
  );
}

export function listRevisions(db: Transaction, handoff: Handoff): Revision[] {
  return db.all<Revision>(`${REVISIONS_SQL} ORDER BY number`, handoff.id);
}

/** The revision that a decision is about. */
export function getLatestRevision(handoff: Pick<Handoff, 'proposed' | 'revision'>): number {
  return handoff.proposed ?? handoff.revision;
}

export function listReturns(db: Transaction, handoff: Pick<Handoff, 'id'>): Return[] {
  type Stored = Omit<Return, keyof ReturnLists | 'isOutdated'> & { lists: string; is_outdated: number };
  const sql = `SELECT number, revision, lane, status, summary, lists, is_outdated, tokens, created_at AS createdAt
    FROM returns WHERE handoff=? ORDER BY number`;
  return db.all<Stored>(sql, handoff.id).map(({ lists, is_outdated, ...rest }) => ({
    ...rest,
    ...parseTrustedJson<ReturnLists>(lists),
    isOutdated: is_outdated === 1,
  }));
}

/** The handoff that a lane is working on, or has returned and the person has not yet signed off. */
export function findCurrentHandoff(db: Transaction, lane: string): Handoff | undefined {
  const latest = db.first<Handoff>(
    'SELECT * FROM handoffs WHERE receiver=? AND taken_at IS NOT NULL ORDER BY taken_at DESC LIMIT 1',
    lane,
  );
  if (!latest || latest.status === 'active') return latest;
  const active = db.first<Handoff>(
    "SELECT * FROM handoffs WHERE receiver=? AND status='active' ORDER BY id DESC LIMIT 1",
    lane,
  );
  return active ?? (isReturned(latest.status) && !latest.is_signed_off ? latest : undefined);
}
