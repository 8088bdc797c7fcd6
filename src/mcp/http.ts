import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { NodeStreamableHTTPServerTransport, toNodeHandler, toWebRequest } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  isInitializeRequest,
  isJSONRPCRequest,
  isLegacyRequest,
  isSpecType,
} from '@modelcontextprotocol/server';
import { parseTrustedJson } from '../common/json.ts';
import { computeSha256 } from '../common/sha256.ts';
import type { CallerInfo } from '../protocol/caller.ts';
import { DeskError } from '../protocol/errors.ts';
import { detectProduct } from './product.ts';
import { createMcpServer, type McpCallContext } from './server.ts';

type Identity = Pick<CallerInfo, 'connection' | 'isSessionless' | 'product'>;
export type CallOperationAs = (
  identity: Identity,
  operation: string,
  input: unknown,
  context: McpCallContext & { wants?: 'data' },
) => Promise<string>;

const SESSION_HEADER = 'mcp-session-id';

/** Within a session, a cancellation arrives as a request of its own, and has to find the call that it ends. */
const inFlight = new Map<string, AbortController>();

/** The session id holds the whole session state, `CONNECTION.PRODUCT`, so any host can continue it. */
function readSession(request: IncomingMessage): Identity {
  const [, connection, product] =
    /^([\w-]{1,64})\.([\w-]{0,200})$/.exec(String(request.headers[SESSION_HEADER])) ?? [];
  return { connection, product: Buffer.from(product ?? '', 'base64url').toString() || undefined };
}

/** Without a session, calls that agree in URL, client and conversation count as one connection. */
function deriveIdentity({ url }: IncomingMessage, { product, conversation }: McpCallContext): Identity {
  const connection = computeSha256(JSON.stringify([url, product, conversation]));
  return { connection, product, isSessionless: conversation === undefined };
}

function createServer(
  call: CallOperationAs,
  identify: (context: McpCallContext) => Identity,
  signal?: AbortSignal,
) {
  return createMcpServer({
    callOperation: (operation, input, context) =>
      call(identify(context), operation, input, { ...context, signal: signal ?? context.signal }),
    createLister: (context) => async (kind, cursor) =>
      parseTrustedJson(
        await call(identify(context), 'list', { kind, cursor }, { ...context, wants: 'data' }),
      ),
  });
}

function parseMessage(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    throw new DeskError('invalid', 'The body is not valid JSON. Send a JSON-RPC message.');
  }
}

/** Serves the protocol revisions before 2026-07-28, which open a session with `initialize`. */
async function serveSession(
  request: IncomingMessage,
  response: ServerResponse,
  message: unknown,
  callOperation: CallOperationAs,
): Promise<void> {
  if (isInitializeRequest(message)) {
    const product = Buffer.from(detectProduct(message.params.clientInfo.name) ?? '').toString('base64url');
    response.setHeader(SESSION_HEADER, `${randomUUID()}.${product.slice(0, 200)}`);
  }
  const identity = readSession(request);
  const formatCallKey = (id: unknown) => `${identity.connection} ${JSON.stringify(id)}`;
  if (identity.connection && isSpecType.CancelledNotification(message))
    inFlight.get(formatCallKey(message.params.requestId))?.abort();

  const call = new AbortController();
  const key = isJSONRPCRequest(message) ? formatCallKey(message.id) : '';
  inFlight.set(key, call);
  const server = createServer(callOperation, () => identity, call.signal);
  const transport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: undefined,
    enableJsonResponse: true,
  });
  response.on('close', () => {
    inFlight.delete(key);
    if (!response.writableFinished) call.abort();
    void server.close();
  });
  await server.connect(transport);
  await transport.handleRequest(request, response, message);
}

export async function serveMcp(
  request: IncomingMessage,
  response: ServerResponse,
  body: string,
  callOperation: CallOperationAs,
): Promise<void> {
  const message = parseMessage(body);
  if (
    SESSION_HEADER in request.headers ||
    (await isLegacyRequest(await toWebRequest(request, message), message))
  )
    return serveSession(request, response, message, callOperation);
  const createRequestServer = () =>
    createServer(callOperation, (context) => deriveIdentity(request, context));
  await toNodeHandler(createMcpHandler(createRequestServer, { legacy: 'reject' }))(
    request,
    response,
    message,
  );
}
