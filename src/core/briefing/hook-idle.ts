import { DeskError } from '../../protocol/errors.ts';
import {
  ownsSubject,
  listConversations,
  findConversation,
  updateConversation,
  createOtherOwnerTest,
} from '../conversations/repository.ts';
import type { Conversation } from '../conversations/repository.ts';
import { listWakingNews } from '../conversations/wake-reasons.ts';
import { expireReservations } from '../jobs/index.ts';
import { args, flag, shortText } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { deliverHookNews } from './hook-messages.ts';
import { setConversationState, addHookHeading } from './hook.ts';

const POLL_TIMEOUT_MS = 50_000;

/** News that no conversation owns wakes one conversation of the lane: the latest of those that wait. */
function shouldWake(
  reader: Pick<TransactionContext, 'db' | 'trust' | 'lane' | 'signals'>,
  self: Conversation,
  now: number,
): boolean {
  const news = listWakingNews(reader, createOtherOwnerTest(reader, self, now));
  if (news.length === 0) return false;
  const first = listConversations(reader.db, self.lane).find(({ waiter }) => waiter !== null);
  return first?.id === self.id || news.some(({ subject }) => ownsSubject(reader.db, self, subject));
}

export const hookIdleOperation = defineOperation({
  name: 'hook_idle',
  description:
    'Wait for a reason to wake an idle conversation. The outcome is wake, again (call once more) or over (it has gone on or ended).',
  access: 'agent',
  effect: 'report',
  input: args({
    conversation: shortText(200),
    waiter: shortText(200).describe('Names the process that waits'),
    isFirst: flag.describe('Take over from any earlier waiter, and return at once').optional(),
    delivers: flag.describe('The waking carries the news, which then counts as read').optional(),
  }),
  resolveLane: ({ conversation }, db) => findConversation(db, conversation)?.lane,
  async handle({ conversation: name, waiter, isFirst, delivers }, desk) {
    // The check and the start of the wait share one turn of the event loop, so no wake-up is missed.
    await desk.readUnsynced((db) => {
      const self = findConversation(db, name);
      const shouldSleep = self?.waiter === waiter && !shouldWake({ ...desk, db }, self, Date.now());
      return shouldSleep && !isFirst
        ? desk.signals.sleep(desk.lane, POLL_TIMEOUT_MS, desk.signal)
        : undefined;
    });
    if (desk.signal?.aborted) throw new DeskError('moved', 'The wait was interrupted. Call it again.');
    return (call) => {
      const createReply = (outcome: 'wake' | 'again' | 'over', text = '') => ({
        data: { outcome, text },
        text,
      });
      const self = findConversation(call.db, name);
      if (!self || self.state === 'ended' || self.state === 'limited') return createReply('over');
      if (isFirst) {
        call.db.update('conversations', self.id, { waiter });
        if (self.waiter !== null) call.db.afterSync(() => call.signals.wake(self.lane));
        return createReply('again');
      }
      if (self.waiter !== waiter) return createReply('over');
      expireReservations(call);
      if (self.lane !== call.lane || !shouldWake(call, self, call.now)) return createReply('again');
      // Until its next hook it stays the lane's first waiter, so that the same news wakes no other.
      updateConversation(call.db, setConversationState(call, { ...self, waiter: null }, 'working'), {
        waiter,
      });
      return createReply('wake', delivers ? addHookHeading(call.lane, deliverHookNews(call, self)) : '');
    };
  },
});
