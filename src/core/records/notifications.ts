import { joinLines, formatCount } from '../../common/text.ts';
import { EVERYONE } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { enqueueNews } from '../inbox/news.ts';
import type { NewsInput } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { listParticipants, notifyParticipant } from '../tasks/participants.ts';
import type { DeskRecord, RecordKind } from './repository.ts';

/** The kinds that `join` gives to every lane of a task. */
const SHARED_KINDS: RecordKind[] = ['decision', 'dead_end', 'blocker', 'action'];

/** The lanes whose active handoff pins or inherits any version of the record. */
function listPinningLanes(db: Transaction, { id, lane, key, task }: DeskRecord): string[] {
  return db.column<string>(
    `WITH RECURSIVE pinning(id) AS (
       SELECT handoff FROM handoff_refs WHERE ref IN
         (SELECT 'R-'||id FROM records WHERE id=? OR (lane=? AND key=? AND task IS ?))
       UNION SELECT h.id FROM pinning JOIN handoffs h ON h.parent=pinning.id)
     SELECT receiver FROM pinning JOIN handoffs USING(id) WHERE status='active'`,
    id,
    lane,
    key,
    task,
  );
}

function listReaders(db: Transaction, record: DeskRecord): string[] {
  const { kind, task, recipient } = record;
  return [
    ...(recipient === null || recipient === EVERYONE ? [] : [recipient]),
    ...(recipient === EVERYONE ? listParticipants(db, null) : []),
    ...(SHARED_KINDS.includes(kind) ? listParticipants(db, task) : []),
    ...listPinningLanes(db, record),
  ];
}

/** The record's text for an item of news, with a pointer where that is only its opening. */
export function formatRecordNews({ id, text, blob, tokens }: DeskRecord): string {
  return joinLines(text, blob && `[in full: get id=R-${id}, ${formatCount(tokens, 'token')}]`);
}

/** Notifies every lane that relies on `record` of the person's change, except `notifiedLanes`. */
export function notifyReaders(
  call: TransactionContext,
  record: DeskRecord,
  news: Omit<NewsInput, 'kind'>,
  notifiedLanes: string[],
): void {
  for (const lane of new Set(listReaders(call.db, record))) {
    if (notifiedLanes.includes(lane)) continue;
    if (lane === record.recipient) enqueueNews(call, lane, { ...news, kind: 'answer' });
    else notifyParticipant(call, lane, record.task, news);
  }
}
