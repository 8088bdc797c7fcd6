import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { getResidentMegabytes } from '../support/memory.ts';
import { startHost } from './hosts.ts';
import { Ledger } from './ledger.ts';

async function createOverloadFixture() {
  const desk = createTestDesk();
  const ledger = new Ledger();
  // A heap this small ends a host that keeps what it was sent.
  const { child } = await startHost(desk, { env: { NODE_OPTIONS: '--max-old-space-size=96' } });
  await ledger.sendMany(desk.lane('planner'), 30, { output: 'A long line of what to deliver. '.repeat(150) });
  const { url, token } = await desk.lane('planner').client.endpoint();
  const headers = { authorization: `Bearer ${token}`, accept: 'application/json, text/event-stream' };
  const getMemoryMegabytes = () => getResidentMegabytes(child.pid);
  return {
    desk,
    ledger,
    post: async (path, body) => {
      const options = {
        method: 'POST',
        headers: { ...headers, 'content-type': 'application/json' },
        body,
      };
      return (await fetch(new URL(path, url), options)).text();
    },
    /** A connection that sends these requests, and reads nothing. */
    sendWithoutReading: async (method, path, body = '', times = 1) => {
      const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
      onTestFinished(() => void socket.destroy());
      await once(socket, 'connect');
      const head = `${method} ${path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${token}`;
      socket.write(`${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`.repeat(times));
      return socket;
    },
    /** After one overload, three more do not increase the host's memory. */
    expectFlatMemory: async (overload) => {
      await overload();
      const before = getMemoryMegabytes();
      for (let round = 0; round < 3; round++) await overload();
      await expect.poll(getMemoryMegabytes, { interval: 250 }).toBeLessThan(before + 40);
      await ledger.send(desk.lane('planner'));
      expect(child.exitCode ?? child.signalCode).toBeNull();
      await ledger.check(desk);
    },
  };
}

test('a client that never reads its responses blocks no other client', async () => {
  const { desk, ledger, sendWithoutReading, expectFlatMemory } = await createOverloadFixture();
  await expectFlatMemory(async () => {
    await sendWithoutReading('GET', '/api/feed?after=0');
    await sendWithoutReading('POST', '/api/get', '{"id":"H-1","lane":"planner"}', 20_000);
    await ledger.sendMany(desk.lane('planner'), 50);
  });
});

test('waits past the limit are refused, and abandoned ones free their slots and consume no news', async () => {
  const { desk, post, sendWithoutReading, expectFlatMemory } = await createOverloadFixture();
  const getStatus = async () => (await desk.person.list('lanes', { of: 'coder' })).items[0]?.status;
  await expectFlatMemory(async () => {
    const sockets = [];
    for (let count = 0; count < 1000; count++)
      sockets.push(await sendWithoutReading('POST', '/api/wait', '{"lane":"coder","seconds":55}'));
    await expect
      .poll(() => post('/api/wait', '{"lane":"other","seconds":0.01}'))
      .toContain('512 waits are open');
    for (const socket of sockets) socket.destroy();
    await expect.poll(getStatus).not.toBe('waiting');
    await desk.person.call('record', { kind: 'message', to: 'coder', text: 'Still there?' });
    expect(await desk.lane('coder')('wait')).toContain('Still there?');
  });
});

test('deep JSON and huge lists are refused by their limits', async () => {
  const { post, expectFlatMemory } = await createOverloadFixture();
  const deep = '['.repeat(3_000_000) + ']'.repeat(3_000_000);
  const wide = `[${'{},'.repeat(2_000_000)}{}]`;
  const formatToolCall = (input) =>
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"review","arguments":${input}}}`;
  const names = Array.from({ length: 5000 }, (_, index) => `lane-${index}`);
  await expectFlatMemory(async () => {
    for (const [value, limit] of [
      [deep, '64 levels'],
      [wide, '100,000 values'],
    ]) {
      expect(await post('/api/review', `{"findings":${value}}`)).toContain(limit);
      expect(await post('/mcp', formatToolCall(`{"findings":${value}}`))).toContain(limit);
    }
    expect(await post('/api/handoff_send', JSON.stringify(createBrief(names)))).toContain('at most 50');
    expect(await post('/api/handoff_send', JSON.stringify(createBrief('a,'.repeat(3_000_000))))).toContain(
      'at most 50',
    );
    expect(await post('/api/claim', JSON.stringify({ paths: deep.replace('[', '["a",') }))).toContain(
      'error',
    );
    expect(await post('/api/record', JSON.stringify({ kind: 'note', text: 'x'.repeat(9e6) }))).toContain(
      '8 MB',
    );
  });
});
