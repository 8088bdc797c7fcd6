import { parseTrustedJson } from '../../common/json.ts';
import { formatCount } from '../../common/text.ts';
import { formatId, formatOptionalId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import { formatAddedCredentials, MASKED_EVENT } from '../../protocol/masks.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { Capture, ChangedFile, FileContent, Manifest } from '../../workspace/changes/types.ts';
import { logEvent } from '../events/log.ts';
import { getNextRowId, requireRow } from '../kernel/ids.ts';
import type { PrepareContext, TransactionContext } from '../kernel/operation.ts';

export const CHANGES_SCHEMA = `
  CREATE TABLE work_starts(
    handoff INTEGER PRIMARY KEY REFERENCES handoffs ON DELETE CASCADE, worktree TEXT NOT NULL, git_commit TEXT,
    blob TEXT, problem TEXT, seq INTEGER NOT NULL);
  CREATE TABLE changes(
    id INTEGER PRIMARY KEY AUTOINCREMENT, handoff INTEGER NOT NULL REFERENCES handoffs ON DELETE CASCADE,
    return_number INTEGER, origin INTEGER, lane TEXT NOT NULL, worktree TEXT NOT NULL, base TEXT, head TEXT,
    files INTEGER NOT NULL, added INTEGER NOT NULL, removed INTEGER NOT NULL, commits INTEGER NOT NULL,
    unmentioned INTEGER NOT NULL, notices TEXT NOT NULL, blob TEXT, contents_blob TEXT, created_at INTEGER NOT NULL);
  CREATE INDEX changes_by_handoff ON changes(handoff)`;

export const CHANGES_MIGRATION = `
  ALTER TABLE work_starts ADD COLUMN snapshot TEXT;
  ALTER TABLE changes ADD COLUMN tree TEXT;
  ALTER TABLE changes ADD COLUMN snapshot TEXT;
  ALTER TABLE changes ADD COLUMN problem TEXT;
  ALTER TABLE changes ADD COLUMN is_merged INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE changes ADD COLUMN is_continuation INTEGER NOT NULL DEFAULT 0;
  UPDATE changes SET problem=notices WHERE files=0 AND notices LIKE 'The changes could not be captured:%';
  CREATE INDEX changes_by_worktree ON changes(worktree)`;

/** The worktree as it was when a handoff was taken. It is kept until the return. */
export interface WorkStart {
  handoff: RowId<'H'>;
  worktree: string;
  git_commit: string | null;
  /** The id of the snapshot, on the machine that has the worktree. Null for a take in format 1. */
  snapshot: string | null;
  /** Only for a take in format 1: its uncommitted files. */
  blob: string | null;
  /** Why there is no snapshot. */
  problem: string | null;
  /** The latest event then. */
  seq: number;
}

export interface Changes {
  id: RowId<'D'>;
  handoff: RowId<'H'>;
  /** Null for changes that a brief attaches. */
  return_number: number | null;
  /** The handoff whose work a brief attaches. */
  origin: RowId<'H'> | null;
  /** The author. */
  lane: string;
  worktree: string;
  base: string | null;
  head: string | null;
  /** The git tree of the worktree's content, uncommitted files included. Null in format 1, and after a failure. */
  tree: string | null;
  /** The id of what a merge needs, on the machine that has the worktree. */
  snapshot: string | null;
  /** Why nothing could be captured. */
  problem: string | null;
  is_merged: number;
  /** The uncommitted work at a Continue In, as against the changes that a brief is about. */
  is_continuation: number;
  files: number;
  added: number;
  removed: number;
  commits: number;
  unmentioned: number;
  /** One to a line. */
  notices: string;
  /** A `ChangesManifest`. It is a blob so that a diff of any size costs the database one small row. */
  blob: string | null;
  contents_blob: string | null;
  created_at: number;
}

export type ChangesDraft = Omit<Changes, 'id' | 'handoff' | 'return_number' | 'created_at'> & {
  addedCredentials?: string;
};

export interface ListedFile extends ChangedFile {
  /** The return names neither the file nor its directory. */
  isUnmentioned?: boolean;
}

interface ChangesManifest extends Manifest {
  files: ListedFile[];
}

export interface ChangesRow {
  id: string;
  status: 'returned' | 'attached';
  handoff: string;
  returnNumber: number | null;
  origin: string | null;
  author: string;
  worktree: string;
  base: string | null;
  head: string | null;
  /** The git tree of the content that was returned or attached. */
  tree: string | null;
  /** Why nothing could be captured. The counts are then 0, whatever has changed. */
  problem: string | null;
  counts: Pick<Changes, 'files' | 'added' | 'removed' | 'commits' | 'unmentioned'>;
  notices: string[];
  createdAt: number;
}

export type ChangesDetail = ChangesRow & Omit<ChangesManifest, 'notices'>;

export const formatChangesId = (changes: Pick<Changes, 'id'>) => formatId('D', changes.id);

export function requireChanges(db: Transaction, id: Id<'D'>): Changes {
  return requireRow(db.first<Changes>('SELECT * FROM changes WHERE id=?', toRowId(id)), id, 'changes');
}

const ATTACHED_SQL = 'SELECT * FROM changes WHERE handoff=? AND return_number IS NULL';

/** Those that it was sent with, or else those of its latest continuation. */
export function findAttachedChanges(db: Transaction, handoff: RowId<'H'>): Changes | undefined {
  return db.first<Changes>(`${ATTACHED_SQL} ORDER BY is_continuation, id DESC`, handoff);
}

/** The uncommitted work at its latest continuation, where `findAttachedChanges` gives other changes. */
export function findContinuationChanges(db: Transaction, handoff: RowId<'H'>): Changes | undefined {
  const latest = db.first<Changes>(`${ATTACHED_SQL} ORDER BY id DESC`, handoff);
  return latest?.is_continuation && latest.id !== findAttachedChanges(db, handoff)?.id ? latest : undefined;
}

/** Those of one return, or of the latest. */
export function findReturnedChanges(
  db: Transaction,
  handoff: RowId<'H'>,
  number?: number,
): Changes | undefined {
  const sql =
    'SELECT * FROM changes WHERE handoff=? AND return_number=coalesce(?, return_number) ORDER BY id DESC';
  return db.first<Changes>(sql, handoff, number ?? null);
}

export function findWorkStart(db: Transaction, handoff: RowId<'H'>): WorkStart | undefined {
  return db.first<WorkStart>('SELECT * FROM work_starts WHERE handoff=?', handoff);
}

export function saveChanges(
  call: TransactionContext,
  draft: ChangesDraft,
  handoff: RowId<'H'>,
  returnNumber: number | null,
): Changes {
  const id = getNextRowId(call.db, 'changes');
  const { addedCredentials, ...row } = draft;
  if (addedCredentials)
    logEvent(
      call,
      MASKED_EVENT,
      formatId('D', id),
      `those that D-${id} adds at ${addedCredentials}, which are still in the files`,
    );
  const changes = { ...row, id, handoff, return_number: returnNumber, created_at: call.now };
  call.db.insert('changes', changes);
  return changes;
}

export async function createChangesDraft(
  desk: PrepareContext,
  lane: string,
  capture: Capture & ChangesManifest,
): Promise<ChangesDraft> {
  const { worktree, base, head, tree, snapshot, contents, ...manifest } = capture;
  const files: ListedFile[] = manifest.files;
  const isEmpty = files.length + manifest.commits.length + manifest.withheld.length === 0;
  return {
    origin: null,
    lane,
    worktree,
    base,
    head,
    tree,
    snapshot,
    problem: null,
    is_merged: 0,
    is_continuation: 0,
    files: files.length,
    added: files.reduce((sum, file) => sum + file.added, 0),
    removed: files.reduce((sum, file) => sum + file.removed, 0),
    commits: manifest.commits.length,
    unmentioned: files.filter((file) => file.isUnmentioned).length,
    notices: manifest.notices.join('\n'),
    blob: isEmpty ? null : await desk.texts.write(JSON.stringify(manifest)),
    contents_blob: contents,
    addedCredentials: formatAddedCredentials(files),
  };
}

export function toChangesRow(changes: Changes): ChangesRow {
  const { worktree, base, head, tree, problem, files, added, removed, commits, unmentioned } = changes;
  return {
    id: formatChangesId(changes),
    status: changes.return_number === null ? 'attached' : 'returned',
    handoff: formatId('H', changes.handoff),
    returnNumber: changes.return_number,
    origin: formatOptionalId('H', changes.origin),
    author: changes.lane,
    worktree,
    base,
    head,
    tree,
    problem,
    counts: { files, added, removed, commits, unmentioned },
    notices: changes.notices.split('\n').filter(Boolean),
    createdAt: changes.created_at,
  };
}

export async function readChangesDetail(desk: PrepareContext, changes: Changes): Promise<ChangesDetail> {
  const manifest = changes.blob
    ? parseTrustedJson<ChangesManifest>(await desk.texts.read(changes.blob))
    : undefined;
  return { files: [], commits: [], withheld: [], ...manifest, ...toChangesRow(changes) };
}

export async function readChangedContents(
  desk: PrepareContext,
  { contents_blob: blob }: Changes,
): Promise<FileContent[]> {
  return blob ? parseTrustedJson<FileContent[]>(await desk.texts.read(blob)) : [];
}

export function formatChangesSize({
  files,
  added,
  removed,
  commits,
  problem,
}: ChangesRow['counts'] & Pick<Changes, 'problem'>): string {
  if (problem !== null) return 'not captured';
  const size = files > 0 ? `${formatCount(files, 'file')} +${added} -${removed}` : 'no files';
  return commits > 0 ? `${size}, ${formatCount(commits, 'commit')}` : size;
}
