import type { RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { enqueueNews } from '../inbox/news.ts';
import type { NewsInput } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { listLaneNames } from '../lanes/repository.ts';

/**
 * The lanes that are on the task, have an open handoff in it, or have worked on it and on no task since.
 * With a null `task`, every lane that is not closed.
 */
export function listParticipants(db: Transaction, task: RowId<'T'> | null): string[] {
  if (task === null) return listLaneNames(db);
  return db.column<string>(
    `SELECT name FROM lanes WHERE status<>'closed' AND (task=?1
       OR name IN (SELECT receiver FROM handoffs WHERE task=?1 AND status IN ('accepted','active')
         UNION SELECT sender FROM handoffs WHERE task=?1 AND status IN ('pending','accepted','active'))
       OR (task IS NULL AND name IN (SELECT lane FROM tasks WHERE id=?1
         UNION SELECT lane FROM records WHERE task=?1
         UNION SELECT sender FROM handoffs WHERE task=?1
         UNION SELECT receiver FROM handoffs WHERE task=?1 AND taken_at IS NOT NULL)))`,
    task,
  );
}

/** The ids of the lane's active handoffs in the task or, with a null `task`, in any. */
export function listActiveHandoffs(db: Transaction, lane: string, task: RowId<'T'> | null): string[] {
  return db.column<string>(
    "SELECT 'H-'||id FROM handoffs WHERE receiver=?1 AND status='active' AND (?2 IS NULL OR task=?2)",
    lane,
    task,
  );
}

/** A lane with active work in the task is woken for the news. An idle one reads it at its next call. */
export function notifyParticipant(
  call: TransactionContext,
  lane: string,
  task: RowId<'T'> | null,
  news: Omit<NewsInput, 'kind'>,
): void {
  const isWorking = listActiveHandoffs(call.db, lane, task).length > 0;
  enqueueNews(call, lane, { ...news, kind: isWorking ? 'answer' : 'guidance' });
}
