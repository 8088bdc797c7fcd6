import { groupConflicts } from '../../protocol/conflicts.ts';
import { formatId, toRowId, type TaskId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { logEvent } from '../events/log.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { NEEDS_PERSON_SQL } from './repository.ts';
import type { DeskRecord } from './repository.ts';
import { setRecordStatus } from './versions.ts';

type ScopedDecision = DeskRecord & { is_task_closed: number };

function listActiveDecisions(db: Transaction, key: string | null): ScopedDecision[] {
  return db.all<ScopedDecision>(
    `SELECT r.*, t.status IS 'closed' AS is_task_closed
     FROM records r INDEXED BY decisions_by_key LEFT JOIN tasks t ON t.id=r.task
     WHERE kind='decision' AND key=? AND r.status IN ('current','conflicting')`,
    key,
  );
}

/** Each task decides for itself. A decision of no task applies to every open task. */
function sharesScope(a: ScopedDecision, b: ScopedDecision): boolean {
  if (a.task === b.task) return true;
  return (a.task === null || b.task === null) && !a.is_task_closed && !b.is_task_closed;
}

function normalizeText({ blob, text }: DeskRecord): string {
  return (
    blob ??
    text
      .toLowerCase()
      .replace(/\s+/g, ' ')
      .replace(/^ |[. ]+$/g, '')
  );
}

export const hasSameText = (a: DeskRecord, b: DeskRecord): boolean => normalizeText(a) === normalizeText(b);

/** A lane's decision in a task overrides its own decision of no task there, which is not a conflict. */
const isConflict = (a: ScopedDecision, b: ScopedDecision): boolean =>
  a.lane !== b.lane && sharesScope(a, b) && !hasSameText(a, b);

/** The active decisions under the record's key that share its scope, the record itself included. */
export function listCompetingDecisions(db: Transaction, record: DeskRecord): DeskRecord[] {
  const active = listActiveDecisions(db, record.key);
  const self = active.find(({ id }) => id === record.id);
  return self ? active.filter((other) => sharesScope(self, other)) : [];
}

/** Marks which decisions under a key disagree now, and returns those that disagree with `added`. */
export function reconcileDecisions(call: TransactionContext, key: string, added?: DeskRecord): DeskRecord[] {
  const active = listActiveDecisions(call.db, key);
  for (const decision of active) {
    const status = active.some((other) => isConflict(decision, other)) ? 'conflicting' : 'current';
    if (status === decision.status) continue;
    setRecordStatus(call, decision, status);
    if (status === 'current') deleteNews(call.db, formatId('R', decision.id), ['conflict']);
  }
  const self = active.find(({ id }) => id === added?.id);
  if (!self) return [];
  const rivals = active.filter((other) => isConflict(self, other));
  const subject = formatId('R', self.id);
  for (const rival of rivals) {
    enqueueNews(call, rival.lane, {
      kind: 'conflict',
      subject,
      headline: `${subject} by ${self.lane} conflicts with your decision R-${rival.id} on ${key}`,
      text: `${self.text}\nThe person can settle it.`,
    });
  }
  if (rivals.length > 0) logEvent(call, 'record.conflicted', subject, key);
  return rivals;
}

/** Closing or reopening a task changes whether its decisions share a scope with those of no task. */
export function reconcileTaskDecisions(call: TransactionContext, taskId: TaskId): void {
  const sql = "SELECT DISTINCT key FROM records WHERE task=? AND kind='decision' AND key NOT NULL";
  for (const key of call.db.column<string>(sql, toRowId(taskId))) reconcileDecisions(call, key);
}

/** Blockers, messages to the person, and conflicts. */
export function countQuestions(db: Transaction): number {
  const waiting = db.all<Pick<DeskRecord, 'status' | 'key' | 'task'>>(
    `SELECT status, key, task FROM records WHERE ${NEEDS_PERSON_SQL}`,
  );
  return waiting.filter(({ status }) => status === 'open').length + groupConflicts(waiting).length;
}
