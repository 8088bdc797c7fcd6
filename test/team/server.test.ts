import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, inject, onTestFinished, test } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { joinTeam } from '../../src/client/team/membership.ts';
import { createBrief, createTestDesk, program, runCli, createScratchDirectory } from '../support/desk.ts';
import { findFreePort, createDatabase, runSql } from './support/postgres.mjs';
import { withTeamAdmin, startServer } from './support/servers.mjs';
import { callRest } from './support/team.ts';

/** A database with the desk `web` and an admin's token. Its servers end with the test. */
async function createDeployment() {
  const database = await createDatabase(inject('postgres').url);
  const token = await withTeamAdmin(database, async (admin) => {
    await admin.createDesk('web');
    return admin.createToken('alice', ['web=admin'], '1h');
  });
  const start = async (options = {}, databaseUrl = database) => {
    const server = await startServer(databaseUrl, options);
    onTestFinished(() => server.stop());
    return { ...server, desk: `${server.url}/desks/web` };
  };
  return { database, token, start };
}

const cli = (args, env = {}) => runCli(args, { cwd: createScratchDirectory(), env });

test.each([
  [['--listen', '0.0.0.0:7420'], 'Give --tls-cert and --tls-key, or --behind-tls-proxy'],
  [['--listen', '[::]:7420'], 'in the clear'],
  [['--advertise', 'http://desk.example:7420'], 'Advertise an https URL'],
  [['--tls-cert', 'cert.pem'], 'both --tls-cert and --tls-key'],
  [['--tls-cert', 'cert.pem', '--tls-key', 'key.pem'], 'not a certificate and its key'],
  [['--listen', 'everywhere'], 'HOST:PORT'],
  [['--rate-limit', 'lots'], 'a whole number'],
  [[], 'must be a URL such as postgres://'],
])('serve %j is refused before it opens anything', async (args, message) => {
  // Not a database, so that even a faulty check could not lead to listening.
  const { code, stderr } = await cli(['serve', '--database', 'none', ...args]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

test("the operator's commands make desks and tokens, and name what is wrong", async () => {
  const database = await createDatabase(inject('postgres').url);
  const team = (...args) => cli(['team', ...args], { HANDOFF_DESK_DATABASE: database });
  expect((await cli(['team', 'desks'])).stderr).toContain('set HANDOFF_DESK_DATABASE');
  const passwordless = Object.assign(new URL(database), { password: '' }).href;
  // It must also end by itself, and not only when the database gives up on it.
  await runSql(database, "ALTER SYSTEM SET authentication_timeout='10min'");
  await runSql(database, 'SELECT pg_reload_conf()');
  expect((await team('desks', '--database', passwordless)).stderr).toContain('it asks for a password');
  expect((await team('create', ' Web ')).stdout).toContain('/desks/web');
  expect((await team('token', 'Bot', 'web=Agent:API,docs', '--expires', '2 days')).stdout).toMatch(
    /^hdt_\S{43}\n$/,
  );
  expect((await team('tokens')).stdout).toMatch(/^bot {2}active until \S+ {2}web=agent:api,docs\n$/);
  expect((await team('desks')).stdout).toBe('web  no leader\n');
  await withTeamAdmin(database, async (admin) => {
    await expect(admin.createDesk('web')).rejects.toThrow('already');
    await expect(admin.createDesk('../web')).rejects.toThrow('cannot name a desk');
    await expect(admin.revoke('nobody')).rejects.toThrow('No token');
    for (const [name, grants, lifetime, message] of [
      ['bot', ['web=reader'], '1h', 'has a token already'],
      ['new', ['web=owner'], '1h', 'is not a grant'],
      ['new', ['web=admin:api'], '1h', 'is not a grant'],
      ['new', ['api=reader'], '1h', 'no desk api'],
      ['new', ['web=reader', 'web=admin'], '1h', 'granted twice'],
      ['new', ['web=reader'], 'never', 'not a span'],
    ])
      await expect(admin.createToken(name, grants, lifetime)).rejects.toThrow(message);
  });
  expect((await team('revoke', 'bot')).code).toBe(0);
  expect(JSON.parse((await team('tokens', '--json')).stdout)).toMatchObject([
    { name: 'bot', status: 'revoked' },
  ]);
});

test('over TLS, two servers pass calls on, and a client sends nothing to a certificate that it does not trust', async () => {
  const { token, start } = await createDeployment();
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(createScratchDirectory(), name));
  const subject = ['-subj', '/CN=desk', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, '-keyout', key, '-out', cert],
    { stdio: 'ignore' },
  );
  const options = { args: ['--tls-cert', cert, '--tls-key', key], env: { NODE_EXTRA_CA_CERTS: cert } };
  const first = await start(options);
  await expect.poll(() => first.log.map(({ event }) => event)).toContain('desk.led');
  const { desk } = await start(options);
  const machine = createTestDesk();
  const joinDesk = (env) =>
    machine.cli(['team', 'join', desk], { env: { ...env, HANDOFF_DESK_TOKEN: token } });
  expect((await joinDesk({})).stderr).toContain('No secure connection to https://127.0.0.1');
  expect((await joinDesk(options.env)).stdout).toBe(`Joined ${desk} as alice (admin).\n`);
  expect(await (await machine.agent('coder', options))('record', { kind: 'note', text: 'Sealed.' })).toMatch(
    /^R-1/,
  );

  const untrusting = await start({ args: options.args });
  const headers = { authorization: `Bearer ${token}` };
  const [response] = await once(
    get(`${untrusting.desk}/api/feed`, { ca: fs.readFileSync(cert), headers }),
    'response',
  );
  expect(await text(response)).toContain("does not trust the certificate of the desk's leader");
});

test('a server says that it is alive and ready, and refuses web pages and stray paths', async () => {
  const { token, start } = await createDeployment();
  const { url, desk } = await start();
  const statuses = ['/health', '/ready', '/', '//desks/web', '/desks/web/api/feed'].map(
    async (path) => (await fetch(url + path)).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 200, 404, 404, 401]);
  expect((await callRest(desk, token, 'overview', {}, { origin: 'https://example.com' })).status).toBe(403);
  expect(
    (await callRest(desk, token, 'record', { kind: 'note', text: 'x'.repeat(9 * 2 ** 20) })).status,
  ).toBe(413);
  expect((await callRest(desk, token, 'join', {}, { 'handoff-desk-place': 'nonsense' })).status).toBe(400);
});

test('on SIGTERM a server hands its desks on, with waits and schedules, and exits cleanly', async () => {
  const { token, start } = await createDeployment();
  const first = await start();
  const machine = createTestDesk();
  const port = await findFreePort();
  await joinTeam(machine.root, { urls: [first.desk, `http://127.0.0.1:${port}/desks/web`], token });
  const waiting = machine.lane('coder')('wait', { seconds: 55 });
  await expect.poll(async () => (await machine.person.list('lanes')).items[0]?.status).toBe('waiting');
  await machine.person.call('schedule', { action: 'save', cron: '* * * * * *', event: 'clock.tick' });
  const second = await start({ port });

  expect(await first.stop('SIGTERM')).toBe(0);
  expect(first.log.map(({ event }) => event).filter((event) => event !== 'request')).toEqual([
    'server.listening',
    'desk.led',
    'server.stopping',
    'desk.left',
    'server.stopped',
  ]);
  await machine.person.call('handoff_send', createBrief(['coder']));
  expect(await waiting).toContain('H-1');
  expect(second.log).toContainEqual(expect.objectContaining({ level: 'info', event: 'desk.led', epoch: 2 }));
  const countTicks = async () =>
    (await machine.person.call('list', { kind: 'events', type: 'clock.tick' })).items.length;
  await expect.poll(countTicks).toBeGreaterThan(await countTicks());
});

test('when the server is offline, calls fail with that reason, and no local desk is used', async () => {
  const { token, start } = await createDeployment();
  const server = await start();
  const machine = createTestDesk();
  await joinTeam(machine.root, { urls: [server.desk], token });
  const states = [];
  onTestFinished(machine.person.subscribe({ onState: (state) => states.push(state) }));
  await expect.poll(() => states.at(-1)?.state).toBe('live');
  await server.stop();
  await expect.poll(() => states.at(-1)?.state).not.toBe('live');

  const [refusal, status] = await Promise.all([
    machine
      .agent('coder')
      .then((coder) => coder('record', { kind: 'note', text: 'Lost?' }).catch((error) => error)),
    machine.cli(['team', 'status']),
  ]);
  expect(refusal.message).toMatch(/^The team desk is offline: .* Nothing was sent\.$/);
  expect([status.code, status.stdout]).toEqual([1, expect.stringContaining('offline')]);
  await expect
    .poll(() => states.at(-1))
    .toMatchObject({ state: 'failed', message: expect.stringContaining('offline') });
  expect(fs.existsSync(machine.path('.handoff-desk'))).toBe(false);

  await start({ port: server.port });
  await expect.poll(() => states.at(-1)?.state).toBe('live');
  expect((await machine.person.list('records')).items).toEqual([]);
});

test('a repository can suggest a server, but only the user joins it', async () => {
  const { token, start } = await createDeployment();
  const server = await start();
  const machine = createTestDesk({
    '.handoff-desk-team': Buffer.from(`\uFEFF${server.desk}/\r\n`, 'utf16le'),
  });
  const env = { HANDOFF_DESK_TOKEN: token };
  await machine.lane('coder')('join');
  expect((await machine.cli(['team', 'join'], { env })).stderr).toContain(
    `suggests ${server.desk}. If you trust that`,
  );
  expect((await machine.cli(['team', 'status'])).stdout).toContain('local desk');
  expect(server.log.filter(({ event }) => event === 'request')).toEqual([]);

  const joinDesk = (urls, memberToken = token) => joinTeam(machine.root, { urls, token: memberToken });
  await expect(joinDesk(['http://desk.example/desks/web'])).rejects.toThrow('in the clear');
  await expect(joinDesk([server.url])).rejects.toThrow('not the URL of a team desk');
  await expect(joinDesk([`${server.url}/desks/api`])).rejects.toThrow('opens no desk of that name');
  await expect(joinDesk([server.desk], `hdt_${'a'.repeat(43)}`)).rejects.toThrow('wrong, expired or revoked');
  expect(machine.person.team).toBeUndefined();

  await joinDesk([` "${server.url}/desks/Web/mcp" `], `Bearer ${token}\r\n`);
  expect((await machine.cli(['team', 'status'])).stdout).toBe(
    `Joined ${server.desk} as alice (admin).\nThe server answers.\n`,
  );
  expect(fs.statSync(new DeskAddress(machine.root).membershipFile).mode & 0o077).toBe(0);
  expect(machine.git('status', '--porcelain')).toBe('');
});

// util-linux's `script` gives a command a terminal.
test.runIf(process.platform === 'linux')(
  'on a terminal, a suggestion is confirmed and a token is typed unseen',
  async () => {
    const { token, start } = await createDeployment();
    const { desk } = await start();
    const machine = createTestDesk({ '.handoff-desk-team': desk });
    async function runInteractive(command, ...turns) {
      const env = { ...process.env, NODE: process.execPath, PROGRAM: program };
      const terminal = spawn('script', ['-qc', `"$NODE" "$PROGRAM" ${command}`, '/dev/null'], {
        cwd: machine.root,
        env,
      });
      onTestFinished(() => void terminal.kill());
      let output = '';
      terminal.stdout.on('data', (chunk) => (output += chunk));
      for (const [question, answer] of turns) {
        await expect.poll(() => output).toContain(question);
        terminal.stdin.write(`${answer}\n`);
      }
      await once(terminal, 'close');
      expect(output).not.toContain(token);
      return output;
    }
    expect(await runInteractive('team join', [`suggests ${desk}`, 'y'], ['Token for', token])).toContain(
      'as alice (admin)',
    );
    expect(await runInteractive('trust', ['[y/N]', 'n'])).toContain(`Once the desk at ${desk} is trusted`);

    // As the editor joins: it keeps the person's token itself.
    await joinTeam(machine.root, { urls: [desk], token }, async () => {});
    await machine.lane('planner')('handoff_send', createBrief(['coder']));
    await expect(machine.person.call('accept', { id: 'H-1' })).rejects.toMatchObject({ code: 'forbidden' });
    await runInteractive('accept H-1', ['Your token', token], ['[y/N]', 'y']);
    expect(await machine.person.get('handoffs', 'H-1')).toMatchObject({ status: 'accepted' });
  },
);

test("a dump of a running server's database is a whole backup", async () => {
  const { database, token, start } = await createDeployment();
  const machine = createTestDesk({ 'plan.md': 'The plan.\n' });
  await joinTeam(machine.root, { urls: [(await start()).desk], token });
  await machine.person.call('handoff_send', createBrief(['coder'], { artifacts: ['plan.md'] }));
  const [dump, restored] = [join(createScratchDirectory(), 'desks.dump'), await createDatabase(database)];
  const run = (name, ...args) => execFileSync(join(inject('postgres').programs, name), args);
  run('pg_dump', '--format=custom', '--schema=handoff_desk', `--file=${dump}`, database);
  run('pg_restore', `--dbname=${restored}`, dump);
  await joinTeam(machine.root, { urls: [(await start({}, restored)).desk], token });
  await machine.person.call('record', { kind: 'note', text: 'Goes on.' });
  expect(await machine.lane('coder')('get', { id: 'A-1' })).toContain('The plan.');
});
