import { CLIENT_INFO_META_KEY, Server } from '@modelcontextprotocol/server';
import type {
  CallToolRequest,
  CallToolResult,
  Implementation,
  ProgressNotification,
  ServerContext,
  Tool,
} from '@modelcontextprotocol/server';
import { getErrorMessage } from '../common/errors.ts';
import { truncateToLine } from '../common/text.ts';
import { VERSION } from '../common/version.ts';
import { DeskError } from '../protocol/errors.ts';
import { MCP_SERVER_NAME } from '../protocol/lanes.ts';
import { detectProduct } from './product.ts';
import { getPrompt, listPrompts } from './prompts.ts';
import { listResources, readResource, RESOURCE_TEMPLATES, type ListItems } from './resources.ts';
import { listTools } from './tools.ts';

// One line, because Codex shows only the first, and repeats it in every tool's description.
const INSTRUCTIONS =
  "Handoff Desk: hand work to other agents, or pick up work handed to you, under a person's review. Start with join.";
const MAX_ERROR_LENGTH = 3000;

/** Runs an operation as an agent, and returns its reply text. */
export type CallOperation = (operation: string, input: unknown, context: McpCallContext) => Promise<string>;

export interface McpCallContext {
  signal: AbortSignal;
  /** The agent product, when the connection or the request names its client. */
  product?: string;
  /** The agent's id for its conversation, when the call carries one. */
  conversation?: string;
}

export interface McpBackend {
  callOperation: CallOperation;
  /** For the resource list, which a client requests by itself as it starts, in any directory. */
  createLister: (context: McpCallContext) => ListItems;
}

let tools: Tool[] | undefined;

/* oxlint-disable typescript/no-deprecated -- McpServer would validate tool input before the desk repairs it, and protocol revisions before 2026-07-28 name the client only in getClientVersion. */
/** The same server serves the stdio bridge and the host's HTTP endpoint. It keeps no state. */
export function createMcpServer({ callOperation, createLister }: McpBackend, title = 'Handoff Desk'): Server {
  const server = new Server(
    { name: MCP_SERVER_NAME, title, version: VERSION },
    { capabilities: { tools: {}, prompts: {}, resources: {} }, instructions: INSTRUCTIONS },
  );
  const createCallContext = ({ mcpReq: { signal, envelope, _meta } }: ServerContext): McpCallContext => {
    const threadId = _meta?.['threadId'];
    // From protocol 2026-07-28 on, each request names its client. Before that, `initialize` did.
    const clientInfo: Implementation | undefined = envelope
      ? Reflect.get(envelope, CLIENT_INFO_META_KEY)
      : server.getClientVersion();
    return {
      signal,
      product: detectProduct(clientInfo?.name),
      conversation: typeof threadId === 'string' ? threadId : undefined,
    };
  };
  /* oxlint-enable typescript/no-deprecated */
  server.setRequestHandler('tools/list', () => ({ tools: (tools ??= listTools()) }));
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    // Gemini adds this argument to every call.
    const { wait_for_previous: _, ...input } = params.arguments ?? {};
    const progressTimer = startProgressReports(params, context.mcpReq.notify);
    try {
      const names = (tools ??= listTools()).map(({ name }) => name);
      if (!names.includes(params.name)) {
        throw new DeskError(
          'not_found',
          `There is no tool "${truncateToLine(params.name, 40)}". The tools are ${names.join(', ')}.`,
        );
      }
      return {
        content: [
          { type: 'text', text: await callOperation(params.name, input, createCallContext(context)) },
        ],
      };
    } catch (error) {
      return createErrorResult(getErrorMessage(error));
    } finally {
      clearInterval(progressTimer);
    }
  });
  server.setRequestHandler('prompts/list', () => ({ prompts: listPrompts() }));
  server.setRequestHandler('prompts/get', ({ params }) => getPrompt(params.name, params.arguments));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: RESOURCE_TEMPLATES }));
  server.setRequestHandler('resources/list', ({ params }, context) =>
    listResources(createLister(createCallContext(context)), params?.cursor),
  );
  server.setRequestHandler('resources/read', ({ params }, context) =>
    readResource((id) => callOperation('get', { id }, createCallContext(context)), params.uri),
  );
  return server;
}

export function createErrorResult(message: string): CallToolResult {
  return { content: [{ type: 'text', text: truncateMiddle(message) }], isError: true };
}

/** For a client that asked: the seconds that a slow call has taken, such as one that pins a large file. */
function startProgressReports(
  { name, _meta }: CallToolRequest['params'],
  notify: (notification: ProgressNotification) => Promise<void>,
): NodeJS.Timeout | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return setInterval(() => {
    const message = `${name === 'wait' ? 'Waiting for news' : 'Working'}: ${++progress} s`;
    notify({ method: 'notifications/progress', params: { progressToken, progress, message } }).catch(
      () => {},
    );
  }, 1000);
}

/** An error can quote its input. The advice is at the end, so the middle is cut. */
function truncateMiddle(message: string): string {
  if (Buffer.byteLength(message) <= 3 * MAX_ERROR_LENGTH) return message;
  return `${message.slice(0, MAX_ERROR_LENGTH - 600)}\n…\n${message.slice(-600)}`.toWellFormed();
}
