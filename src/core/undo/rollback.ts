import { DeskError } from '../../protocol/errors.ts';
import type { RowChange } from '../../store/changeset.ts';
import type { Transaction } from '../../store/transaction.ts';
import { logEvent } from '../events/log.ts';
import { enqueueNews } from '../inbox/news.ts';
import { requireKind } from '../kernel/kinds.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { findUndoConflict, findReadNews, formatCondition, getRowId } from './conflicts.ts';
import { recordChanges } from './recorder.ts';
import type { Changeset, UndoEntry } from './repository.ts';

function revertChange(db: Transaction, { table, key, before, after }: RowChange): void {
  const where = `WHERE ${formatCondition(key)}`;
  if (!before) db.write(`DELETE FROM ${table} ${where}`, ...Object.values(key));
  else if (!after) db.insert(table, before);
  else {
    const assignments = Object.keys(before).map((column) => `"${column}"=?`);
    const sql = `UPDATE ${table} SET ${assignments.join()} ${where}`;
    db.write(sql, ...Object.values(before), ...Object.values(key));
  }
}

/** Returns false if a later row depends on one of `changes`: a constraint failed, or a delete cascaded. */
function revertChanges(db: Transaction, changes: RowChange[]): boolean {
  try {
    const reverted = recordChanges(db, () =>
      changes.toReversed().forEach((change) => revertChange(db, change)),
    );
    return reverted.changes.length <= changes.length;
  } catch (error) {
    if (error instanceof Error && error.message.includes('constraint failed')) return false;
    throw error;
  }
}

/** Restores the rows that the decision changed. Its unread news is withdrawn, and its read news is corrected. */
export function undoDecision(call: TransactionContext, entry: UndoEntry): void {
  const { db, signals } = call;
  const changeset: Changeset = JSON.parse(entry.changeset);
  const createRefusal = (reason: string) =>
    new DeskError('conflict', `The decision on ${entry.subject} cannot be undone: ${reason}.`);
  const conflict = findUndoConflict(call, changeset, entry.created_at);
  if (conflict) throw createRefusal(conflict);
  const readNews = findReadNews(db, changeset.changes);
  const changes = changeset.changes.filter(
    (change) => !readNews.some(({ rowId }) => rowId === getRowId(change)),
  );
  if (!revertChanges(db, changes)) throw createRefusal('later work depends on it');
  db.write('DELETE FROM undo_log WHERE id=?', entry.id);

  for (const { lane, kind, subject, headline } of readNews) {
    enqueueNews(call, lane, {
      kind: kind === 'progress' ? kind : 'answer',
      subject,
      headline: `${subject}: the person undid their decision`,
      text: `This no longer holds: ${headline}.`,
    });
  }
  const kinds = call.concepts.flatMap((concept) => concept.kinds ?? []);
  for (const subject of changeset.subjects) {
    const noun = requireKind(kinds, subject).name.slice(0, -1);
    logEvent(call, `${noun}.undone`, subject, subject === entry.subject ? entry.summary : null);
  }
  // Restored rows can hold unread news, a step's deadline or a schedule's next time.
  db.afterSync(() => {
    for (const { table, before } of changes)
      if (table === 'news' && before) signals.wake(String(before['lane']));
    signals.emit('due', call.now);
  });
}
