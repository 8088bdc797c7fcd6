/** A pending request checks at this interval that the server is alive. */
const LIVENESS_CHECK_INTERVAL_MS = 2000;

/** Calls `abort` once `isAlive` is false. Returns the function that stops the watchdog. */
export function startLivenessWatchdog(isAlive: () => Promise<boolean>, abort: () => void): () => void {
  let isFinished = false;
  const timer = setTimeout(() => {
    void isAlive().then((alive) => {
      if (isFinished) return;
      if (alive) timer.refresh();
      else abort();
    });
  }, LIVENESS_CHECK_INTERVAL_MS);
  return () => {
    isFinished = true;
    clearTimeout(timer);
  };
}
