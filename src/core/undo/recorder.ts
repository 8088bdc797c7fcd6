import { truncateToLine } from '../../common/text.ts';
import { parseId, type Id } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext, Reply } from '../kernel/operation.ts';
import type { Changeset } from './repository.ts';

const MAX_ENTRIES = 100;

/** Logs only grow: an undo adds events, and removes none. */
const IGNORED_TABLES = ['events', 'replies', 'undo_log'];

export function recordChanges<Result>(db: Transaction, work: () => Result) {
  return db.recordChanges(IGNORED_TABLES, work);
}

/** Runs the person's decision about `subject`, and keeps the rows that it changed for `undo`. */
export function recordDecision(call: TransactionContext, subject: string, decide: () => Reply): Reply {
  const { db, logged } = call;
  const { result, changes } = recordChanges(db, decide);
  const lastSeq = logged.at(-1)?.seq;
  if (changes.length === 0 || lastSeq === undefined) return result;
  const subjects = [...new Set(logged.map((event) => event.subject ?? ''))].filter(
    (candidate): candidate is Id => parseId(candidate) === candidate,
  );
  const id = getNextRowId(db, 'undo_log');
  db.insert('undo_log', {
    id,
    subject,
    summary: truncateToLine(result.text.replace(/\n.*/s, ''), 200),
    member: call.caller.member?.name ?? null,
    created_at: call.now,
    changeset: JSON.stringify({ changes, subjects, lastSeq } satisfies Changeset),
  });
  if (id > MAX_ENTRIES) db.write('DELETE FROM undo_log WHERE id<=?', id - MAX_ENTRIES);
  return { ...result, decision: id };
}
