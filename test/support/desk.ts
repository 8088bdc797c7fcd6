import { execFile } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { DeskClient } from '../../src/client/index.ts';
import { probeHost } from '../../src/client/probe.ts';
import { createRepository } from './repository.ts';

export const program = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export const createScratchDirectory = () => mkdtempSync(join(process.env['TEST_SCRATCH'] ?? '', 'test-'));

/** A valid brief with default fields. */
export const createBrief = (to, overrides = {}) => ({
  to,
  objective: 'Make short links expire.',
  output: 'The change, with a test.',
  sources: 'The links module.',
  boundaries: 'No new dependencies.',
  ...overrides,
});

/** An MCP client as a function that returns a tool's reply text, and rejects with the text of an error reply. */
export function createToolCaller(client) {
  const call = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(content[0].text);
    return content[0].text;
  };
  return Object.assign(call, { client });
}

/** Runs the built command line. It never rejects. */
export function runCli(args, { cwd, env = {} }) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
    execFile(process.execPath, [program, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** Ends the host of a desk that a test made, if one is running, and waits until it has gone. */
async function stopHost(root, signal = 'SIGKILL') {
  const address = new DeskAddress(root);
  const { port } = address.readPort();
  const health = port && (await probeHost(port, address.readToken('agent')));
  if (!health || !health.isOurs) return;
  process.kill(health.pid, signal);
  while ((await probeHost(port, undefined))?.instance === health.instance) await sleep(10);
}

/** The built program on the directory `root`. Call it in a test: its bridges and its host end with that test. */
export function openTestDesk(root, onEnd = onTestFinished) {
  const clients = [];
  onEnd(async () => {
    await Promise.all(clients.map((client) => client.close()));
    await stopHost(root);
  });
  return {
    root,
    person: new DeskClient({ cwd: root, role: 'person', program }),
    /** An agent on the stdio bridge, through the MCP SDK's client. */
    async agent(lane, { cwd = root, product = 'test-agent', env = {}, cli = program } = {}) {
      const client = new Client({ name: product, version: '1' });
      clients.push(client);
      const args = [cli, 'mcp', ...(lane ? ['--lane', lane] : [])];
      const transport = { command: process.execPath, args, cwd, env: { ...process.env, ...env } };
      await client.connect(new StdioClientTransport(transport));
      return createToolCaller(client);
    },
    /** The same replies over REST, with no process to start. `client` is its typed client. */
    lane(name, { cwd = root } = {}) {
      const client = new DeskClient({ cwd, role: 'agent', program, caller: { defaultLane: name } });
      return Object.assign((tool, input = {}) => client.text(tool, input), { client });
    },
    cli: (args, options = {}) => runCli(args, { cwd: root, ...options }),
    /** The environment in which the command line acts as the person. */
    personEnv: () => ({ HANDOFF_DESK_TOKEN: new DeskAddress(root).ensureToken('person') }),
    stopHost: (signal = 'SIGKILL') => stopHost(root, signal),
  };
}

/** A new repository that holds `files`, with the built program on it. */
export function createTestDesk(files = {}) {
  const repository = createRepository(join(createScratchDirectory(), 'my café'), files);
  return { ...repository, ...openTestDesk(repository.root) };
}
