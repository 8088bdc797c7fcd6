import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { VERSION } from '../common/version.ts';
import { DeskError } from '../protocol/errors.ts';
import { AccessControl } from './access.ts';
import { LeaderElection } from './leader-election.ts';
import { Listener, type ListenOptions } from './listener.ts';
import { writeLog } from './log.ts';
import { CheckpointPrefetcher } from './postgres/checkpoint-prefetcher.ts';
import { getRootCauseMessage, PostgresDatabase } from './postgres/database.ts';
import { LEASE_MS } from './postgres/lease.ts';
import { RequestForwarder } from './request-forwarder.ts';
import { serveTeamRequest, type ServerContext } from './routes.ts';

const DEFAULT_RATE_LIMIT = 200;
const POLL_INTERVAL_MS = 200;
/** After this long without the database, streams are ended, so that clients show that they are offline. */
const OUTAGE_TIMEOUT_MS = 5000;
const DRAIN_TIMEOUT_MS = 1000;
/** Within the ten seconds that a container is given. Whatever was acknowledged is in the database already. */
const STOP_TIMEOUT_MS = 8000;

export interface ServeOptions extends ListenOptions {
  database: string;
  /** Requests a second for each token. */
  rateLimit?: number;
}

/** Follows the leases and the tokens until the server stops. */
async function pollDatabase(context: ServerContext, heartbeat: Worker): Promise<void> {
  const { access, desks, forwarder } = context;
  let unavailableSince: number | undefined;
  for (; !context.isStopping(); await sleep(POLL_INTERVAL_MS)) {
    heartbeat.postMessage('alive');
    try {
      await Promise.all([desks.pollLeases(), access.refresh()]);
      forwarder.abortStaleRequests((desk, epoch) => desks.isFree(desk) || desks.getEpoch(desk) !== epoch);
      if (unavailableSince !== undefined) writeLog('info', 'database.back');
      unavailableSince = undefined;
    } catch (error) {
      if (unavailableSince === undefined)
        writeLog('error', 'database.away', { message: getRootCauseMessage(error) });
      unavailableSince ??= performance.now();
      if (performance.now() - unavailableSince > OUTAGE_TIMEOUT_MS) access.closeAllResponses();
    }
  }
}

/** Serves every desk in the database, and resolves when a signal has stopped it. */
export async function serveTeam(options: ServeOptions): Promise<void> {
  const { rateLimit = DEFAULT_RATE_LIMIT } = options;
  if (!Number.isInteger(rateLimit) || rateLimit < 1)
    throw new DeskError('invalid', '--rate-limit takes a whole number of requests a second, from 1.');
  const listener = new Listener(options);
  const database = await PostgresDatabase.open(options.database);
  const address = await listener.listen().catch(async (error: unknown) => {
    await database.close();
    throw error;
  });
  const holder = { id: randomUUID(), address, leaseMs: LEASE_MS };
  const prefetcher = new CheckpointPrefetcher(database);
  let isStopping = false;
  const context: ServerContext = {
    database,
    access: new AccessControl(database, rateLimit),
    desks: new LeaderElection(database, holder, prefetcher),
    forwarder: new RequestForwarder((desk, epoch) => prefetcher.begin(desk, epoch)),
    checkSender: listener.checkSender,
    isStopping: () => isStopping,
  };
  const { server } = listener;
  server.on('request', (request, response) => void serveTeamRequest(context, request, response));
  const workerData = { target: database.target, holder };
  void pollDatabase(context, new Worker(new URL('heartbeat.js', import.meta.url), { workerData }));
  const stopped = Promise.race(
    ['SIGTERM', 'SIGINT'].map((signal) => once(process, signal).then(() => signal)),
  );
  writeLog('info', 'server.listening', { address, version: VERSION, pid: process.pid });

  writeLog('info', 'server.stopping', { signal: await stopped });
  isStopping = true;
  await Promise.race([context.desks.close(), sleep(STOP_TIMEOUT_MS)]);
  await Promise.race([new Promise((resolve) => server.close(resolve)), sleep(DRAIN_TIMEOUT_MS)]);
  writeLog('info', 'server.stopped');
}
