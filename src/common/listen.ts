import { once } from 'node:events';
import type { Server } from 'node:net';

/** Resolves with the port that `server` is bound to, which the system chooses when `port` is 0. */
export async function listenOnPort(server: Server, host: string, port: number): Promise<number> {
  await once(server.listen({ host, port, backlog: 2048 }), 'listening');
  const address = server.address();
  return address && typeof address === 'object' ? address.port : port;
}
