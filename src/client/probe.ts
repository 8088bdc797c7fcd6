import { randomUUID } from 'node:crypto';
import { parseTrustedJson } from '../common/json.ts';
import { computeHostProof, type HostHealth } from '../protocol/host.ts';
import { sendLocalRequest } from './loopback-http.ts';

/** A host that does not respond for this long is replaced. */
const PROBE_TIMEOUT_MS = 4000;

/**
 * Asks what listens on a port. Any program could have taken it since the last host, so no token is sent
 * there until `isOurs`.
 */
export async function probeHost(
  port: number,
  token: string | undefined,
): Promise<(HostHealth & { isOurs: boolean }) | undefined> {
  const challenge = randomUUID();
  try {
    const { answer } = sendLocalRequest({
      port,
      path: `/health?challenge=${challenge}`,
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    });
    const health = parseTrustedJson<HostHealth>((await answer).text);
    return { ...health, isOurs: token !== undefined && health.proof === computeHostProof(token, challenge) };
  } catch {
    return undefined;
  }
}

export async function requestHostStop(port: number, token: string): Promise<void> {
  const headers = { authorization: `Bearer ${token}` };
  const { answer } = sendLocalRequest({
    port,
    path: '/host/stop',
    headers,
    body: '',
    signal: AbortSignal.timeout(20_000),
  });
  await answer.catch(() => {});
}
