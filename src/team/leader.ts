import type { ServerResponse } from 'node:http';
import { migrations } from '../core/concepts.ts';
import { Desk, type DeskRequest } from '../core/desk.ts';
import { routeToDesk, type HttpExchange } from '../host/routes.ts';
import { startScheduler } from '../host/scheduler.ts';
import { FEED_HEARTBEAT_MS } from '../protocol/team.ts';
import { Store } from '../store/store.ts';
import { NO_CHECKOUT } from '../workspace/no-checkout.ts';
import type { Authorization } from './access.ts';
import { CallRegistry } from './calls.ts';
import type { PostgresStorage } from './postgres/storage.ts';

/** A desk gets into the database only by an import, and that takes its key away until an admin trusts it. */
const ALWAYS_TRUSTED = { has: () => true, add: () => {} };

export interface LeaderEvents {
  warn(message: string): void;
  onLost(reason: unknown): void;
}

/** A desk in this server's memory, for as long as it holds the lease. */
export class Leader {
  readonly #storage: PostgresStorage;
  readonly #store: Store;
  readonly #desk: Desk;
  readonly #calls: CallRegistry;
  readonly #feeds = new Set<ServerResponse>();
  readonly #heartbeatTimer: NodeJS.Timeout;
  readonly #stopTimer: () => Promise<void>;

  private constructor(storage: PostgresStorage, store: Store, events: LeaderEvents) {
    this.#storage = storage;
    this.#store = store;
    this.#desk = new Desk(store, NO_CHECKOUT, ALWAYS_TRUSTED);
    this.#calls = new CallRegistry(this.#desk, store.blobs);
    this.#stopTimer = startScheduler(this.#desk, (message) => events.warn(message));
    this.#heartbeatTimer = setInterval(() => {
      for (const feed of this.#feeds) if (feed.headersSent) feed.write(':\n\n');
    }, FEED_HEARTBEAT_MS);
  }

  static async open(storage: PostgresStorage, events: LeaderEvents): Promise<Leader> {
    try {
      const store = await Store.open(storage, migrations);
      store.on('warning', (message) => events.warn(message)).once('lost', (reason) => events.onLost(reason));
      return new Leader(storage, store, events);
    } catch (error) {
      await storage.close();
      throw error;
    }
  }

  get epoch(): number {
    return this.#storage.epoch;
  }

  serve({ member, role }: Authorization, exchange: HttpExchange): Promise<void> {
    const { response, url } = exchange;
    if (url.pathname === '/api/feed' && exchange.request.method !== 'POST' && !response.destroyed) {
      this.#feeds.add(response);
      response.on('close', () => this.#feeds.delete(response));
      // Otherwise nginx buffers the events.
      response.setHeader('x-accel-buffering', 'no');
    }
    const answer = (request: DeskRequest) => this.#calls.answer(request, member, exchange);
    return routeToDesk({ signals: this.#desk.signals, handleRequest: answer }, role, {}, exchange);
  }

  /** Called a few times a second, with whether the database still names this server as the leader. */
  checkLease(holdsLease: boolean): void {
    if (!holdsLease) this.#store.confirm().catch(() => {});
    else if (this.#storage.needsCheckpoint) this.#store.checkpoint().catch(() => {});
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeatTimer);
    this.#calls.interrupt();
    for (const feed of this.#feeds) feed.destroy();
    await this.#stopTimer();
    await this.#store.close();
  }
}
