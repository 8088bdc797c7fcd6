import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect, inject, onTestFinished, test, vi } from 'vitest';
import { PostgresDatabase } from '../../src/team/postgres/database.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createDatabase, runSql, startPostgres } from './support/postgres.mjs';
import { withTeamAdmin, startServer } from './support/servers.mjs';

const { programs } = inject('postgres');
const directory = createScratchDirectory();
const getPath = (name) => join(directory, name);

function createCertificate(name, commonName, ...extraArgs) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
  const args = ['req', '-x509', ...key, '-out', `${name}.crt`, '-subj', `/CN=${commonName}`, ...extraArgs];
  execFileSync('openssl', args, { cwd: directory, stdio: 'ignore' });
}
const signedByRoot = ['-CA', 'root.crt', '-CAkey', 'root.key'];
createCertificate('root', 'Test root');
createCertificate('other', 'Other root');
createCertificate('server', 'localhost', ...signedByRoot, '-addext', 'subjectAltName=DNS:localhost');
createCertificate('client', 'desk', ...signedByRoot);

// The database's name selects what the server accepts.
const server = await startPostgres(programs, {
  ...Object.fromEntries(
    ['root.crt', 'server.crt', 'server.key'].map((name) => [name, readFileSync(getPath(name))]),
  ),
  'postgresql.auto.conf': "ssl = on\nssl_ca_file = 'root.crt'\n",
  'pg_hba.conf': [
    'host postgres all all scram-sha-256',
    'hostssl tls_only all all scram-sha-256',
    'hostnossl plain_only all all scram-sha-256',
    'hostssl by_certificate all all cert',
    'hostssl cleartext all all password',
  ].join('\n'),
});
afterAll(() => server.stop());
afterEach(() => vi.unstubAllEnvs());
for (const name of ['tls_only', 'plain_only', 'by_certificate', 'cleartext'])
  await runSql(server.url, `CREATE DATABASE ${name}`);

const getUrl = (database, host = '127.0.0.1') =>
  new URL(database, server.url.replace('127.0.0.1', host)).href;
const TRANSPORT_SQL = `SELECT CASE WHEN ssl THEN 'tls' ELSE 'plain' END AS transport
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;

function connectWithPsql(url) {
  const { status, stdout } = spawnSync(join(programs, 'psql'), ['-XwAtc', TRANSPORT_SQL, url], {
    encoding: 'utf8',
  });
  return status === 0 ? stdout.trim() : 'refused';
}

async function connectWithDesk(url) {
  const database = await PostgresDatabase.open(url).catch(() => undefined);
  if (!database) return 'refused';
  const [{ transport }] = await database.query(TRANSPORT_SQL);
  await database.close();
  return transport;
}

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const [root, other] = ['root.crt', 'other.crt'].map((name) => `sslrootcert=${getPath(name)}`);
const client = `sslcert=${getPath('client.crt')}&sslkey=${getPath('client.key')}`;
const withoutTls = await createDatabase(inject('postgres').url);

test.each([
  ['an unknown authority', getUrl('postgres'), [], 'plain plain tls tls refused refused'],
  ['the right authority and name', getUrl('postgres', 'localhost'), [root], 'plain plain tls tls tls tls'],
  ['another name', getUrl('postgres'), [root], 'plain plain tls tls tls refused'],
  [
    'another authority',
    getUrl('postgres', 'localhost'),
    [other],
    'plain plain plain refused refused refused',
  ],
  ['TLS only', getUrl('tls_only'), [], 'refused tls tls tls refused refused'],
  ['no TLS for this database', getUrl('plain_only'), [root], 'plain plain plain refused refused refused'],
  ['no TLS at all', withoutTls, [root], 'plain plain plain refused refused refused'],
  ['a client certificate', getUrl('by_certificate'), [root, client], 'refused tls tls tls tls refused'],
  ['channel binding', getUrl('tls_only'), ['channel_binding=require'], 'refused tls tls tls refused refused'],
  [
    'no channel binding',
    getUrl('cleartext'),
    ['channel_binding=require'],
    MODES.map(() => 'refused').join(' '),
  ],
])('each sslmode connects as psql does, given %s', async (_, base, parameters, expected) => {
  const urls = MODES.map((mode) => `${base}?${[`sslmode=${mode}`, ...parameters].join('&')}`);
  expect(urls.map(connectWithPsql).join(' ')).toBe(expected);
  const transports = [];
  for (const url of urls) transports.push(await connectWithDesk(url));
  expect(transports.join(' ')).toBe(expected);
});

test('defaults, variables and ~/.postgresql/root.crt apply as in psql', async () => {
  const expectBoth = async (query, expected) => {
    const url = getUrl('postgres') + query;
    expect([connectWithPsql(url), await connectWithDesk(url)], query).toEqual([expected, expected]);
  };
  await expectBoth('', 'tls');
  await expectBoth('?ssl=true', 'tls');
  vi.stubEnv('PGSSLMODE', 'disable');
  await expectBoth('', 'plain');
  await expectBoth('?sslmode=require', 'tls');
  mkdirSync(join(homedir(), '.postgresql'));
  onTestFinished(() => rmSync(join(homedir(), '.postgresql'), { recursive: true }));
  copyFileSync(getPath('other.crt'), join(homedir(), '.postgresql/root.crt'));
  await expectBoth('?sslmode=require', 'refused');
  vi.stubEnv('PGSSLROOTCERT', getPath('root.crt'));
  await expectBoth('?sslmode=verify-ca', 'tls');
});

test.each([
  ['postgres?sslmode=required', 'sslmode "required" is not one of disable, allow, prefer'],
  ['postgres?sslmode=verify-ca', 'Add sslrootcert=FILE'],
  [
    'postgres?sslmode=require&sslrootcert=/missing.crt',
    'sslrootcert names /missing.crt, which does not exist',
  ],
  ['postgres?sslmode=require&sslrootcert=system', 'needs sslmode=verify-full'],
  ['postgres?sslrootcert=system', 'certificate'],
  ['cleartext?sslmode=require&channel_binding=require', 'channel_binding is required'],
])('%s is refused with its cause', async (path, message) => {
  await expect(PostgresDatabase.open(getUrl(path))).rejects.toThrow(message);
});

test("a server runs on a hosted database's URL, with every connection encrypted", async () => {
  const url = getUrl('postgres?sslmode=require&channel_binding=require');
  await withTeamAdmin(url, (admin) => admin.createDesk('web'));
  const team = await startServer(url);
  onTestFinished(() => team.stop());
  expect((await fetch(`${team.url}/ready`)).status).toBe(200);
  const query =
    "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'handoff-desk'";
  // The pool's, and the heartbeat thread's.
  await expect.poll(async () => (await runSql(server.url, query)).length).toBeGreaterThan(1);
  expect(await runSql(server.url, `${query} AND NOT ssl`)).toEqual([]);
});
