import { formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { toRowId, type HandoffId } from '../../protocol/ids.ts';
import { logEvent } from '../events/log.ts';
import { requireHandoff } from '../handoffs/repository.ts';
import { enqueueNews } from '../inbox/news.ts';
import { args, id } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { listUnsentComments, sendComments } from './comments.ts';

/** For work that git has already merged, whose sign-off cannot be refused any more. */
function convertToFindings(call: TransactionContext, subject: HandoffId): void {
  const handoff = requireHandoff(call.db, subject);
  const outcome = sendComments(call, handoff, handoff.receiver);
  const headline = `${subject} was merged with review comments from the person`;
  enqueueNews(call, handoff.receiver, { kind: 'finding', subject, headline, text: outcome });
}

/**
 * Refuses an acceptance or a sign-off that would leave comments unsent. It reacts to the event, inside the decision's
 * transaction, so it covers every operation that decides.
 */
export function guardUnsentComments(call: TransactionContext, subject: HandoffId): void {
  const count = listUnsentComments(call.db, toRowId(subject)).length;
  if (count === 0) return;
  if (call.logged.some((event) => event.type === 'handoff.merged' && event.subject === subject))
    convertToFindings(call, subject);
  else {
    throw new DeskError(
      'unsent_comments',
      `${subject} has ${formatCount(count, 'unsent comment')}, so nothing was decided. Send with "handoff-desk rebrief ${subject}", or delete with "handoff-desk discard-comments ${subject}".`,
      subject,
    );
  }
}

/** Returns the number of deleted comments. */
export function deleteComments({ db }: TransactionContext, subject: HandoffId): number {
  return db.write('DELETE FROM comments WHERE handoff=?', requireHandoff(db, subject).id);
}

export const discardCommentsOperation = defineOperation({
  name: 'comments_discard',
  description: "Delete a handoff's unsent comments. While it has any, it cannot be accepted or signed off.",
  access: 'person',
  effect: 'write',
  input: args({ id: id('H') }),
  handle: (input) => (call) => {
    const count = deleteComments(call, input.id);
    if (count > 0) logEvent(call, 'comment.deleted', input.id);
    return {
      data: { id: input.id, count },
      text: `${formatCount(count, 'comment')} on ${input.id} deleted.`,
    };
  },
});
