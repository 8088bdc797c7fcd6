import { z } from 'zod';
import { formatList, joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { getWakeNotice } from '../conversations/wake-notice.ts';
import { listReadyHandoffs } from '../handoffs/dependencies.ts';
import { formatHandoffId } from '../handoffs/repository.ts';
import { listUnreadNews } from '../inbox/news.ts';
import { expireReservations } from '../jobs/index.ts';
import { actingLane, args } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { findLane } from '../lanes/repository.ts';
import {
  formatMovedFindings,
  prepareCurrentLines,
  selectFindingsInNews,
} from '../reviews/finding-positions.ts';
import { isTrusted, UNTRUSTED_MESSAGE } from '../settings/trust.ts';
import { formatWorktreeWork } from './lane-recovery.ts';
import { deliverNews, formatNews } from './news-delivery.ts';

/** Codex takes control back from a call after about 30 seconds, and MCP clients give up after 60. */
const DEFAULT_SECONDS = 25;
const MAX_SECONDS = 55;
const MAX_NEWS_BYTES = 9000;
const MAX_SUBJECTS = 10;

function formatNoNews(call: TransactionContext): string {
  if (!isTrusted(call)) return `No news for ${call.lane}. ${UNTRUSTED_MESSAGE}`;
  const status = findLane(call.db, call.lane)?.status ?? 'open';
  if (status !== 'open') return `No news for ${call.lane}, which the person has ${status}. End your turn.`;
  const ready = listReadyHandoffs(call.db, call.lane, -1).map(formatHandoffId);
  return ready.length > 0
    ? `No news for ${call.lane}. Still ready for handoff_take: ${formatList(ready, 3)}.`
    : joinLines(
        `No news for ${call.lane}. ${getWakeNotice(call) ?? 'Call wait again, or end your turn.'}`,
        formatWorktreeWork(call),
      );
}

export const waitOperation = defineOperation({
  name: 'wait',
  description: `Read your lane's news: work to take, returns, rejections, answers, messages. Returns as soon as there is any, or after \`seconds\` (default ${DEFAULT_SECONDS}, at most ${MAX_SECONDS}; 0 only checks).`,
  access: 'agent',
  effect: 'write',
  tool: true,
  input: args({
    seconds: z
      .preprocess((value) => (typeof value === 'string' ? Number(value) : value), z.number().min(0))
      .optional(),
    ...actingLane,
  }),
  async handle({ seconds = DEFAULT_SECONDS }, desk) {
    await desk.enterLane();
    // The check and the start of the wait share one turn of the event loop, so no wake-up is missed.
    await desk.readUnsynced((db) => {
      const hasNews = listUnreadNews({ db, trust: desk.trust }, desk.lane, 1).length > 0;
      const ms = Math.min(seconds, MAX_SECONDS) * 1000;
      return hasNews || ms === 0 ? undefined : desk.signals.sleep(desk.lane, ms, desk.signal);
    });
    if (desk.signal?.aborted) throw new DeskError('moved', 'The wait was interrupted. Call it again.');
    const applyCurrentLines = await prepareCurrentLines(desk, (db) => selectFindingsInNews(db, desk.lane));
    return (call) => {
      applyCurrentLines(call.db);
      expireReservations(call);
      let bytes = 0;
      const items = deliverNews(
        call,
        (itemText, index) => (bytes += Buffer.byteLength(itemText) + 1) <= MAX_NEWS_BYTES || index === 0,
      );
      const subjects = [...new Set(items.map(({ subject }) => subject))].slice(0, MAX_SUBJECTS);
      const text =
        items.length > 0
          ? joinLines(
              `${subjects.join(' ')} news for ${call.lane}:`,
              ...items.map(formatNews),
              formatMovedFindings(call.db),
            )
          : formatNoNews(call);
      return { data: { items }, text, subjects };
    };
  },
});
