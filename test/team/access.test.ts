import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { operations } from '../../src/core/concepts.ts';
import { deriveAgentToken, TEAM_ROLES } from '../../src/protocol/team.ts';
import { createBrief } from '../support/desk.ts';
import { runSql } from './support/postgres.mjs';
import { startServer } from './support/servers.mjs';
import { openFeed, callRest, useTeam } from './support/team.ts';

const team = useTeam();

/** Written out, to be an independent check of the rule that the server derives roles by. */
function mayCall(role, asPerson, { access, effect, teamRole }) {
  if (access === (asPerson ? 'agent' : 'person')) return false;
  if (teamRole) return TEAM_ROLES.indexOf(role) >= TEAM_ROLES.indexOf(teamRole);
  return role !== 'reader' || (effect === 'read' && access !== 'agent');
}

describe.each(TEAM_ROLES)('the role %s', (role) => {
  test.each(['own', "agents'"])(
    'opens the operations that the table gives it, with its %s token',
    async (tokenKind) => {
      const desk = await team.newDesk();
      const { token } = await desk.member(role);
      const asPerson = tokenKind === 'own' && role !== 'agent';
      const outcomes = {};
      for (const { name } of operations) {
        // No operation knows this argument, so a call that is let in stops at its input and changes nothing.
        const { status } = await callRest(
          desk.url,
          tokenKind === 'own' ? token : deriveAgentToken(token),
          name,
          {
            unknown: 1,
          },
        );
        outcomes[name] = status;
      }
      const expected = operations.map((operation) => [
        operation.name,
        mayCall(role, asPerson, operation) ? 400 : 403,
      ]);
      expect(outcomes).toEqual(Object.fromEntries(expected));
    },
  );
});

test('what replaces a desk, or sets its policy, is for admins', () => {
  const names = operations.filter(({ teamRole }) => teamRole === 'admin').map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(['import_add', 'import_finish', 'archive_finish', 'trust', 'budgets_set']),
  );
});

test('a reader sees what waits for review, and nothing that it can call changes the desk', async () => {
  const desk = await team.newDesk();
  const [agent, reader] = [await desk.member('agent'), await desk.member('reader')];
  await callRest(desk.url, agent.token, 'record', { kind: 'task', text: 'A task.' });
  await callRest(desk.url, agent.token, 'handoff_send', createBrief(['coder']));
  expect(JSON.stringify((await callRest(desk.url, reader.token, 'get', { id: 'H-1' })).body)).toContain(
    'Make short links',
  );
  const readEvents = async () => (await callRest(desk.url, reader.token, 'events_after', { after: 0 })).body;
  const before = await readEvents();
  for (const { name } of operations)
    for (const input of [{}, { id: 'H-1' }, { id: 'T-1' }])
      await callRest(desk.url, reader.token, name, input);
  expect(await readEvents()).toEqual(before);
  const upload = await fetch(`${desk.url}/blobs/${'0'.repeat(64)}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${reader.token}` },
    body: 'x',
  });
  expect(upload.status).toBe(403);
});

test('a token that is bound to lanes acts as no other, however it asks', async () => {
  const desk = await team.newDesk();
  const [alice, bot] = [await desk.machine('reviewer'), await desk.machine('agent:API, docs')];
  await alice.person.call('handoff_send', createBrief(['coder']));
  expect(await bot.lane(undefined)('join')).toContain('api');
  expect(await bot.lane('docs')('record', { kind: 'note', text: 'Mine.' })).toContain('docs');
  for (const attempt of [
    () => bot.lane('coder')('join'),
    () => bot.lane('api')('get', { id: 'H-1', lane: 'Coder' }),
    () => bot.lane('api')('handoff_take', { id: 'H-1' }),
  ])
    await expect(attempt()).rejects.toThrow('cannot act as coder');
  expect(await alice.person.get('handoffs', 'H-1')).toMatchObject({ status: 'accepted' });
});

test('nothing crosses between desks', async () => {
  const [ours, theirs] = [await team.newDesk(), await team.newDesk()];
  const content = 'The zeppelin plan.\n';
  const [other, us] = [await theirs.machine('admin', { 'plan.md': content }), await ours.member('admin')];
  const feed = await openFeed(ours.url, us.token);
  const key = { 'idempotency-key': 'the-same' };
  await callRest(theirs.url, other.token, 'record', { kind: 'note', text: 'zeppelin' }, key);
  await other.lane('zeppelin')(
    'handoff_send',
    createBrief(['coder'], { objective: 'zeppelin', artifacts: ['plan.md'] }),
  );
  expect((await callRest(ours.url, us.token, 'record', { kind: 'note', text: 'Ours.' }, key)).status).toBe(
    200,
  );
  await expect.poll(() => feed.text).toContain('R-1');

  const seen = [feed.text];
  const inputs = [{}, { id: 'H-1' }, { id: 'A-1' }, { query: 'zeppeli*' }, { after: 0 }, { kind: 'lanes' }];
  for (const { name } of operations.filter(({ effect }) => effect === 'read'))
    for (const input of inputs)
      seen.push(JSON.stringify((await callRest(ours.url, us.token, name, input)).body));
  expect(seen.join()).not.toMatch(new RegExp(`zeppelin|${theirs.name}|${other.name}`));

  const hash = createHash('sha256').update(content).digest('hex');
  const fetchStatus = async (url, token) => {
    const response = await fetch(url, { headers: { authorization: `Bearer ${token}` } });
    return [response.status, await response.text()];
  };
  expect(await fetchStatus(`${theirs.url}/blobs/${hash}`, other.token)).toEqual([200, 'true']);
  expect(await fetchStatus(`${ours.url}/blobs/${hash}`, us.token)).toEqual([200, 'false']);
  for (const path of ['/member', '/api/feed', '/api/openapi.json', '/mcp', `/blobs/${hash}`]) {
    const denial = await fetchStatus(theirs.url + path, us.token);
    expect(denial[0]).toBe(404);
    expect(denial).toEqual(
      await fetchStatus(theirs.url.replace(theirs.name, 'no-such-desk') + path, us.token),
    );
  }
});

test('one token has a role of its own on each desk', async () => {
  const [first, second] = [await team.newDesk(), await team.newDesk()];
  const token = await team.admin((admin) =>
    admin.createToken('both', [`${first.name}=admin`, `${second.name}=reader`], '1h'),
  );
  const statuses = [first, second].map(async ({ url }) => (await callRest(url, token, 'trust')).status);
  expect(await Promise.all(statuses)).toEqual([200, 403]);
});

test("one member cannot replay another's reply", async () => {
  const desk = await team.newDesk();
  const ids = [];
  for (const { token } of [await desk.member('agent'), await desk.member('agent')]) {
    for (const url of desk.urls)
      ids.push(
        (await callRest(url, token, 'record', { kind: 'note', text: 'A note.' }, { 'idempotency-key': 'k' }))
          .body.id,
      );
  }
  expect(ids).toEqual(['R-1', 'R-1', 'R-2', 'R-2']);
});

test("revoking a token ends its streams and waits at every server, and its agents' too", async () => {
  const desk = await team.newDesk();
  const [leaving, staying] = [await desk.machine('reviewer'), await desk.machine('reviewer')];
  const feeds = await Promise.all(desk.urls.map((url) => openFeed(url, leaving.token)));
  const kept = await openFeed(desk.url, staying.token);
  const waiting = leaving
    .lane('coder')('wait', { seconds: 55 })
    .catch((error) => error);
  await expect.poll(async () => (await staying.person.list('lanes')).items[0]?.status).toBe('waiting');

  await team.admin((admin) => admin.revoke(leaving.name));
  for (const url of desk.urls) expect((await callRest(url, leaving.token, 'overview')).status).toBe(401);
  expect(await waiting).toMatchObject({ code: 'unauthorized' });
  await expect.poll(() => feeds.map(({ isFinished }) => isFinished)).toEqual([true, true]);
  await staying.person.call('record', { kind: 'note', text: 'Afterwards.' });
  await expect.poll(() => kept.text).toContain('R-1');
});

test('a token that expires ends its stream, and its name can be used again', async () => {
  const desk = await team.newDesk();
  const { name, token } = await desk.member('reader');
  const feed = await openFeed(desk.url, token);
  expect(feed.status).toBe(200);
  await runSql(team.database, 'UPDATE handoff_desk.tokens SET expires_at=now() WHERE name=$1', name);
  await expect.poll(() => feed.isFinished).toBe(true);
  const fresh = await team.admin((admin) => admin.createToken(name, [`${desk.name}=agent`], '1h'));
  expect((await callRest(desk.url, fresh, 'join')).status).toBe(200);
  expect((await callRest(desk.url, token, 'overview')).status).toBe(401);
});

test('no token is in the database or in a log', async () => {
  const desk = await team.newDesk();
  const { name, token } = await desk.member('admin');
  await callRest(desk.url, token, 'trust');
  await callRest(desk.url, deriveAgentToken(token), 'join');
  const formatLogs = () => JSON.stringify(team.servers.map(({ log: readEvents }) => readEvents));
  await expect.poll(formatLogs).toContain(`"path":"/api/join","member":"${name}","status":200`);
  const stored = JSON.stringify(await runSql(team.database, 'SELECT * FROM handoff_desk.tokens'));
  expect(stored).toContain(name);
  expect(stored + formatLogs()).not.toMatch(/hd[ta]_[\w-]{43}/);
});

test('a token over its rate is refused, others are not, and a client waits its turn', async ({
  onTestFinished,
}) => {
  const desk = await team.newDesk();
  const strict = await startServer(team.database, { args: ['--rate-limit', '1'] });
  onTestFinished(() => strict.stop('SIGTERM'));
  desk.urls.splice(0, 2, `${strict.url}/desks/${desk.name}`);
  const [overLimit, underLimit] = [await desk.machine('reviewer'), await desk.member('reviewer')];
  const replies = await Promise.all(
    Array.from({ length: 40 }, () => callRest(desk.urls[0], deriveAgentToken(overLimit.token), 'overview')),
  );
  const refused = replies.find(({ status }) => status === 429);
  expect([refused.body.error.code, refused.headers.get('retry-after')]).toEqual(['busy', '1']);
  for (const { token } of [underLimit, overLimit])
    expect((await callRest(desk.urls[0], token, 'overview')).status).toBe(200);
  expect(await overLimit.lane('coder')('record', { kind: 'note', text: 'Patient.' })).toMatch(/^R-1/);
});
