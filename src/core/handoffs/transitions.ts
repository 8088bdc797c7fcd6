import { truncateToLine } from '../../common/text.ts';
import type { EventActions } from '../../protocol/events.ts';
import { logEvent } from '../events/log.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { announceIfReady, listDependents } from './dependencies.ts';
import { formatHandoffId, isReturned } from './repository.ts';
import type { Handoff, Stage } from './repository.ts';

function getStage({ status, proposed, is_signed_off }: Handoff): Stage {
  if (status === 'pending' || proposed !== null) return 'review';
  if (status === 'accepted') return 'queued';
  if (status === 'active') return 'active';
  return isReturned(status) && !is_signed_off ? 'returned' : 'history';
}

/** Applies `changes`, derives the stage, logs the event and updates the ready news. Every transition uses this. */
export function transitionHandoff(
  call: TransactionContext,
  before: Handoff,
  changes: Partial<Handoff>,
  event: EventActions['handoff'],
  detail?: string | null,
): Handoff {
  const columns = { ...changes, stage: getStage({ ...before, ...changes }), updated_at: call.now };
  const after = { ...before, ...columns };
  call.db.update('handoffs', before.id, columns);
  logEvent(call, `handoff.${event}`, formatHandoffId(before), detail ? truncateToLine(detail, 200) : null);

  const isSameOffer = before.status === after.status && before.revision === after.revision;
  if (!isSameOffer && (before.status === 'accepted' || after.status === 'accepted'))
    announceIfReady(call, after);
  if ((before.status === 'done') !== (after.status === 'done')) {
    for (const dependent of listDependents(call.db, after)) announceIfReady(call, dependent);
  }
  return after;
}

/** For the lane that was working on it, when a handoff is cancelled or goes to another lane. */
export function notifyStop(
  call: TransactionContext,
  handoff: Handoff,
  reason: string,
  note: string | undefined,
): void {
  if (handoff.status !== 'active') return;
  const id = formatHandoffId(handoff);
  deleteNews(call.db, id, ['rebriefed']);
  enqueueNews(call, handoff.receiver, {
    kind: 'stop',
    subject: id,
    headline: `STOP work on ${id}: it was ${reason}`,
    text: note,
  });
}

/** For the sender of a handoff that did not end as done: the dependents that it blocks. */
export function formatBlockedNotice(call: TransactionContext, handoff: Handoff): string | undefined {
  const dependents = listDependents(call.db, handoff).map(formatHandoffId);
  return dependents.length > 0
    ? `${dependents.join(', ')} cannot start until ${formatHandoffId(handoff)} is done.`
    : undefined;
}

/** The lane that holds a handoff has now been shown this revision, so its return counts against it. */
export function markRevisionDelivered(
  { db, lane }: TransactionContext,
  handoff: Handoff,
  revision: number,
): void {
  if (handoff.status !== 'active' || handoff.receiver !== lane || handoff.delivered === revision) return;
  db.update('handoffs', handoff.id, { delivered: revision });
  deleteNews(db, formatHandoffId(handoff), ['rebriefed'], lane);
}
