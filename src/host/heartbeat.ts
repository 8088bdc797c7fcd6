import fs from 'node:fs';
import { join } from 'node:path';
import type { DeskAddress } from '../client/address.ts';

// One transaction, such as a large import, can keep a host from answering for as long as a frozen one does.
// It touches a file meanwhile. The clock here only decides how long to wait, never who may write.

const HEARTBEAT_INTERVAL_MS = 1000;
const MAX_HEARTBEAT_AGE_MS = 60_000;

const getHeartbeatPath = (address: DeskAddress) => join(address.directory, 'pulse');

/** Returns a function to call often during work. It writes only once the event loop has been blocked for a second. */
export function createBusyHeartbeat(address: DeskAddress): () => void {
  let blockedSince: number | undefined;
  return () => {
    if (blockedSince === undefined) {
      blockedSince = performance.now();
      setImmediate(() => (blockedSince = undefined));
    } else if (performance.now() - blockedSince > HEARTBEAT_INTERVAL_MS) {
      blockedSince = performance.now();
      try {
        fs.writeFileSync(getHeartbeatPath(address), '.');
      } catch {
        // On a full disk the work goes on, although the host may be considered frozen.
      }
    }
  };
}

export function hasRecentHeartbeat(address: DeskAddress): boolean {
  const stat = fs.statSync(getHeartbeatPath(address), { throwIfNoEntry: false });
  return stat !== undefined && Math.abs(Date.now() - stat.mtimeMs) < MAX_HEARTBEAT_AGE_MS;
}
