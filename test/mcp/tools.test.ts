import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, onTestFinished, test } from 'vitest';
import { createBrief, createTestDesk, createToolCaller } from '../support/desk.ts';
import { fetchAllPages } from '../support/pagination.ts';

async function connectHttpAgent({ url, token }, name) {
  const client = new Client({ name, version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  onTestFinished(() => client.close());
  return createToolCaller(client);
}

test('the tool list is the same over both transports, and stays under 3,000 tokens', async () => {
  const desk = createTestDesk();
  const { tools } = await (await desk.agent('coder')).client.listTools();
  const names =
    'join handoff_send handoff_take handoff_return wait record review update get list search claim';
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(names.split(' ')));
  expect(countTokens(JSON.stringify(tools))).toBeLessThan(3000);
  for (const { inputSchema } of tools) expect(inputSchema.properties).toHaveProperty('lane');
  expect(JSON.stringify(tools)).not.toMatch(/anyOf|oneOf|\$ref/);

  const endpoint = JSON.parse((await desk.cli(['endpoint', '--json'])).stdout);
  expect((await (await connectHttpAgent(endpoint, 'any')).client.listTools()).tools).toEqual(tools);
});

test('an HTTP agent keeps its lane, port and token across a restart, and never acts as the person', async () => {
  const desk = createTestDesk();
  const endpoint = await desk.person.endpoint();
  const agent = await connectHttpAgent(endpoint, 'claude-code');
  expect(await agent('handoff_send', createBrief('coder'))).toMatch(/^H-1 sent by claude to coder: pending/);
  await desk.stopHost();
  expect(await desk.person.endpoint()).toMatchObject({ url: endpoint.url, token: endpoint.token });
  expect(await agent('update', { id: 'H-1', status: 'cancelled' })).toMatch(/^H-1 cancelled by claude/);
  await expect(agent('accept', { id: 'H-1' })).rejects.toThrow('no tool "accept"');
});

test('input is read as models type it', async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const agent = await desk.agent('planner');
  const raw = {
    to: '["Code Reviewer "]',
    effort: 'Lookup',
    task: null,
    context: null,
    artifacts: '"./a.js:1"',
    wait_for_previous: true,
  };
  expect(await agent('handoff_send', createBrief(undefined, raw))).toMatch(
    /^H-1 sent by planner to code-reviewer/,
  );
  expect(await agent('get', { id: ' h-1 ' })).toContain('Effort: lookup');
  expect(await agent('list', { kind: 'Handoff', status: 'Pending' })).toMatch(/^H-1 pending/);
});

test('a long list and a long brief come in pages of at most 10,000 bytes', async () => {
  const desk = createTestDesk();
  const agent = await desk.agent('planner');
  await desk.person.call('budgets_set', { brief: 100_000 });
  await agent(
    'handoff_send',
    createBrief(
      Array.from({ length: 45 }, (_, n) => `lane-${n}`),
      { sources: `${'界'.repeat(9000)} the end` },
    ),
  );
  const [listed, read] = [
    await fetchAllPages(agent, 'list', { kind: 'handoffs' }),
    await fetchAllPages(agent, 'get', { id: 'H-1' }),
  ];
  for (const page of [...listed, ...read]) expect(Buffer.byteLength(page)).toBeLessThanOrEqual(10_000);
  expect(new Set(listed.join('\n').match(/^H-\d+/gm)).size).toBe(45);
  expect(read.join('').match(/界/g)).toHaveLength(9000);
});

test('a wait that was cancelled consumes no news', async () => {
  const desk = createTestDesk();
  const coder = await desk.agent('coder');
  const pollStatus = () =>
    expect.poll(async () => (await desk.person.list('lanes')).items[0]?.status, { timeout: 30_000 });
  const cancel = new AbortController();
  const waiting = coder.client.callTool({ name: 'wait', arguments: {} }, undefined, cancel).catch(String);
  await pollStatus().toBe('waiting');
  cancel.abort();
  await waiting;
  await pollStatus().toBe('working');
  await desk.person.call('handoff_send', createBrief('coder'));
  expect(await coder('wait')).toContain('H-1');
});

test('a slow call reports its progress to a client that asks for it', async () => {
  const desk = createTestDesk();
  const coder = await desk.agent('coder');
  const reports = [];
  const onprogress = (report) => reports.push(report);
  const waiting = coder.client.callTool({ name: 'wait', arguments: {} }, undefined, { onprogress });
  await expect
    .poll(() => reports[1], { timeout: 30_000 })
    .toEqual({ progress: 2, message: 'Waiting for news: 2 s' });
  await desk.person.call('handoff_send', createBrief('coder'));
  expect((await waiting).content[0].text).toContain('H-1');
});
