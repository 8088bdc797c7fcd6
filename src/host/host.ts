import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { DeskAddress, type Role } from '../client/address.ts';
import { getErrorMessage } from '../common/errors.ts';
import { VERSION } from '../common/version.ts';
import { readThresholds } from '../protocol/caller.ts';
import { DeskError } from '../protocol/errors.ts';
import { computeHostProof, type HostHealth } from '../protocol/host.ts';
import { requireLocalRequest, authenticateRequest } from './guards.ts';
import { IdleTimer } from './idle-timer.ts';
import type { LocalDesk } from './local-desk.ts';
import { acquirePort } from './ownership.ts';
import { sendError, sendResponse } from './responses.ts';
import type { routeToDesk } from './routes.ts';

export interface HostOptions {
  root: string;
  /** Stop after this long with no client. By default, never. */
  idleMs?: number;
  /** Take the desk from an owner that cannot be reached from here. */
  takeOver?: boolean;
  log: (message: string) => void;
}

/** The one process that serves a desk, on loopback. */
export class Host {
  readonly #options: HostOptions;
  readonly #address: DeskAddress;
  readonly #tokens: Record<Role, string>;
  readonly #instance = randomUUID();
  readonly #defaults = { thresholds: readThresholds(process.env) };
  readonly #server = createServer(
    { keepAliveTimeout: 0, noDelay: true },
    (request, response) => void this.#serve(request, response),
  );
  #opening: Promise<LocalDesk & { route: typeof routeToDesk }> | undefined;
  #idleTimer: IdleTimer | undefined;
  #stopping: Promise<void> | undefined;

  constructor(options: HostOptions) {
    this.#options = options;
    this.#address = new DeskAddress(options.root);
    this.#tokens = { agent: this.#address.ensureToken('agent'), person: this.#address.ensureToken('person') };
  }

  /** Returns this host's port and a promise of its end, or the process id of a host that serves the desk already. */
  async start(): Promise<{ port: number; stopped: Promise<void> } | { runningPid: number }> {
    const { log, idleMs } = this.#options;
    const outcome = await acquirePort(this.#server, this.#address);
    if ('runningPid' in outcome) return outcome;
    const stopped = new Promise<void>((resolve) => this.#server.once('close', resolve));
    this.#opening = this.#open(outcome.port);
    try {
      await this.#opening;
    } catch (error) {
      await this.stop(getErrorMessage(error));
      throw error;
    }
    if (idleMs !== undefined)
      this.#idleTimer = new IdleTimer(idleMs, () => void this.stop('No client is left.'));
    log(`Serving ${this.#address.root} on port ${outcome.port}, version ${VERSION}.`);
    return { port: outcome.port, stopped };
  }

  /** The port is released last, so that no successor starts before the checkpoint is written. */
  stop(reason: string): Promise<void> {
    this.#stopping ??= (async () => {
      this.#options.log(`Stopping. ${reason}`);
      await this.#opening?.then((local) => local.close()).catch(() => {});
      // One event loop turn, so that pending responses are sent.
      await setImmediate();
      this.#server.close();
      this.#server.closeAllConnections();
    })();
    return this.#stopping;
  }

  /** After a crash every client starts a host, and all but one exit. Only that one loads the core. */
  async #open(port: number) {
    const { log, takeOver = false } = this.#options;
    const [{ openLocalDesk }, routes] = await Promise.all([import('./local-desk.ts'), import('./routes.ts')]);
    const local = await openLocalDesk({
      address: this.#address,
      self: { instance: this.#instance, port },
      takeOver,
      log,
      onLost: (reason) => void this.stop(getErrorMessage(reason)),
    });
    return { ...local, route: routes.routeToDesk };
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      requireLocalRequest(request);
      if (!URL.canParse(request.url ?? '', 'http://localhost'))
        throw new DeskError('invalid', 'That is not a valid path.');
      const url = new URL(request.url ?? '', 'http://localhost');
      if (url.pathname === '/health')
        return sendResponse(response, 200, JSON.stringify(this.#getHealth(url)));
      const role = authenticateRequest(request, this.#tokens);
      if (this.#idleTimer) response.on('close', this.#idleTimer.trackRequest());
      if (url.pathname === '/host/stop' && role === 'person' && request.method === 'POST') {
        return await this.stop('Another host asked to take over.');
      }
      // Held until the port is free, so that the caller's next attempt starts a new host.
      if (this.#stopping || !this.#opening) return await this.#stopping;
      const { desk, route } = await this.#opening;
      await route(desk, role, this.#defaults, { request, response, url });
    } catch (error) {
      sendError(response, this.#toDeskError(error));
    }
  }

  #getHealth(url: URL): HostHealth {
    const proof = computeHostProof(this.#tokens.agent, url.searchParams.get('challenge') ?? '');
    return {
      instance: this.#instance,
      version: VERSION,
      pid: process.pid,
      proof,
      desk: basename(this.#address.directory),
    };
  }

  #toDeskError(error: unknown): DeskError {
    if (error instanceof DeskError) return error;
    this.#options.log(error instanceof Error ? (error.stack ?? error.message) : String(error));
    return new DeskError(
      'internal',
      `The desk failed, and nothing was changed: ${getErrorMessage(error)}. See ${this.#address.logFile}.`,
    );
  }
}
