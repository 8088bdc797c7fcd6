import { EventEmitter } from 'node:events';
import { DeskError } from '../../protocol/errors.ts';
import type { DeskEvent } from '../../protocol/events.ts';
import { RecentReplies } from './recent-replies.ts';

const MAX_WAITS = 512;

interface SignalEvents {
  /** An event has reached the disk. */
  event: [event: DeskEvent];
  /** A lane began or stopped waiting, or made a call after being silent. This is not logged. */
  presence: [lane: string];
  /** A schedule or a timeout now falls due at this time. */
  due: [time: number];
}

/** In-memory state of the running host: waiting lanes and event listeners. */
export class Signals extends EventEmitter<SignalEvents> {
  readonly recentReplies = new RecentReplies();
  readonly #waitersByLane = new Map<string, Set<() => void>>();
  #waitCount = 0;

  constructor() {
    super();
    this.setMaxListeners(0);
  }

  isWaiting(lane: string): boolean {
    return this.#waitersByLane.has(lane);
  }

  wake(lane: string): void {
    for (const wake of this.#waitersByLane.get(lane) ?? []) wake();
  }

  /** Resolves when `lane` is woken, `ms` have passed or `signal` aborts. */
  sleep(lane: string, ms: number, signal: AbortSignal | undefined): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    if (this.#waitCount >= MAX_WAITS) {
      throw new DeskError(
        'busy',
        `${MAX_WAITS} waits are open already. End your turn, or try again shortly.`,
      );
    }
    const waiters = this.#waitersByLane.get(lane) ?? new Set();
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        waiters.delete(wake);
        this.#waitCount--;
        resolve();
        if (waiters.size > 0) return;
        this.#waitersByLane.delete(lane);
        this.emit('presence', lane);
      };
      const timer = setTimeout(wake, ms);
      signal?.addEventListener('abort', wake);
      this.#waitersByLane.set(lane, waiters.add(wake));
      this.#waitCount++;
      if (waiters.size === 1) this.emit('presence', lane);
    });
  }
}
