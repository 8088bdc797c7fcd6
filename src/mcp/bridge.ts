import { randomUUID } from 'node:crypto';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { DeskClient } from '../client/client.ts';
import { EDITOR_LABEL_VARIABLE, readThresholds } from '../protocol/caller.ts';
import { clearFirstCallFlag } from '../protocol/first-call.ts';
import { CHAT_PRODUCT } from '../protocol/lanes.ts';
import { getBridgeDirectory } from '../protocol/workspace-variable.ts';
import { limitMessageSize } from './message-limit.ts';
import type { ListItems } from './resources.ts';
import { createMcpServer, type CallOperation } from './server.ts';

/** Serves MCP on standard input and output. Where there is no desk, it starts and writes nothing until a tool is called. */
export async function runBridge(program: string, defaultLane: string | undefined): Promise<void> {
  const { env } = process;
  const client = new DeskClient({
    cwd: getBridgeDirectory(),
    role: 'agent',
    program,
    caller: {
      via: 'bridge',
      connection: randomUUID(),
      defaultLane: defaultLane ?? env['HANDOFF_DESK_LANE'],
      thresholds: readThresholds(env),
    },
  });
  const editorLabel = env[EDITOR_LABEL_VARIABLE];
  let hasCalled = false;
  const callOperation: CallOperation = async (
    operation,
    input,
    { signal, product: declared, conversation },
  ) => {
    // VS Code's Agent Host runs Copilot chat on Copilot CLI's runtime, which sends the client name `copilot-cli`.
    const product = declared === 'copilot' && editorLabel ? CHAT_PRODUCT : declared;
    if (product && !hasCalled) clearFirstCallFlag(product);
    hasCalled = true;
    client.identify({ product, conversation });
    return client.text(operation, input, { signal });
  };
  // A desk that cannot be reached must not make an agent drop the server as it starts.
  const listItems: ListItems = async (kind, cursor) =>
    client.deskExists ? client.list(kind, { cursor }).catch(() => ({ items: [] })) : { items: [] };
  // An agent that has exited must not leave a pending wait, which would consume its lane's news.
  process.stdin.on('end', () => process.exit(0));
  process.stdout.on('error', () => process.exit(0));
  const messages = process.stdin.pipe(limitMessageSize((reply) => void transport.send(reply)));
  const transport = new StdioServerTransport(messages, process.stdout);
  // VS Code prefixes tool names with the title, which must tell the desks of a multi-root workspace apart.
  serveStdio(() => createMcpServer({ callOperation, createLister: () => listItems }, editorLabel), {
    transport,
  });
}
