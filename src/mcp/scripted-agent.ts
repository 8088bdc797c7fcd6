import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { VERSION } from '../common/version.ts';

export interface ScriptedAgent {
  /** Returns the reply's text, and rejects on a refusal. */
  call(tool: string, input?: Record<string, unknown>): Promise<string>;
  close(): Promise<void>;
}

/** An MCP client on a stdio server, reaching the desk exactly as a real agent does. */
export async function connectScriptedAgent(
  name: string,
  server: { command: string; args: string[]; cwd: string },
): Promise<ScriptedAgent> {
  const env = Object.fromEntries(
    Object.entries(process.env).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])),
  );
  const client = new Client({ name, version: VERSION });
  await client.connect(new StdioClientTransport({ ...server, env }));
  return {
    async call(tool, input = {}) {
      const { content, isError } = await client.callTool({ name: tool, arguments: input });
      const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
      if (isError) throw new Error(text);
      return text;
    },
    close: () => client.close(),
  };
}
