import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { parseTrustedJson } from '../common/json.ts';
import type { OutputOf } from '../core/api.ts';
import type { Desk } from '../core/desk.ts';
import { redactEvent } from '../core/events/index.ts';
import type { Caller } from '../core/kernel/operation.ts';
import { DeskError } from '../protocol/errors.ts';
import type { DeskEvent } from '../protocol/events.ts';

export type ServedDesk = Pick<Desk, 'handleRequest' | 'signals'>;

/** A reader that falls this far behind is dropped. It resumes from its last event. */
const MAX_UNREAD_BYTES = 2 ** 20;

/** Server-sent events: the log from `Last-Event-ID` on, then `ready`, then each change as it reaches the disk. */
export async function serveFeed(
  desk: ServedDesk,
  caller: Caller,
  request: IncomingMessage,
  response: ServerResponse,
  url: URL,
): Promise<void> {
  const lastEventId =
    request.headers['last-event-id']?.toString() ?? url.searchParams.get('after') ?? undefined;
  if (lastEventId !== undefined && !/^\d{1,15}$/.test(lastEventId)) {
    throw new DeskError(
      'invalid',
      'Last-Event-ID must be the number of an event. Leave it out to start from now.',
    );
  }
  const readAfter = async (after: number | undefined) => {
    const body = await desk.handleRequest({
      operation: 'events_after',
      body: JSON.stringify({ after }),
      caller,
      wants: 'data',
    });
    return parseTrustedJson<OutputOf<'events_after'>>(body);
  };
  const closed = new AbortController();
  const send = (text: string) =>
    response.writableLength > MAX_UNREAD_BYTES ? response.destroy() : response.write(text);
  const formatChangeEvent = (event: DeskEvent) =>
    `id: ${event.seq}\nevent: change\ndata: ${JSON.stringify(redactEvent(caller.role === 'person', event))}\n\n`;

  let isLive = false;
  let lastEmittedSeq = 0;
  let lastSentSeq = lastEventId === undefined ? undefined : Number(lastEventId);
  const onEvent = (event: DeskEvent) => {
    lastEmittedSeq = event.seq;
    if (isLive && event.seq > (lastSentSeq ?? 0)) send(formatChangeEvent(event));
  };
  const onPresence = (lane: string) => isLive && send(`event: presence\ndata: ${JSON.stringify(lane)}\n\n`);
  desk.signals.on('event', onEvent).on('presence', onPresence);
  response.on('close', () => {
    closed.abort();
    desk.signals.off('event', onEvent).off('presence', onPresence);
  });

  while (!isLive && !closed.signal.aborted) {
    const { events, latest } = await readAfter(lastSentSeq);
    if (!response.headersSent)
      response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    lastSentSeq = events.at(-1)?.seq ?? latest;
    if (events.length > 0 && !response.write(events.map(formatChangeEvent).join('')))
      await once(response, 'drain', closed).catch(() => {});
    isLive = lastSentSeq >= Math.max(latest, lastEmittedSeq);
  }
  send(`id: ${lastSentSeq}\nevent: ready\ndata: ${lastSentSeq}\n\n`);
}
