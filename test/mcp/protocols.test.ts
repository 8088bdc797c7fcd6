import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { limitMessageSize } from '../../src/mcp/message-limit.ts';
import { createBrief, createTestDesk, program, createToolCaller } from '../support/desk.ts';

const REVISION = '2026-07-28';
const TOO_LARGE = 'The request is over 8 MB. Write the bulk to a file and link it as an artifact.';

const TRANSPORTS = {
  stdio: async (desk, lane) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [program, 'mcp', ...(lane ? ['--lane', lane] : [])],
      cwd: desk.root,
      env: { ...process.env },
    }),
  async http(desk, lane) {
    const { url, token } = await desk.person.endpoint();
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    return new StreamableHTTPClientTransport(new URL(lane ? `${url}?lane=${lane}` : url), { requestInit });
  },
};

async function connectAgent(desk, transport, name, lane = '') {
  const client = new Client({ name, version: '1' }, { versionNegotiation: { mode: { pin: REVISION } } });
  await client.connect(await TRANSPORTS[transport](desk, lane));
  onTestFinished(() => client.close());
  expect(client.getNegotiatedProtocolVersion()).toBe(REVISION);
  return createToolCaller(client);
}

describe.each(['stdio', 'http'])(`protocol ${REVISION} over %s`, (transport) => {
  test("completes a handoff between lanes named after each request's client", async () => {
    const desk = createTestDesk();
    const claude = await connectAgent(desk, transport, 'claude-code');
    const codex = await connectAgent(desk, transport, 'codex-mcp-client');
    const { tools } = await (await desk.agent('earlier')).client.listTools();
    expect((await claude.client.listTools()).tools).toEqual(tools);
    expect(claude.client.getInstructions()).toContain('Start with join');

    expect(await claude('handoff_send', createBrief('codex'))).toMatch(/^H-1 sent by claude to codex/);
    await desk.person.call('accept', { id: 'H-1' });
    expect(await codex('handoff_take')).toMatch(/^H-1 taken by codex/);
    await codex('handoff_return', { id: 'H-1', status: 'done', summary: 'Links expire.' });
    expect(await claude('wait', { seconds: 0 })).toContain('Links expire.');

    expect((await claude.client.listResources()).resources).toMatchObject([
      { name: 'H-1', description: 'done claude → codex: Make short links expire.' },
    ]);
    const { contents } = await claude.client.readResource({ uri: 'handoffs://handoff/H-1' });
    expect(contents[0].text).toContain('Make short links expire.');
    expect((await claude.client.getPrompt({ name: 'pick_up' })).messages).toHaveLength(1);
  });

  test('reports the progress of a wait, and a cancelled one consumes no news', async () => {
    const desk = createTestDesk();
    const coder = await connectAgent(desk, transport, 'any', 'coder');
    const pollStatus = () =>
      expect.poll(async () => (await desk.person.list('lanes')).items[0]?.status, { timeout: 30_000 });
    const cancellation = new AbortController();
    const { promise: firstProgress, resolve: onprogress } = Promise.withResolvers();
    const options = { signal: cancellation.signal, onprogress };
    const waiting = coder.client
      .callTool({ name: 'wait', arguments: { seconds: 50 } }, options)
      .catch(String);
    expect(await firstProgress).toMatchObject({ message: 'Waiting for news: 1 s' });
    await pollStatus().toBe('waiting');
    cancellation.abort();
    expect(await waiting).toContain('aborted');
    await pollStatus().toBe('working');
    await desk.person.call('handoff_send', createBrief('coder'));
    expect(await coder('wait')).toContain('H-1');
  });
});

test('without a session, a call that could be from several lanes must name one', async () => {
  const desk = createTestDesk();
  const [first, second] = [
    await connectAgent(desk, 'http', 'claude-code'),
    await connectAgent(desk, 'http', 'claude-code'),
  ];
  await desk.person.call('handoff_send', createBrief('api'));
  expect(await first('join', { lane: 'api' })).toContain('Pass lane=api in every call');
  await expect(second('handoff_take')).rejects.toThrow(/several lanes \(api, claude\)\. Add lane=YOURS/);
  expect(await second('handoff_send', createBrief('api', { lane: 'ui' }))).toMatch(/^H-2 sent by ui/);
  await expect(first('get', { id: 'H-2' })).resolves.not.toContain('Make short links expire.');

  await desk.stopHost();
  await desk.person.endpoint();
  await desk.person.call('reserve', { id: 'H-1', newConnection: true });
  expect(await first('handoff_take', { id: 'H-1', lane: 'api' })).toMatch(/^H-1 taken by api/);
  const configured = await connectAgent(desk, 'http', 'claude-code', 'docs');
  expect(await configured('handoff_send', createBrief('api'))).toMatch(/^H-3 sent by docs/);
});

test('a call of any size over the limit gets the same refusal, and the connection goes on', async () => {
  const desk = createTestDesk();
  for (const agent of [await desk.agent('coder'), await connectAgent(desk, 'stdio', 'any', 'coder')]) {
    for (const megabytes of [9, 12]) {
      const text = 'x'.repeat(megabytes * 2 ** 20);
      await expect(agent('record', { kind: 'note', text })).rejects.toThrow(new Error(TOO_LARGE));
    }
    expect(await agent('list', { kind: 'notes' })).toBe('No notes.');
  }
});

test('a line that is too long and is not a request gets no reply', async () => {
  const bridge = spawn(process.execPath, [program, 'mcp'], { cwd: createTestDesk().root });
  onTestFinished(() => void bridge.stdin.end());
  bridge.stdin.write(`${'x'.repeat(11 * 2 ** 20)}\n{"jsonrpc":"2.0","id":7,"method":"ping"}\n`);
  const { value } = await createInterface({ input: bridge.stdout })[Symbol.asyncIterator]().next();
  expect(JSON.parse(value)).toEqual({ jsonrpc: '2.0', id: 7, result: {} });
});

test('the refusal finds the request id in any order of members, however the stream is cut', async () => {
  const params = { name: 'get', arguments: { id: 99, text: '"id":98},'.repeat(2 ** 20), method: 'x' } };
  const paramsJson = JSON.stringify(params);
  const property = fc.property(
    fc.shuffledSubarray(['jsonrpc', 'id', 'method', 'params'], { minLength: 4 }),
    fc.oneof(fc.integer(), fc.string()),
    fc.constantFrom('', ' '),
    fc.integer({ min: 30_000, max: 2 ** 24 }),
    (order, id, space, chunkSize) => {
      const members = {
        jsonrpc: '"2.0"',
        id: JSON.stringify(id),
        method: '"tools/call"',
        params: paramsJson,
      };
      const line = `{${order.map((name) => `"${name}":${space}${members[name]}`).join(`,${space}`)}}`;
      const input = Buffer.from(`before\n${line}${space && '\r'}\nafter\n`);
      const replies = [];
      const limiter = limitMessageSize((reply) => replies.push(reply));
      for (let start = 0; start < input.length; start += chunkSize)
        limiter.write(input.subarray(start, start + chunkSize));
      expect([limiter.read(), limiter.read()].map(String)).toEqual(['before\n', 'after\n']);
      expect(replies).toMatchObject([{ id, result: { isError: true, content: [{ text: TOO_LARGE }] } }]);
    },
  );
  await fc.assert(property, { numRuns: 15 });
});
