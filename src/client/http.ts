import http from 'node:http';
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';

// Our own agents, because the editor replaces the global ones with some that may go through a proxy.
const agents = { http: new http.Agent({ keepAlive: true }), https: new https.Agent({ keepAlive: true }) };

export interface HttpRequest {
  method: string | undefined;
  headers?: OutgoingHttpHeaders;
  body?: string | Uint8Array;
  signal?: AbortSignal;
}

/** One request. It follows no redirect, so a token goes only where the user sent it. */
export function sendHttpRequest(url: string, { body, ...options }: HttpRequest) {
  const outgoing = url.startsWith('https:')
    ? https.request(url, { ...options, agent: agents.https })
    : http.request(url, { ...options, agent: agents.http });
  const response = new Promise<IncomingMessage>((resolve, reject) => {
    outgoing.on('response', resolve).on('error', reject).end(body);
  });
  return { outgoing, response };
}
