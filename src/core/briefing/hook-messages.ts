import { joinLines } from '../../common/text.ts';
import { updateConversation, createOtherOwnerTest } from '../conversations/repository.ts';
import type { Conversation } from '../conversations/repository.ts';
import { listOwnNews, listReminders, listWakingNews } from '../conversations/wake-reasons.ts';
import { formatNewsLine } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import type { Lane } from '../lanes/repository.ts';
import { formatMovedFindings } from '../reviews/finding-positions.ts';
import { formatLaneBriefing } from './lane-briefing.ts';
import { markNewsDelivered, formatNews } from './news-delivery.ts';

/** Claude Code and Codex move a hook's text into a file when it is much longer. */
const MAX_NEWS_BYTES = 7000;

/** What does not fit stays unread, and is named in the last line. */
export function deliverHookNews(call: TransactionContext, conversation: Conversation): string {
  const news = listOwnNews(call, createOtherOwnerTest(call, conversation, call.now));
  let bytes = 0;
  const delivered = news.filter(
    (item) => (bytes += Buffer.byteLength(formatNews(item)) + 1) <= MAX_NEWS_BYTES,
  );
  for (const item of delivered) markNewsDelivered(call, item);
  return joinLines(
    ...delivered.map(formatNews),
    delivered.length > 0 && formatMovedFindings(call.db),
    delivered.length < news.length && formatNewsLine(call, call.lane),
  );
}

export function deliverBriefing(
  call: TransactionContext,
  conversation: Conversation,
  lane: Lane,
  overlay?: string,
): string {
  updateConversation(call.db, conversation, { needs_briefing: 0 });
  return joinLines(formatLaneBriefing(call, lane, overlay), formatNewsLine(call, call.lane));
}

/** Why the agent should go on. No reason is given twice, so it can always stop at the next try. */
export function deliverStopReasons(call: TransactionContext, conversation: Conversation): string {
  const isOwnedByOther = createOtherOwnerTest(call, conversation, call.now);
  const news = listWakingNews(call, isOwnedByOther).length > 0 ? deliverHookNews(call, conversation) : '';
  const previousKeys = conversation.reminded.split(' ');
  const reminders = listReminders(call, isOwnedByOther);
  const newReminders = reminders.filter(({ key }) => !previousKeys.includes(key));
  if (newReminders.length === 0) return news;
  call.db.update('conversations', conversation.id, { reminded: reminders.map(({ key }) => key).join(' ') });
  return joinLines(
    news,
    ...newReminders.map(({ text }) => text),
    'If you are waiting for the person, say so and stop. You will not be reminded again.',
  );
}
