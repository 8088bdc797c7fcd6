import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import type { DatabaseTarget } from './postgres/connection.ts';
import { PostgresDatabase } from './postgres/database.ts';
import { renewLeases, type LeaseHolder } from './postgres/lease.ts';

// A thread of its own renews the leases, so that a long import or replay does not cost a server its desks.

const RENEWALS_PER_LEASE = 6;
/** After this long without a message the main thread is considered stuck, and its leases are left to expire. */
const MAIN_THREAD_TIMEOUT_MS = 60_000;

const { target, holder }: { target: DatabaseTarget; holder: LeaseHolder } = workerData;
const database = new PostgresDatabase(target, 1);
let lastMessageAt = performance.now();
parentPort?.on('message', () => (lastMessageAt = performance.now()));

for (;;) {
  if (performance.now() - lastMessageAt < MAIN_THREAD_TIMEOUT_MS)
    await renewLeases(database, holder).catch(() => {});
  await sleep(holder.leaseMs / RENEWALS_PER_LEASE);
}
