import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';

const suite = fileURLToPath(new URL('node_modules/.bin/conformance', import.meta.url));

// The other scenarios call tools, prompts and resources that only the suite's own sample server has.
const SCENARIOS = [
  'server-initialize',
  'ping',
  'tools-list',
  'prompts-list',
  'resources-list',
  'server-sse-multiple-streams',
  'dns-rebinding-protection',
];

/** The suite cannot send a token. This adds one, and passes on every other header as it came. */
async function startTokenProxy({ url, token }) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const upstream = request(url, { method: incoming.method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

test('the official MCP conformance scenarios that apply to any server', async () => {
  const desk = createTestDesk({ 'plan.md': 'A plan.\n' });
  await desk.person.call('handoff_send', createBrief(['coder'], { artifacts: ['plan.md'] }));
  const url = await startTokenProxy(await desk.lane('coder').client.endpoint());
  for (const scenario of SCENARIOS) {
    const args = [suite, 'server', '--url', url, '--scenario', scenario];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: createScratchDirectory() });
    expect(stdout, scenario).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  }
});
