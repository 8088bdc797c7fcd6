import { randomUUID } from 'node:crypto';
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { parseTrustedJson } from '../../common/json.ts';
import { computeSha256 } from '../../common/sha256.ts';
import type { CallerInfo } from '../../protocol/caller.ts';
import { DeskError } from '../../protocol/errors.ts';
import { BODY_TOO_LARGE, MAX_BODY_BYTES } from '../../protocol/limits.ts';
import {
  deriveAgentToken,
  FEED_HEARTBEAT_MS,
  LOCATION_HEADER,
  QUESTIONS_HEADER,
} from '../../protocol/team.ts';
import type { CheckoutQuestion } from '../../protocol/team.ts';
import { findWorktreeLocation } from '../../workspace/location.ts';
import type { DeskAddress, Membership } from '../address.ts';
import type { CallOptions, ConnectionOptions } from '../connection.ts';
import { encodeAnswers } from './answer-encoding.ts';
import { stringifyWithMachinePrefix, stripMachinePrefix } from './machine-prefix.ts';
import { ServerPool } from './servers.ts';

/** For a smaller file, asking whether the server has it costs as much as sending it. */
const EXISTENCE_CHECK_MIN_BYTES = 64 * 2 ** 10;
const UPLOAD_CONCURRENCY = 8;

export interface TeamCall {
  operation: string;
  input: unknown;
  headers: OutgoingHttpHeaders;
  caller: CallerInfo;
}

/** A repository's connection to its team desk. The server has no checkout, so it sends questions to this one. */
export class TeamConnection {
  readonly #address: DeskAddress;
  readonly #membership: Membership;
  readonly #options: ConnectionOptions;
  readonly #servers: ServerPool;
  readonly #uploads: Promise<unknown>[] = [];

  constructor(address: DeskAddress, membership: Membership, options: ConnectionOptions) {
    this.#address = address;
    this.#membership = membership;
    this.#options = options;
    this.#servers = new ServerPool(membership.urls);
  }

  async endpoint(): Promise<{ url: string; token: string }> {
    return { url: `${this.#servers.url}/mcp`, token: await this.#resolveToken() };
  }

  async call({ operation, input, headers, caller }: TeamCall, { signal }: CallOptions = {}): Promise<string> {
    const body = JSON.stringify(input ?? {});
    if (Buffer.byteLength(body) > MAX_BODY_BYTES) throw new DeskError('too_large', BODY_TOO_LARGE);
    const { root } = this.#address;
    const { mark: machinePrefix } = this.#membership;
    const location = findWorktreeLocation(root, caller.cwd ?? root) ?? findWorktreeLocation(root, root);
    if (!location)
      throw new DeskError('unavailable', `${root} was moved or deleted. Start again where it is now.`);
    const requestHeaders = {
      ...headers,
      ...(await this.#createAuthorizationHeader()),
      'content-type': 'application/json',
      'idempotency-key': randomUUID(),
      [LOCATION_HEADER]: Buffer.from(stringifyWithMachinePrefix(machinePrefix, location)).toString(
        'base64url',
      ),
    };
    const postRequest = (requestBody: string, extraHeaders?: OutgoingHttpHeaders) =>
      this.#servers.request(
        `/api/${encodeURIComponent(operation)}`,
        { method: 'POST', headers: { ...requestHeaders, ...extraHeaders }, body: requestBody, signal },
        async (response) => ({
          text: stripMachinePrefix(machinePrefix, await readText(response)),
          asking: response.headers[QUESTIONS_HEADER],
        }),
      );
    const attemptCall = async () => {
      let { text, asking } = await postRequest(body);
      while (asking) {
        const { createQuestionHandler } = await import('./answers.ts');
        const upload = (bytes: Uint8Array) => this.#enqueueUpload(bytes, signal);
        const answerQuestion = createQuestionHandler(this.#address, { operation, input, location }, upload);
        const answers = await Promise.all(parseTrustedJson<CheckoutQuestion[]>(text).map(answerQuestion));
        ({ text, asking } = await postRequest(await encodeAnswers(machinePrefix, answers, upload), {
          [QUESTIONS_HEADER]: asking,
        }));
      }
      return text;
    };
    // A hook blocks its agent at every tool call, and the next hook retries anyway.
    return this.#servers.runWithRetry(attemptCall, signal, caller.via === 'hook');
  }

  async openFeed(headers: OutgoingHttpHeaders, signal: AbortSignal): Promise<IncomingMessage> {
    const request = {
      method: 'GET',
      headers: { ...headers, ...(await this.#createAuthorizationHeader()) },
      signal,
    } as const;
    const setHeartbeatTimeout = (response: IncomingMessage) =>
      response.setTimeout(3 * FEED_HEARTBEAT_MS, () => response.destroy());
    return this.#servers.runWithRetry(
      () => this.#servers.request('/api/feed', request, setHeartbeatTimeout),
      signal,
    );
  }

  #enqueueUpload(bytes: Uint8Array, signal: AbortSignal | undefined): Promise<string> {
    const previousUpload = this.#uploads.length < UPLOAD_CONCURRENCY ? undefined : this.#uploads.shift();
    const upload = Promise.resolve(previousUpload).then(() =>
      this.#servers.runWithRetry(() => this.#upload(bytes, signal), signal),
    );
    this.#uploads.push(upload.catch(() => {}));
    return upload;
  }

  async #upload(body: Uint8Array, signal: AbortSignal | undefined): Promise<string> {
    const hash = computeSha256(body);
    const request = { headers: await this.#createAuthorizationHeader(), signal };
    const isStored =
      body.length > EXISTENCE_CHECK_MIN_BYTES &&
      (await this.#servers.request(`/blobs/${hash}`, { ...request, method: 'GET' }, readText)) === 'true';
    if (!isStored)
      await this.#servers.request(`/blobs/${hash}`, { ...request, method: 'POST', body }, readText);
    return hash;
  }

  async #createAuthorizationHeader(): Promise<OutgoingHttpHeaders> {
    return { authorization: `Bearer ${await this.#resolveToken()}` };
  }

  /** The person's token is wherever they joined. Without it, their client has the rights of their agents. */
  async #resolveToken(): Promise<string> {
    const { role, token, readStoredToken } = this.#options;
    const { agentToken, personToken } = this.#membership;
    if (token !== undefined || role === 'agent') return token ?? agentToken;
    const storedToken = personToken ?? (await readStoredToken?.());
    return storedToken !== undefined && deriveAgentToken(storedToken) === agentToken
      ? storedToken
      : agentToken;
  }
}
