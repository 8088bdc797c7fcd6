import type { OutgoingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { getErrorMessage } from '../common/errors.ts';
import { parseTrustedJson } from '../common/json.ts';
import type { DeskEvent } from '../core/api.ts';
import { DeskError, type ErrorCode } from '../protocol/errors.ts';
import type { DeskConnection } from './connection.ts';
import { sendHttpRequest } from './http.ts';
import { LOOPBACK } from './loopback-http.ts';

export type FeedState =
  | { state: 'live' }
  | { state: 'reconnecting' }
  | { state: 'failed'; code: ErrorCode; message: string };

export interface FeedListener {
  /** Start after this event. By default, with what happens from now on. */
  after?: number;
  /** Each event once and in order, across restarts of the host. */
  onEvent?(event: DeskEvent): void;
  /** A lane changed in a way that is not logged, such as by starting to wait. */
  onPresence?(lane: string): void;
  /** `live` comes at every connection, and is the time to reload data. After `failed` it keeps trying. */
  onState?(state: FeedState): void;
}

const MAX_RETRY_DELAY_MS = 30_000;

async function openFeed(connection: DeskConnection, resumeHeaders: OutgoingHttpHeaders, signal: AbortSignal) {
  const team = connection.findTeamConnection();
  if (team) return (await team).openFeed(resumeHeaders, signal);
  const { port, token } = await connection.connectToHost();
  const headers = { ...resumeHeaders, authorization: `Bearer ${token}` };
  return sendHttpRequest(`http://${LOOPBACK}:${port}/api/feed`, { method: 'GET', headers, signal }).response;
}

/** Follows the change feed until `signal` aborts. */
export async function followFeed(
  connection: DeskConnection,
  listener: FeedListener,
  signal: AbortSignal,
): Promise<void> {
  let { after } = listener;
  let failureCount = 0;
  const parser = createParser({
    onEvent({ id, event, data }) {
      if (id !== undefined) after = Number(id);
      if (event === 'change') listener.onEvent?.(parseTrustedJson(data));
      if (event === 'presence') listener.onPresence?.(parseTrustedJson(data));
      if (event !== 'ready') return;
      failureCount = 0;
      listener.onState?.({ state: 'live' });
    },
  });
  const getTeamUrl = () => connection.address.readMembership()?.urls[0];
  let subscribedUrl = getTeamUrl();
  while (!signal.aborted) {
    let state: FeedState = { state: 'reconnecting' };
    try {
      // After joining or leaving a team desk, the numbers are those of another log.
      if (subscribedUrl !== getTeamUrl()) [subscribedUrl, after] = [getTeamUrl(), undefined];
      const response = await openFeed(
        connection,
        after === undefined ? {} : { 'last-event-id': after },
        signal,
      );
      parser.reset();
      for await (const chunk of response.setEncoding('utf8')) {
        if (subscribedUrl !== undefined && subscribedUrl !== getTeamUrl()) break;
        parser.feed(String(chunk));
      }
    } catch (error) {
      if (error instanceof DeskError && error.code !== 'moved')
        state = { state: 'failed', code: error.code, message: getErrorMessage(error) };
    }
    if (signal.aborted) return;
    connection.resetHost();
    listener.onState?.(state);
    await sleep(Math.min(50 * 2 ** failureCount++, MAX_RETRY_DELAY_MS), undefined, { signal }).catch(
      () => {},
    );
  }
}
