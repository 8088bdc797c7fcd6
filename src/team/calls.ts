import { randomUUID } from 'node:crypto';
import type { Desk, DeskRequest } from '../core/desk.ts';
import type { HttpExchange } from '../host/routes.ts';
import { DeskError } from '../protocol/errors.ts';
import { LOCATION_HEADER, QUESTIONS_HEADER, type Member } from '../protocol/team.ts';
import type { Blobs } from '../store/storage.ts';
import { RemoteCall, readAnswers, parseLocationHeader } from './remote-call.ts';

/** Capturing and uploading a large change is slow. */
const ANSWER_TIMEOUT_MS = 5 * 60_000;
const MAX_PAUSED_PER_MEMBER = 256;

interface RunningCall {
  member: string;
  stop: AbortController;
  remoteCall?: RemoteCall;
}

/** The calls that one desk is running, with those that are paused until their caller answers. */
export class CallRegistry {
  readonly #desk: Desk;
  readonly #blobs: Blobs;
  readonly #running = new Set<RunningCall>();
  readonly #paused = new Map<string, { call: RunningCall; expiry: NodeJS.Timeout }>();

  constructor(desk: Desk, blobs: Blobs) {
    this.#desk = desk;
    this.#blobs = blobs;
  }

  /** Returns the body of the response: the reply, or questions, which a header then marks as such. */
  async answer(request: DeskRequest, member: Member, exchange: HttpExchange): Promise<string> {
    const { headers } = exchange.request;
    const isRest = request.caller.via !== 'mcp' && exchange.request.method === 'POST';
    const resumed = isRest ? headers[QUESTIONS_HEADER]?.toString() : undefined;
    const locationHeader = isRest ? headers[LOCATION_HEADER]?.toString() : undefined;
    const call = resumed
      ? this.#resume(resumed, member)
      : { member: member.name, stop: new AbortController() };
    const stop = () => call.stop.abort();
    if (request.signal?.aborted) stop();
    request.signal?.addEventListener('abort', stop);
    this.#running.add(call);
    try {
      const own = { ...scopeToMember(member, request), signal: call.stop.signal };
      if (call.remoteCall) call.remoteCall.applyAnswers(await readAnswers(request.body, this.#blobs));
      else if (!locationHeader) return await this.#desk.handleRequest(own);
      else
        call.remoteCall = new RemoteCall(parseLocationHeader(locationHeader), (checkout) =>
          this.#desk.handleRequest({ ...own, checkout }),
        );
      const next = await call.remoteCall.next();
      if (typeof next === 'string') return next;
      exchange.response.setHeader(QUESTIONS_HEADER, this.#pause(call));
      return JSON.stringify(next);
    } catch (error) {
      call.remoteCall?.abort();
      throw error;
    } finally {
      this.#running.delete(call);
    }
  }

  /** Ends the waits, and drops the paused calls. Their callers start again at the next leader. */
  interrupt(): void {
    for (const { stop } of this.#running) stop.abort();
    for (const id of this.#paused.keys()) this.#unpause(id)?.remoteCall?.abort();
  }

  #pause(call: RunningCall): string {
    const paused = [...this.#paused.values()].filter((other) => other.call.member === call.member);
    if (paused.length >= MAX_PAUSED_PER_MEMBER)
      throw new DeskError(
        'busy',
        `${MAX_PAUSED_PER_MEMBER} calls of this token are unfinished. Try again shortly.`,
      );
    const id = randomUUID();
    const expiry = setTimeout(() => this.#unpause(id)?.remoteCall?.abort(), ANSWER_TIMEOUT_MS).unref();
    this.#paused.set(id, { call, expiry });
    return id;
  }

  #resume(id: string, member: Member): RunningCall {
    const call = this.#paused.get(id)?.call.member === member.name ? this.#unpause(id) : undefined;
    if (!call) throw new DeskError('moved', 'The call was interrupted. Start it again.');
    return call;
  }

  #unpause(id: string): RunningCall | undefined {
    const paused = this.#paused.get(id);
    clearTimeout(paused?.expiry);
    this.#paused.delete(id);
    return paused?.call;
  }
}

/** The caller chooses its idempotency keys and connection ids, so they are prefixed with the member's name. */
function scopeToMember(member: Member, request: DeskRequest): DeskRequest {
  const own = (id: string | undefined) => id && `${member.name}:${id}`;
  const { caller, idempotencyKey } = request;
  // MCP never acts as the person, whatever the token.
  const role = caller.role === 'agent' && member.role !== 'reader' ? 'agent' : member.role;
  return {
    ...request,
    idempotencyKey: own(idempotencyKey),
    caller: { ...caller, connection: own(caller.connection), member: { ...member, role } },
  };
}
