import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../common/errors.ts';
import { parseTrustedJson } from '../common/json.ts';
import { isNewerVersion, VERSION } from '../common/version.ts';
import { DeskError, type ErrorBody } from '../protocol/errors.ts';
import { BODY_TOO_LARGE, MAX_BODY_BYTES } from '../protocol/limits.ts';
import type { DeskAddress, Membership, Role } from './address.ts';
import { sendLocalRequest } from './loopback-http.ts';
import { probeHost } from './probe.ts';
import type { TeamConnection } from './team/connection.ts';
import { startLivenessWatchdog } from './watchdog.ts';

const MAX_ATTEMPTS = 12;

export interface HostConnection {
  port: number;
  token: string;
  /** The token that the host must prove it has. */
  agentToken: string;
  pid: number;
}

export interface ConnectionOptions {
  role: Role;
  /** Overrides the stored token. */
  token?: string;
  /** The path of `cli.js`, to start a host with. Without it, a call fails when none is running. */
  program?: string;
  /** The person's token for a team desk, from the editor's secret storage. */
  readStoredToken?: () => PromiseLike<string | undefined>;
}

export interface CallOptions {
  signal?: AbortSignal;
}

/** Finds or starts a desk's host, and repeats a call under one idempotency key until it is answered. */
export class DeskConnection {
  readonly address: DeskAddress;
  readonly #options: ConnectionOptions;
  #host: Promise<HostConnection> | undefined;
  #team: { membership: Membership; connection: Promise<TeamConnection> } | undefined;

  constructor(address: DeskAddress, options: ConnectionOptions) {
    this.address = address;
    this.#options = options;
  }

  /** The connection that replaces the local host while the repository is joined to a team desk. */
  findTeamConnection(): Promise<TeamConnection> | undefined {
    const membership = this.address.readMembership();
    if (!membership) return undefined;
    if (this.#team?.membership !== membership) {
      const connection = import('./team/connection.ts').then(
        ({ TeamConnection }) => new TeamConnection(this.address, membership, this.#options),
      );
      this.#team = { membership, connection };
    }
    return this.#team.connection;
  }

  connectToHost(): Promise<HostConnection> {
    this.#host ??= this.#findOrStart();
    const pendingHost = this.#host;
    return pendingHost.catch((error: unknown) => {
      if (this.#host === pendingHost) this.#host = undefined;
      throw error;
    });
  }

  /** Makes the next call look for the host again. */
  resetHost(): void {
    this.#host = undefined;
  }

  async post(
    path: string,
    body: string,
    headers: Record<string, string>,
    { signal }: CallOptions = {},
  ): Promise<string> {
    if (body.length * 3 > MAX_BODY_BYTES && Buffer.byteLength(body) > MAX_BODY_BYTES)
      throw new DeskError('too_large', BODY_TOO_LARGE);
    const requestHeaders = {
      ...headers,
      'content-type': 'application/json',
      'idempotency-key': randomUUID(),
    };
    for (let attempt = 1; ; attempt++) {
      const pendingHost = this.connectToHost();
      const cachedHost = this.#host;
      try {
        return await this.#postOnce(await pendingHost, path, body, requestHeaders, signal);
      } catch (error) {
        if (signal?.aborted || (error instanceof DeskError && error.code !== 'moved')) throw error;
        if (this.#host === cachedHost) this.resetHost();
        if (attempt === MAX_ATTEMPTS) {
          throw new DeskError(
            'unavailable',
            `The desk's host does not answer (${getErrorMessage(error)}) Check with list whether the call took effect, then try again.`,
          );
        }
        await sleep(10 * (attempt - 1) ** 2, undefined, { signal });
      }
    }
  }

  async #postOnce(
    host: HostConnection,
    path: string,
    body: string,
    headers: Record<string, string>,
    signal?: AbortSignal,
  ) {
    const { answer, abort } = sendLocalRequest({
      port: host.port,
      path,
      body,
      signal,
      hostToken: host.agentToken,
      headers: { ...headers, authorization: `Bearer ${host.token}` },
    });
    const stopWatching = startLivenessWatchdog(
      async () => (await probeHost(host.port, undefined)) !== undefined,
      abort,
    );
    try {
      const { status, text } = await answer;
      if (status === 200) return text;
      const { error } = parseTrustedJson<{ error: ErrorBody }>(text);
      // The stored tokens were replaced, and are read again when the host is next looked for.
      const isStale = error.code === 'unauthorized' && this.#options.token === undefined;
      throw new DeskError(isStale ? 'moved' : error.code, error.message, error.id);
    } finally {
      stopWatching();
    }
  }

  async #findOrStart(): Promise<HostConnection> {
    const { program } = this.#options;
    if (this.address.readMembership())
      throw new DeskError('conflict', 'This repository has just joined a team desk. Call again to use that.');
    const running = await this.#findHost();
    if (running && !(program && isNewerVersion(VERSION, running.version))) return running;
    if (!program) throw new DeskError('unavailable', 'No host is running for this desk.');
    if (!existsSync(this.address.root)) {
      throw new DeskError(
        'unavailable',
        `${this.address.root} was moved or deleted. Start again where it is now.`,
      );
    }
    this.address.requireDeskLocation();
    const { launchHost } = await import('./launch.ts');
    await launchHost(this.address, program);
    const started = await this.#findHost();
    if (!started) throw new DeskError('moved', 'It stopped as soon as it had started.');
    return started;
  }

  async #findHost(): Promise<(HostConnection & { version: string }) | undefined> {
    const { port } = this.address.readPort();
    if (port === undefined) return undefined;
    const agentToken = this.address.readToken('agent');
    const health = await probeHost(port, agentToken);
    const token = this.#options.token ?? this.address.readToken(this.#options.role);
    if (!health?.isOurs || !token || !agentToken) return undefined;
    return { port, token, agentToken, pid: health.pid, version: health.version };
  }
}
