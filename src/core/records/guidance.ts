import { formatCount } from '../../common/text.ts';
import type { RowId } from '../../protocol/ids.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { WITHDRAWN_SQL } from './repository.ts';

/**
 * As SQL, for the table `records`: a record of the task `?3`, or of none unless its lane has used the same key in that
 * task. Without a task, those of every open one count.
 */
export const RECORD_IN_SCOPE_SQL = `(task=?3
  OR (task IS NULL AND NOT EXISTS(SELECT 1 FROM records own INDEXED BY records_by_key
    WHERE own.lane=records.lane AND own.key=records.key AND own.task=?3 AND own.kind=records.kind
      AND own.id>records.id AND own.status NOT IN ${WITHDRAWN_SQL}))
  OR (?3 IS NULL AND EXISTS(SELECT 1 FROM tasks WHERE id=task AND status='open')))`;

const MAX_COUNTED = 20;

/** An agent that is started on a handoff has not joined, and would otherwise never hear of these. */
export function formatGuidanceNotice(
  { db }: TransactionContext,
  task: RowId<'T'> | null,
): string | undefined {
  const sql = `SELECT count(*) FROM (SELECT 1 FROM records INDEXED BY records_by_status
    WHERE status=?1 AND kind=?2 AND ${RECORD_IN_SCOPE_SQL} LIMIT ${MAX_COUNTED})`;
  const formatRecordCount = (count: number, noun: string) =>
    count > 0 && (count < MAX_COUNTED ? formatCount(count, noun) : `many ${noun}s`);
  const counts = [
    formatRecordCount(
      db.number(sql, 'current', 'decision', task) + db.number(sql, 'conflicting', 'decision', task),
      'decision',
    ),
    formatRecordCount(db.number(sql, 'current', 'dead_end', task), 'dead end'),
  ].filter(Boolean);
  return counts.length > 0
    ? `The desk has ${counts.join(' and ')} to go by; join shows the latest.`
    : undefined;
}
