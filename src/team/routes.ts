import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { truncateToLine } from '../common/text.ts';
import { requireRole } from '../core/kernel/roles.ts';
import { readBearerToken, readRequestBody, readRequestBytes } from '../host/guards.ts';
import { sendError, sendResponse } from '../host/responses.ts';
import type { HttpExchange } from '../host/routes.ts';
import { DeskError } from '../protocol/errors.ts';
import { MAX_BLOB_BYTES } from '../protocol/team.ts';
import type { AccessControl, Authorization } from './access.ts';
import type { LeaderElection } from './leader-election.ts';
import { Leader } from './leader.ts';
import { writeLog } from './log.ts';
import { PostgresBlobs } from './postgres/blobs.ts';
import { getRootCauseMessage, DatabaseUnavailableError, type PostgresDatabase } from './postgres/database.ts';
import { FORWARDED_HEADER, MISDIRECTED, type RequestForwarder } from './request-forwarder.ts';

/** A request waits this long during a change of leader, so that a client without retries still succeeds. */
const LEADER_WAIT_TIMEOUT_MS = 8000;

export interface ServerContext {
  database: PostgresDatabase;
  access: AccessControl;
  desks: LeaderElection;
  forwarder: RequestForwarder;
  /** Refuses a request whose Host or Origin shows that a web page made it. */
  checkSender(request: IncomingMessage): void;
  isStopping(): boolean;
}

const createStoppingError = () => new DeskError('moved', 'This server is stopping.');

/** Any server takes these itself: stored files need no leader. */
async function serveBlob(
  blobs: PostgresBlobs,
  { member }: Authorization,
  { request, response, url }: HttpExchange,
) {
  requireRole(member, 'agent', 'Storing a file');
  const hash = url.pathname.slice('/blobs/'.length);
  if (request.method !== 'POST') return sendResponse(response, 200, String(await blobs.has(hash)));
  const bytes = await readRequestBytes(request, MAX_BLOB_BYTES, 'A team desk stores files of up to 128 MB.');
  if ((await blobs.put(bytes)) !== hash) throw new DeskError('invalid', 'The file does not match its hash.');
  sendResponse(response, 200, 'true');
}

async function serveByLeader(
  context: ServerContext,
  desk: string,
  authorization: Authorization,
  exchange: HttpExchange,
): Promise<void> {
  const { request, response } = exchange;
  for (
    const deadline = performance.now() + LEADER_WAIT_TIMEOUT_MS;
    performance.now() < deadline;
    await sleep(50)
  ) {
    const leader = await context.desks.find(desk);
    if (response.destroyed) return;
    if (leader instanceof Leader && !context.isStopping()) return leader.serve(authorization, exchange);
    if (request.headers[FORWARDED_HEADER]) return void response.writeHead(MISDIRECTED).end();
    if (context.isStopping()) throw createStoppingError();
    if (leader && !(leader instanceof Leader) && (await context.forwarder.forward(desk, leader, exchange)))
      return;
  }
  throw new DeskError('moved', "The desk's leader cannot be reached from this server.");
}

async function serveReadiness(context: ServerContext, response: ServerResponse): Promise<void> {
  if (context.isStopping()) throw createStoppingError();
  await context.access.refresh();
  sendResponse(response, 200, '{"status":"ready"}');
}

export async function serveTeamRequest(
  context: ServerContext,
  request: IncomingMessage,
  response: ServerResponse,
) {
  const startedAt = performance.now();
  const [, desk, path = '/'] = /^(?:\/desks\/([\w-]{1,64}))?(\/(?![/\\]).*)?$/.exec(request.url ?? '') ?? [];
  const url = new URL(`http://localhost${path}`);
  let member: string | undefined;
  try {
    if (url.pathname === '/health') return sendResponse(response, 200, '{"status":"alive"}');
    if (url.pathname === '/ready') return await serveReadiness(context, response);
    response.on('close', () => {
      const status = response.headersSent ? response.statusCode : undefined;
      const ms = Math.round(performance.now() - startedAt);
      writeLog('info', 'request', { desk, path: truncateToLine(url.pathname, 80), member, status, ms });
    });
    context.checkSender(request);
    if (!desk) throw new DeskError('not_found', 'Nothing is here. A desk is at /desks/NAME.');
    const name = desk.toLowerCase();
    const authorization = await context.access.authorize(readBearerToken(request), name, response);
    member = authorization.member.name;
    if (response.destroyed) return;
    const exchange = { request, response, url };
    if (url.pathname === '/member') return sendResponse(response, 200, JSON.stringify(authorization.member));
    if (url.pathname.startsWith('/blobs/'))
      return await serveBlob(new PostgresBlobs(context.database, name), authorization, exchange);
    await serveByLeader(context, name, authorization, { ...exchange, body: await readRequestBody(request) });
  } catch (error) {
    if (response.destroyed) return;
    const isDeskError = error instanceof DeskError;
    if (!isDeskError || (error.cause && !(error instanceof DatabaseUnavailableError))) {
      const stack = error instanceof Error ? error.stack : undefined;
      writeLog('error', 'request.failed', { desk, member, message: getRootCauseMessage(error), stack });
    }
    sendError(
      response,
      isDeskError ? error : new DeskError('internal', "The desk failed. The server's log says why."),
    );
  }
}
