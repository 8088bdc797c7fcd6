import { isId, type HandoffId } from '../../protocol/ids.ts';
import { listDependents, listReadyHandoffs } from '../handoffs/dependencies.ts';
import { formatHandoffId, requireHandoff } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { listUnreadNews } from '../inbox/news.ts';
import type { News } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { findLane } from '../lanes/repository.ts';
import { isTrusted } from '../settings/trust.ts';

// Reasons to wake an idle agent. `isOwnedByOther` tests whether another conversation handles a subject.

type SubjectPredicate = (subject: string) => boolean;
type Listener = Pick<TransactionContext, 'db' | 'trust' | 'lane'>;

const MAX_SCANNED_ROWS = 200;

export function listOwnNews(listener: Listener, isOwnedByOther: SubjectPredicate): News[] {
  // Whoever sent a handoff to its own lane has no claim to take it.
  return listUnreadNews(listener, listener.lane, MAX_SCANNED_ROWS).filter(
    ({ kind, subject }) => kind === 'ready' || !isOwnedByOther(subject),
  );
}

function isAwaitingReturns({ db, lane }: Listener, isOwnedByOther: SubjectPredicate): boolean {
  const sql = `SELECT 'H-'||id FROM handoffs WHERE sender=? AND stage IN ('review','queued','active') LIMIT ${MAX_SCANNED_ROWS}`;
  return db.column<string>(sql, lane).some((id) => !isOwnedByOther(id));
}

/** Its dependents can never start, so a wait for their returns would never end. */
function isBlockingDependents({ db }: Listener, id: HandoffId): boolean {
  const handoff = requireHandoff(db, id);
  return handoff.status !== 'done' && listDependents(db, handoff).length > 0;
}

/** A lane's message is never among it, because nobody has reviewed it. */
export function listWakingNews(listener: Listener, isOwnedByOther: SubjectPredicate = () => false): News[] {
  const news = listOwnNews(listener, isOwnedByOther);
  const hasAllReturns =
    news.some(({ kind }) => kind === 'returned') && !isAwaitingReturns(listener, isOwnedByOther);
  return news.filter(({ kind, subject }) => {
    if (kind === 'returned')
      return hasAllReturns || (isId('H', subject) && isBlockingDependents(listener, subject));
    // That the lane was paused, closed or renamed can wait.
    if (kind === 'answer') return subject !== listener.lane;
    return kind === 'ready' || kind === 'rebriefed' || kind === 'rejected';
  });
}

export interface Reminder {
  /** The same for as long as there is no new reason to remind. */
  key: string;
  text: string;
}

/** Work that stays unfinished if the agent stops now. */
export function listReminders(call: TransactionContext, isOwnedByOther: SubjectPredicate): Reminder[] {
  const { db, lane } = call;
  const openBlockerSql = "SELECT 1 FROM records WHERE status='open' AND kind='blocker' AND lane=? LIMIT 1";
  if (!isTrusted(call) || db.number(openBlockerSql, lane) > 0) return [];
  const getReminderKey = (handoff: Handoff) =>
    `${formatHandoffId(handoff)}.${handoff.revision}.${handoff.status}`;
  const active = db
    .all<Handoff>("SELECT * FROM handoffs WHERE receiver=? AND status='active'", lane)
    .filter((handoff) => !isOwnedByOther(formatHandoffId(handoff)));
  if (active.length > 0) {
    return (isAwaitingReturns(call, isOwnedByOther) ? [] : active).map((handoff) => ({
      key: getReminderKey(handoff),
      text: `${formatHandoffId(handoff)} is still active. Finish it and call handoff_return, with status partial or blocked if you cannot.`,
    }));
  }
  return (findLane(db, lane)?.status === 'open' ? listReadyHandoffs(db, lane, 1) : []).map((handoff) => ({
    key: getReminderKey(handoff),
    text: `${formatHandoffId(handoff)} is accepted and waits for you. Start it: handoff_take id=${formatHandoffId(handoff)}`,
  }));
}
