import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Role } from '../client/address.ts';
import type { DeskRequest } from '../core/desk.ts';
import type { Caller } from '../core/kernel/operation.ts';
import type { CallerInfo } from '../protocol/caller.ts';
import { DeskError } from '../protocol/errors.ts';
import { parseCallerHeader } from './caller-header.ts';
import { serveFeed, type ServedDesk } from './feed.ts';
import { readRequestBody } from './guards.ts';
import { createOpenApiDocument } from './openapi.ts';
import { sendResponse } from './responses.ts';

export interface HttpExchange {
  request: IncomingMessage;
  response: ServerResponse;
  url: URL;
  /** Set when the body has already been read. */
  body?: string;
}

function getResponseFormat({ headers }: IncomingMessage): DeskRequest['wants'] {
  if (headers.accept === 'text/plain') return 'text';
  return headers.accept === 'application/vnd.handoff-desk.reply+json' ? 'both' : 'data';
}

async function serveOperation(
  desk: ServedDesk,
  caller: Caller,
  { request, response, url, body }: HttpExchange,
): Promise<void> {
  const idempotencyKey = request.headers['idempotency-key']?.toString();
  if (idempotencyKey && idempotencyKey.length > 200)
    throw new DeskError('invalid', 'An Idempotency-Key can be at most 200 characters.');
  const disconnected = new AbortController();
  response.on('close', () => response.writableFinished || disconnected.abort());
  const wants = getResponseFormat(request);
  const operation = url.pathname.slice('/api/'.length);
  const reply = await desk.handleRequest({
    operation,
    body: body ?? (await readRequestBody(request)),
    caller,
    wants,
    idempotencyKey,
    signal: disconnected.signal,
  });
  sendResponse(response, 200, reply, wants === 'text' ? 'text/plain' : 'application/json');
}

async function serveMcpRoute(
  desk: ServedDesk,
  defaults: Partial<CallerInfo>,
  { request, response, url, body: bufferedBody }: HttpExchange,
): Promise<void> {
  if (request.method !== 'POST') {
    // There is no stream to open and no session to end.
    response.writeHead(405, { allow: 'POST' }).end();
    return;
  }
  const body = bufferedBody ?? (await readRequestBody(request));
  const { serveMcp } = await import('../mcp/http.ts');
  const defaultLane = url.searchParams.get('lane') ?? undefined;
  await serveMcp(request, response, body, (identity, operation, input, { signal, conversation, wants }) => {
    // Whatever the token, MCP never acts as the person.
    const caller: Caller = { ...defaults, ...identity, role: 'agent', via: 'mcp', defaultLane, conversation };
    return desk.handleRequest({
      operation,
      body: JSON.stringify(input),
      caller,
      wants: wants ?? 'text',
      signal,
    });
  });
}

/** MCP, REST and the change feed of one desk, for a request whose token has been checked. */
export async function routeToDesk(
  desk: ServedDesk,
  role: Role,
  defaults: Partial<CallerInfo>,
  exchange: HttpExchange,
): Promise<void> {
  const { request, response, url } = exchange;
  if (url.pathname === '/mcp') return serveMcpRoute(desk, defaults, exchange);
  const caller = { ...defaults, ...parseCallerHeader(request), role };
  if (request.method === 'POST' && url.pathname.startsWith('/api/'))
    return serveOperation(desk, caller, exchange);
  if (url.pathname === '/api/feed') return serveFeed(desk, caller, request, response, url);
  if (url.pathname === '/api/openapi.json')
    return sendResponse(response, 200, JSON.stringify(createOpenApiDocument()));
  throw new DeskError(
    'not_found',
    'Nothing is here. MCP is at /mcp. Operations are POSTed to /api/NAME, as /api/openapi.json describes.',
  );
}
