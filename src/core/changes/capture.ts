import { getErrorMessage } from '../../common/errors.ts';
import { formatList, truncateToLine } from '../../common/text.ts';
import type { RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { Capture, ChangedFile, WorkRange } from '../../workspace/changes/types.ts';
import { getLatestSeq } from '../events/index.ts';
import type { PrepareContext, TransactionContext } from '../kernel/operation.ts';
import { createMentionMatcher } from './mentions.ts';
import {
  createChangesDraft,
  findReturnedChanges,
  findWorkStart,
  readChangesDetail,
  saveChanges,
} from './repository.ts';
import type { Changes, ChangesDraft, ListedFile, WorkStart } from './repository.ts';

// A capture that fails never fails the take or the return. It says why, in place of a diff.

/** The columns of a handoff that a capture needs. */
type Work = { id: RowId<'H'>; receiver: string };

const formatCaptureError = (error: unknown) =>
  `The changes could not be captured: ${truncateToLine(getErrorMessage(error), 300)}`;

/** Snapshots the lane's worktree. The returned function records that as the start of a handoff. */
export async function prepareWorkStart(
  desk: PrepareContext,
): Promise<(call: TransactionContext, handoff: Work) => void> {
  const { worktree } = desk.location;
  const startState = await desk.checkout.snapshot(worktree).then(
    ({ commit, snapshot }) => ({ git_commit: commit, snapshot, problem: null }),
    (error) => ({ git_commit: null, snapshot: null, problem: formatCaptureError(error) }),
  );
  return ({ db }, handoff) => {
    const before = findWorkStart(db, handoff.id);
    // Work that is taken over in the same worktree includes the first lane's changes.
    if (before?.worktree === worktree && before.problem === null) return;
    if (before) deleteWorkStart(db, handoff.id);
    db.insert('work_starts', { handoff: handoff.id, worktree, ...startState, seq: getLatestSeq(db) });
  };
}

export function deleteWorkStart(db: Transaction, handoff: RowId<'H'>): void {
  db.write('DELETE FROM work_starts WHERE handoff=?', handoff);
}

/** Lanes that hold work in the worktree, or that have done anything from it since the start. */
function listOtherActiveLanes(db: Transaction, worktree: string, start: WorkStart, lane: string): string[] {
  return db.column<string>(
    `SELECT receiver FROM handoffs h CROSS JOIN work_starts s ON s.handoff=h.id
       WHERE h.status='active' AND s.worktree=?1 AND receiver<>?3
     UNION SELECT name FROM lanes WHERE worktree=?1 AND name<>?3
       AND last_seen>=(SELECT at FROM events WHERE seq>=?2 ORDER BY seq LIMIT 1)
       AND name IN (SELECT actor FROM events WHERE seq>?2)`,
    worktree,
    start.seq,
    lane,
  );
}

async function loadTake(desk: PrepareContext, start: WorkStart): Promise<WorkRange['take']> {
  const { worktree, git_commit: commit, snapshot, blob } = start;
  if (snapshot !== null) return { commit, snapshot };
  return { worktree, commit, dirty: blob ? JSON.parse(await desk.texts.read(blob)) : [] };
}

/** What the stalled agent left uncommitted is part of the work that the next one returns. */
function findFirstContinuation(db: Transaction, handoff: RowId<'H'>): Changes | undefined {
  return db.first<Changes>('SELECT * FROM changes WHERE handoff=? AND is_continuation ORDER BY id', handoff);
}

/** A return that was merged is not part of a later round's diff. */
function describePrevious(db: Transaction, previous: Changes | undefined): WorkRange['previous'] {
  if (!previous || previous.is_merged) return null;
  const { id, worktree, snapshot } = previous;
  const sql = 'SELECT id FROM changes WHERE worktree=? AND id>? AND return_number NOT NULL LIMIT 1';
  return {
    worktree,
    snapshot,
    isInterleaved: db.number(sql, worktree, id) > 0,
    isContinuation: Boolean(previous.is_continuation),
  };
}

/** Marks the files of `capture` that neither `isMentioned` nor the return of `previous` names. */
export async function markUnmentioned(
  desk: PrepareContext,
  capture: Capture,
  previous: Changes | undefined,
  isMentioned: (file: ChangedFile) => boolean,
): Promise<ListedFile[]> {
  const earlierFiles = previous ? (await readChangesDetail(desk, previous)).files : [];
  const mentionedBefore = new Set(earlierFiles.flatMap((file) => (file.isUnmentioned ? [] : [file.path])));
  return capture.files.map((file) => ({
    ...file,
    isUnmentioned: !mentionedBefore.has(file.path) && !isMentioned(file),
  }));
}

async function createFailureDraft(
  desk: PrepareContext,
  lane: string,
  worktree: string,
  problem: string,
): Promise<ChangesDraft> {
  const absent = { base: null, head: null, tree: null, snapshot: null, contents: null };
  const capture = { worktree, ...absent, files: [], commits: [], withheld: [], notices: [problem] };
  return { ...(await createChangesDraft(desk, lane, capture)), problem };
}

/** All that has changed for a handoff, over all its rounds. Undefined unless it is taken. */
export async function captureWork(
  desk: PrepareContext,
  handoff: Work,
  returnWorktree: string | undefined,
  returnText?: string,
): Promise<ChangesDraft | undefined> {
  const lane = handoff.receiver;
  const { start, last, previous, otherWorktrees } = await desk.readUnsynced((db) => {
    const returned = findReturnedChanges(db, handoff.id) ?? findFirstContinuation(db, handoff.id);
    return {
      start: findWorkStart(db, handoff.id),
      last: returned,
      previous: describePrevious(db, returned),
      otherWorktrees: db.column<string>('SELECT DISTINCT worktree FROM lanes WHERE name<>?', lane),
    };
  });
  if (!start) return undefined;
  const requested = returnWorktree ?? start.worktree;
  if (start.problem !== null) return createFailureDraft(desk, lane, requested, start.problem);
  let capture: Capture;
  try {
    capture = await desk.checkout.changes(requested, {
      take: await loadTake(desk, start),
      previous,
      otherWorktrees,
    });
  } catch (error) {
    return createFailureDraft(desk, lane, requested, formatCaptureError(error));
  }
  const { worktree } = capture;
  const others =
    capture.files.length > 0
      ? await desk.readUnsynced((db) => listOtherActiveLanes(db, worktree, start, lane))
      : [];
  const notices = [
    ...capture.notices,
    others.length > 0 &&
      `Also active in this worktree: ${formatList(others, 5)}. Some changes may be theirs.`,
    start.worktree !== worktree && `It was taken in another worktree (${start.worktree}).`,
  ].filter((notice) => notice !== false);
  const isMentioned =
    returnText === undefined ? () => true : createMentionMatcher(returnText, worktree, capture.files);
  const files = await markUnmentioned(desk, capture, last, isMentioned);
  return createChangesDraft(desk, lane, { ...capture, files, notices: [...new Set(notices)] });
}

export function saveReturnedChanges(
  call: TransactionContext,
  handoff: Work,
  draft: ChangesDraft | undefined,
  returnNumber: number,
): void {
  if (!draft) return;
  deleteWorkStart(call.db, handoff.id);
  saveChanges(call, draft, handoff.id, returnNumber);
}
