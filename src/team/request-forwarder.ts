import type { ClientRequest } from 'node:http';
import { pipeline } from 'node:stream';
import { sendHttpRequest } from '../client/http.ts';
import { isTlsError, isUnreachableError } from '../client/team/servers.ts';
import type { HttpExchange } from '../host/routes.ts';
import { DeskError } from '../protocol/errors.ts';
import type { RemoteLeader } from './leader-election.ts';
import { writeLog } from './log.ts';
import { getRootCauseMessage } from './postgres/database.ts';

/** Marks a request that another server passed on, so that it is not passed on again. */
export const FORWARDED_HEADER = 'handoff-desk-forwarded';
/** The answer to such a request from a server that does not lead its desk. */
export const MISDIRECTED = 421;
const WARNING_INTERVAL_MS = 10_000;
/** Without this delay, waiting requests would retry a dead leader and take CPU time from its successor. */
const UNREACHABLE_BACKOFF_MS = 250;

/** Forwards requests to their desks' leaders with the caller's token, because a leader does not trust its peers. */
export class RequestForwarder {
  readonly #open = new Map<ClientRequest, { desk: string; epoch: number }>();
  readonly #unreachedAt = new Map<string, number>();
  readonly #onUnreached: (desk: string, epoch: number) => void;
  #warnedAt = -Infinity;

  constructor(onUnreachable: (desk: string, epoch: number) => void) {
    this.#onUnreached = onUnreachable;
  }

  /** False where the leader is certain not to have acted on it, and another try may succeed. */
  async forward(
    desk: string,
    leader: RemoteLeader,
    { request, response, url, body }: HttpExchange,
  ): Promise<boolean> {
    if (performance.now() - (this.#unreachedAt.get(desk) ?? -Infinity) < UNREACHABLE_BACKOFF_MS) return false;
    const {
      host: _,
      connection: __,
      'content-length': ___,
      'transfer-encoding': ____,
      ...headers
    } = request.headers;
    const { outgoing, response: pendingResponse } = sendHttpRequest(
      `${leader.address}/desks/${desk}${url.pathname}${url.search}`,
      {
        method: request.method,
        headers: { ...headers, [FORWARDED_HEADER]: '1' },
        body: body || undefined,
      },
    );
    const abortUpstream = () => response.writableFinished || outgoing.destroy();
    this.#open.set(outgoing, { desk, epoch: leader.epoch });
    outgoing.on('close', () => this.#open.delete(outgoing));
    response.on('close', abortUpstream);
    try {
      const upstream = await pendingResponse;
      if (upstream.statusCode === MISDIRECTED) {
        upstream.resume();
        response.off('close', abortUpstream);
        return false;
      }
      const { connection: _hop, 'keep-alive': _alive, ...forwardedHeaders } = upstream.headers;
      pipeline(upstream, response.writeHead(upstream.statusCode ?? 502, forwardedHeaders), () => {});
      return true;
    } catch (error) {
      response.off('close', abortUpstream);
      if (!response.destroyed) this.#warn(leader.address, error);
      if (isUnreachableError(error)) {
        this.#unreachedAt.set(desk, performance.now());
        this.#onUnreached(desk, leader.epoch);
        return false;
      }
      // Holding the request would not fix this, and the client may know the leader's own address.
      if (isTlsError(error)) {
        throw new DeskError(
          'moved',
          "This server does not trust the certificate of the desk's leader. Whoever runs it must check NODE_EXTRA_CA_CERTS and --advertise.",
        );
      }
      throw new DeskError(
        'moved',
        'The desk changed servers during the call. Repeat it under the same Idempotency-Key.',
      );
    }
  }

  /** A frozen leader neither responds nor closes the connection. */
  abortStaleRequests(isStale: (desk: string, epoch: number) => boolean): void {
    for (const [outgoing, { desk, epoch }] of this.#open)
      if (isStale(desk, epoch)) outgoing.destroy(new Error('Its lease has ended.'));
  }

  #warn(address: string, error: unknown): void {
    if (performance.now() - this.#warnedAt < WARNING_INTERVAL_MS) return;
    this.#warnedAt = performance.now();
    writeLog('warn', 'leader.unreachable', { address, message: getRootCauseMessage(error) });
  }
}
