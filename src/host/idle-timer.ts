import { DeskError } from '../protocol/errors.ts';

const DEFAULT_IDLE_SECONDS = 600;
const MAX_TIMER_MS = 2 ** 31 - 1;

export function parseIdleTimeoutMs(raw = process.env['HANDOFF_DESK_IDLE_SECONDS']): number {
  const seconds = raw?.trim() ? Number(raw) : DEFAULT_IDLE_SECONDS;
  if (!(seconds >= 0))
    throw new DeskError('invalid', `HANDOFF_DESK_IDLE_SECONDS must be a number of seconds, not "${raw}".`);
  // Long enough for whoever started the host to reach it.
  return Math.min(Math.max(seconds * 1000, 500), MAX_TIMER_MS);
}

/** Calls `onIdle` once no request has been open for `ms`. An open change feed or wait is a request. */
export class IdleTimer {
  #openRequestCount = 0;
  readonly #timer: NodeJS.Timeout;

  constructor(ms: number, onIdle: () => void) {
    this.#timer = setTimeout(() => this.#openRequestCount === 0 && onIdle(), ms).unref();
  }

  /** Returns the function to call when the request has ended. */
  trackRequest(): () => void {
    this.#openRequestCount++;
    return () => {
      if (--this.#openRequestCount === 0) this.#timer.refresh();
    };
  }
}
