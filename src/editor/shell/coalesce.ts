import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../common/errors.ts';

const PAUSE_MS = 100;
const DELAY_MS = 150;

interface Log {
  error(message: string): void;
}

/**
 * Wraps a refresh so that the first request runs at once, and any number that arrive while it runs, or in
 * the short pause after it, cost one more run.
 */
export function coalesceCalls(refresh: () => Promise<void>, log: Log, pauseMs = PAUSE_MS): () => void {
  let isRunning = false;
  let isRequested = false;

  async function runRequests(): Promise<void> {
    isRunning = true;
    while (isRequested) {
      isRequested = false;
      await refresh().catch((error) => log.error(getErrorMessage(error)));
      await sleep(pauseMs);
    }
    isRunning = false;
  }

  return () => {
    isRequested = true;
    if (!isRunning) void runRequests();
  };
}

/** Delays a less urgent refresh, so that the Handoffs view gets the host and the window first. */
export function delayCalls(refresh: () => void, log: Log): () => void {
  return coalesceCalls(() => sleep(DELAY_MS).then(refresh), log, 0);
}
