import { readdirSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';

async function createRestClient(desk) {
  const { url, token } = await desk.lane('any').client.endpoint();
  return (path, body, headers = {}) =>
    new Promise((resolve, reject) => {
      const options = {
        method: 'POST',
        agent: false,
        headers: { authorization: `Bearer ${token}`, ...headers },
      };
      request(new URL(path, url), options, (response) => {
        void text(response).then((answer) => resolve({ status: response.statusCode, ...JSON.parse(answer) }));
      })
        .on('error', reject)
        .end(typeof body === 'string' ? body : JSON.stringify(body));
    });
}

test('a request with no token, a foreign Host or Origin, or a bad body is refused and changes nothing', async () => {
  const desk = createTestDesk();
  const post = await createRestClient(desk);
  const refused = [
    [401, { authorization: '' }],
    [401, { authorization: 'Bearer wrong' }],
    [403, { origin: 'https://example.com' }],
    [403, { origin: 'null' }],
    [403, { origin: 'http://localhost.example.com' }],
    [403, { host: 'example.com' }],
    [400, {}, '{"to":'],
    [
      413,
      { connection: 'keep-alive' },
      JSON.stringify(createBrief('coder', { sources: 'x'.repeat(8.5 * 2 ** 20) })),
    ],
  ];
  for (const path of ['/api/handoff_send', '/mcp']) {
    for (const [status, headers, body = createBrief('coder')] of refused)
      expect(await post(path, body, headers)).toMatchObject({
        status,
        error: { message: expect.any(String) },
      });
  }
  expect((await post('/api/trust', {})).status).toBe(403);
  expect(desk.person.deskExists).toBe(false);
});

test('a call repeated under one key takes effect once, across a kill', async () => {
  const desk = createTestDesk();
  const post = await createRestClient(desk);
  const send = (to) => post('/api/handoff_send', createBrief(to), { 'idempotency-key': 'one' });
  const [first, duplicate] = await Promise.all([send('coder'), send('coder')]);
  await desk.stopHost();
  expect((await desk.person.list('handoffs')).items).toHaveLength(1);
  expect([duplicate, await send('coder')]).toEqual([first, first]);
  expect((await send('other')).status).toBe(409);
});

test.skipIf(process.platform === 'win32')(
  'tokens are outside the repository, for the user alone',
  async () => {
    const desk = createTestDesk();
    await desk.lane('planner')('join');
    const { directory } = new DeskAddress(desk.root);
    expect(directory.startsWith(desk.root)).toBe(false);
    const tokens = readdirSync(directory).filter((name) => name.endsWith('-token'));
    expect(tokens.map((name) => statSync(join(directory, name)).mode & 0o077)).toEqual([0, 0]);
  },
);
