import type { IncomingMessage } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasErrorCode, getErrorMessage } from '../../common/errors.ts';
import { parseTrustedJson } from '../../common/json.ts';
import { DeskError, ERROR_STATUS, type ErrorBody } from '../../protocol/errors.ts';
import { sendHttpRequest, type HttpRequest } from '../http.ts';
import { startLivenessWatchdog } from '../watchdog.ts';

const HEALTH_TIMEOUT_MS = 3000;
/** Long enough for a desk to change servers, or for the database to restart. */
const RETRY_TIMEOUT_MS = 20_000;
const UNREACHABLE_RETRY_TIMEOUT_MS = 4000;

async function isAlive(url: string): Promise<boolean> {
  const { response } = sendHttpRequest(`${url}/health`, {
    method: 'GET',
    signal: AbortSignal.timeout(HEALTH_TIMEOUT_MS),
  });
  return response.then(readText).then(
    () => true,
    () => false,
  );
}

function parseErrorBody(text: string): DeskError | undefined {
  try {
    const { code, message, id } = parseTrustedJson<{ error: ErrorBody }>(text).error;
    return Object.hasOwn(ERROR_STATUS, code) ? new DeskError(code, String(message), id) : undefined;
  } catch {
    return undefined;
  }
}

async function readResponseError(response: IncomingMessage, url: string): Promise<DeskError> {
  const { statusCode = 0 } = response;
  const responseError = parseErrorBody(await readText(response));
  if (responseError) return responseError;
  // A proxy returns these codes while the server behind it is down.
  if (statusCode >= 502) return new DeskError('moved', `its proxy answered ${statusCode}`);
  return new DeskError('unavailable', `${url} answered ${statusCode}, as no team desk would. Check the URL.`);
}

export const isUnreachableError = (error: unknown) =>
  hasErrorCode(error, 'ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH');
export const isTlsError = (error: unknown) =>
  error instanceof Error && 'code' in error && /CERT|SSL|UNABLE_TO_VERIFY|EPROTO/.test(String(error.code));

/** The addresses of one team desk. Requests stay with one until it fails. */
export class ServerPool {
  readonly #urls: readonly string[];
  #index = 0;

  constructor(urls: readonly string[]) {
    this.#urls = urls;
  }

  get url(): string {
    return this.#urls[this.#index] ?? '';
  }

  /** Returns the result of `read` for a successful response. Waits and retries when the token is rate-limited. */
  async request<Result>(
    path: string,
    request: HttpRequest,
    read: (response: IncomingMessage) => Result | Promise<Result>,
  ): Promise<Result> {
    const { url } = this;
    const { outgoing, response: pendingResponse } = sendHttpRequest(url + path, request);
    const stopWatching = startLivenessWatchdog(
      () => isAlive(url),
      () => outgoing.destroy(new Error('it stopped answering')),
    );
    try {
      const response = await pendingResponse;
      if (response.statusCode === 200) return await read(response);
      const responseError = await readResponseError(response, url);
      if (responseError.code !== 'busy' || !response.headers['retry-after']) throw responseError;
    } finally {
      stopWatching();
    }
    await sleep(500 + Math.random() * 1000, undefined, { signal: request.signal });
    return this.request(path, request, read);
  }

  /** Retries `attempt` at each address in turn, for as long as a failover may take. With `isSinglePass`, once at each. */
  async runWithRetry<Result>(
    attempt: () => Promise<Result>,
    signal?: AbortSignal,
    isSinglePass = false,
  ): Promise<Result> {
    let failingSince: number | undefined;
    let wasReached = false;
    for (let failureCount = 0; ; failureCount++) {
      const { url } = this;
      try {
        return await attempt();
      } catch (error) {
        if (signal?.aborted || (error instanceof DeskError && error.code !== 'moved')) throw error;
        if (isTlsError(error)) {
          throw new DeskError(
            'unavailable',
            `No secure connection to ${url} could be made (${getErrorMessage(error).trim()}), so nothing was sent. For a private authority, set NODE_EXTRA_CA_CERTS.`,
          );
        }
        if (this.url === url) this.#index = (this.#index + 1) % this.#urls.length;
        failingSince ??= performance.now();
        wasReached ||= !isUnreachableError(error);
        const hasTimedOut =
          performance.now() - failingSince > (wasReached ? RETRY_TIMEOUT_MS : UNREACHABLE_RETRY_TIMEOUT_MS);
        if (isSinglePass ? failureCount + 1 >= this.#urls.length : hasTimedOut) {
          const outcome = wasReached
            ? 'Once it is back, check whether this took effect.'
            : 'Nothing was sent.';
          const cause = getErrorMessage(error).replace(/\.$/, '') || 'no connection';
          throw new DeskError('unavailable', `The team desk is offline: ${url} (${cause}). ${outcome}`);
        }
        await sleep(Math.min(20 * failureCount, 250), undefined, { signal });
      }
    }
  }
}
