import { joinLines } from '../../common/text.ts';
import { isId } from '../../protocol/ids.ts';
import { requireHandoff } from '../handoffs/repository.ts';
import { markRevisionDelivered } from '../handoffs/transitions.ts';
import { listUnreadNews, markNewsRead } from '../inbox/news.ts';
import type { News } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';

const MAX_ITEMS_PER_DELIVERY = 50;

export function formatNews({ headline, text }: News): string {
  return joinLines(text ? `${headline}:` : `${headline}.`, text);
}

export function markNewsDelivered(call: TransactionContext, item: News): void {
  markNewsRead(call.db, item);
  if (item.revision !== null && isId('H', item.subject))
    markRevisionDelivered(call, requireHandoff(call.db, item.subject), item.revision);
}

/**
 * Delivers the lane's oldest news while `fits` returns true, and marks only those items as read.
 * `fits` receives each item's text and index.
 */
export function deliverNews(
  call: TransactionContext,
  fits: (text: string, index: number) => boolean,
): News[] {
  const delivered: News[] = [];
  for (const item of listUnreadNews(call, call.lane, MAX_ITEMS_PER_DELIVERY)) {
    if (!fits(formatNews(item), delivered.length)) break;
    markNewsDelivered(call, item);
    delivered.push(item);
  }
  return delivered;
}
