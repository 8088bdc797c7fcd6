import { joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { HandoffId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { isOpenStatus } from '../../protocol/statuses.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import { requireSeenRevision } from '../kernel/approval.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { removeFromIndex } from '../search/repository.ts';
import { formatHandoffId, getLatestRevision, isReturned, requireHandoff } from './repository.ts';
import type { Handoff } from './repository.ts';
import { activateRevision, formatBriefPart, shareRevision } from './revisions.ts';
import { formatBlockedNotice, notifyStop, transitionHandoff } from './transitions.ts';

/** Loads a handoff for a decision, which applies only to the revision that the person saw. */
export function requireSeenHandoff(
  call: TransactionContext,
  id: HandoffId,
  seenRevision: number | undefined,
): Handoff {
  const handoff = requireHandoff(call.db, id);
  requireSeenRevision(id, getLatestRevision(handoff), seenRevision);
  return handoff;
}

function requireReview(handoff: Handoff): void {
  if (handoff.stage === 'review') return;
  const advice = handoff.status === 'cancelled' ? '' : ' Re-brief it to change or restart it.';
  throw new DeskError(
    'conflict',
    `${formatHandoffId(handoff)} is ${handoff.status} and does not wait for review.${advice}`,
  );
}

/** Makes a revision the accepted one. Active work stays active, unless it goes to another lane. */
export function adoptRevision(
  call: TransactionContext,
  handoff: Handoff,
  revision: number,
  receiver: string,
  event: 'accepted' | 'rebriefed',
  detail?: string,
): Handoff {
  const id = formatHandoffId(handoff);
  const isMoved = receiver !== handoff.receiver;
  const staysActive = handoff.status === 'active' && !isMoved;
  if (isMoved) notifyStop(call, handoff, `moved to ${receiver}`, undefined);
  deleteNews(call.db, id, ['rebriefed', 'progress', 'rejected']);
  deleteNews(call.db, id, ['stop'], receiver);
  shareRevision(call.db, handoff, revision);
  const changes: Partial<Handoff> = {
    ...activateRevision(call.db, handoff, revision),
    status: staysActive ? 'active' : 'accepted',
    receiver,
    delivered: staysActive ? handoff.delivered : null,
    taken_at: staysActive ? handoff.taken_at : null,
    is_accepted: 1,
    is_signed_off: 0,
    reason: null,
    accepted_at: handoff.accepted_at ?? call.now,
  };
  return transitionHandoff(call, handoff, changes, event, detail);
}

export function acceptHandoff(call: TransactionContext, handoff: Handoff, detail?: string): Handoff {
  requireReview(handoff);
  const accepted = adoptRevision(
    call,
    handoff,
    getLatestRevision(handoff),
    handoff.receiver,
    'accepted',
    detail,
  );
  const subject = formatHandoffId(handoff);
  if (handoff.sender !== handoff.receiver) {
    enqueueNews(call, handoff.sender, {
      kind: 'progress',
      subject,
      headline: `${subject} to ${handoff.receiver} was accepted`,
    });
  }
  return accepted;
}

/** Rejecting a proposed revision leaves the handoff as it was. */
export function rejectHandoff(call: TransactionContext, handoff: Handoff, reason: string): Handoff {
  requireReview(handoff);
  const subject = formatHandoffId(handoff);
  const { proposed } = handoff;
  if (proposed !== null) removeFromIndex(call.db, subject, formatBriefPart(proposed));
  enqueueNews(call, handoff.sender, {
    kind: 'rejected',
    subject,
    headline: `${subject}${proposed === null ? '' : ` revision ${proposed}`} was rejected by the person`,
    text: joinLines(
      `Reason: ${reason}`,
      `To try again: update id=${subject} status=revised with a note and the parts to change.`,
      proposed === null && formatBlockedNotice(call, handoff),
    ),
  });
  return proposed === null
    ? transitionHandoff(call, handoff, { status: 'rejected', reason }, 'rejected', reason)
    : transitionHandoff(call, handoff, { proposed: null, reason }, 'revision_rejected', reason);
}

export function signOffHandoff(call: TransactionContext, handoff: Handoff): Handoff {
  if (handoff.stage === 'returned')
    return transitionHandoff(call, handoff, { is_signed_off: 1 }, 'signed_off');
  const returnedExplanation =
    handoff.proposed === null
      ? 'is signed off already.'
      : 'has a proposed revision. Accept or reject that first.';
  const explanation = isReturned(handoff.status)
    ? returnedExplanation
    : `is ${handoff.status}. Only a returned handoff can be signed off.`;
  throw new DeskError('conflict', `${formatHandoffId(handoff)} ${explanation}`);
}

export function cancelHandoff(call: TransactionContext, handoff: Handoff, note: string | undefined): Handoff {
  const id = formatHandoffId(handoff);
  if (!call.isPerson && call.lane !== handoff.sender) {
    throw new DeskError(
      'forbidden',
      `Only its sender or the person can cancel ${id}. To turn it down, use handoff_return status=declined.`,
    );
  }
  if (!isOpenStatus(handoff.status))
    throw new DeskError('conflict', `${id} is ${handoff.status}, so there is nothing to cancel.`);
  if (handoff.proposed !== null) removeFromIndex(call.db, id, formatBriefPart(handoff.proposed));
  deleteNews(call.db, id, ['progress']);
  notifyStop(call, handoff, `cancelled by ${formatLaneName(call.lane)}`, note);
  const text = joinLines(note, formatBlockedNotice(call, handoff));
  enqueueNews(call, handoff.sender, {
    kind: 'rejected',
    subject: id,
    headline: `${id} was cancelled by ${formatLaneName(call.lane)}`,
    text,
  });
  return transitionHandoff(
    call,
    handoff,
    { status: 'cancelled', proposed: null, reason: note ?? null },
    'cancelled',
    note,
  );
}
