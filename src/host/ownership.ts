import fs from 'node:fs';
import type { Server } from 'node:http';
import { homedir, hostname } from 'node:os';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DeskAddress } from '../client/address.ts';
import { LOOPBACK } from '../client/loopback-http.ts';
import { requestHostStop, probeHost } from '../client/probe.ts';
import { hasErrorCode } from '../common/errors.ts';
import { listenOnPort } from '../common/listen.ts';
import { isNewerVersion, VERSION } from '../common/version.ts';
import { DeskError } from '../protocol/errors.ts';
import type { Owner } from '../store/local/owners.ts';
import { hasRecentHeartbeat } from './heartbeat.ts';

/** Identifies this process's loopback interface. A Mac changes its host name with the network, so only Linux uses it. */
export function getNetworkNamespaceId(): string {
  const namespace = '/proc/self/ns/net';
  return fs.existsSync(namespace)
    ? `${hostname()} ${fs.readlinkSync(namespace)}`
    : `${process.platform} ${homedir()}`;
}

function tryListen(server: Server, port: number): Promise<number | undefined> {
  return listenOnPort(server, LOOPBACK, port).catch((error: unknown) => {
    if (hasErrorCode(error, 'EADDRINUSE', 'EACCES')) return undefined;
    throw error;
  });
}

/** Repeats the probe while an unresponsive host still updates its heartbeat file. */
async function probeWhileBusy(port: number, address: DeskAddress) {
  for (;;) {
    const startedAt = performance.now();
    const health = await probeHost(port, address.readToken('agent'));
    const isSilent = !health && performance.now() - startedAt > 1000;
    if (!isSilent || !hasRecentHeartbeat(address)) return { health, isSilent };
  }
}

export type PortOutcome = { port: number } | { runningPid: number };

/**
 * Listening on the desk's port is what makes a process the host that clients find, so of many that start at
 * once, one goes on. The port changes only when another program or a frozen host holds it.
 */
export async function acquirePort(server: Server, address: DeskAddress): Promise<PortOutcome> {
  for (let attempt = 1; attempt <= 20; attempt++) {
    const { generation, port } = address.readPort();
    if (port !== undefined) {
      if (await tryListen(server, port)) return { port };
      const { health, isSilent } = await probeWhileBusy(port, address);
      if (health?.isOurs) {
        if (!isNewerVersion(VERSION, health.version)) return { runningPid: health.pid };
        await requestHostStop(port, address.ensureToken('person'));
        await sleep(10 * attempt);
        continue;
      }
      // A dropped connection may come from a host that is exiting. Only a timeout means that it is frozen.
      if (!health && !isSilent && attempt < 5) {
        await sleep(10 * attempt);
        continue;
      }
    }
    const newPort = await tryListen(server, 0);
    if (newPort && address.changePort(generation, newPort)) return { port: newPort };
    await new Promise((resolve) => server.close(resolve));
  }
  throw new DeskError('unavailable', 'No port could be had for the desk. Try again.');
}

/** Rejects when the desk's last owner may still be running and must not be replaced. */
export async function checkOwnerReplaceable(
  owner: Owner,
  address: DeskAddress,
  takeOver: boolean,
): Promise<void> {
  if (takeOver) return;
  const advice = 'Stop it there or, if it is gone, run "handoff-desk doctor --take-over".';
  if (owner.place !== getNetworkNamespaceId()) {
    throw new DeskError(
      'owned_elsewhere',
      `This desk is owned by process ${owner.pid} on another machine or container (${owner.place}). ${advice}`,
    );
  }
  // A port that this desk's hosts have left behind is one whose owner was already found not to answer.
  if (address.hasUsedPort(owner.port)) return;
  const health = await probeHost(owner.port, undefined);
  // A repository that was copied or moved brings along the name of a host that serves another path.
  if (health?.instance === owner.instance && health.desk === basename(address.directory)) {
    throw new DeskError(
      'owned_elsewhere',
      `This desk is owned by process ${owner.pid}, which runs with another home folder. ${advice}`,
    );
  }
}
