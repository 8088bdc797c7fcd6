import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { findProgram } from '../../../scripts/programs.mjs';

const DEBIAN = '/usr/lib/postgresql';
const isRoot = process.getuid?.() === 0;

/** The directory of PostgreSQL's programs: on PATH, from Debian's package, or else installed from conda-forge. */
export function findPostgres() {
  const onPath = findProgram('initdb');
  if (onPath) return dirname(fs.realpathSync(onPath));
  const debian = (fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN) : [])
    .map((version) => join(DEBIAN, version, 'bin'))
    .findLast((directory) => fs.existsSync(join(directory, 'initdb')));
  if (debian) return debian;
  const conda = findProgram('micromamba', 'mamba', 'conda');
  if (!conda) throw new Error('PostgreSQL is needed. Install its server package, or micromamba.');
  // Under root it runs as another user, who cannot enter root's home.
  const cache = isRoot ? '/var/cache' : process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const prefix = join(cache, 'handoff-desk', 'postgresql');
  if (!fs.existsSync(join(prefix, 'bin', 'initdb'))) {
    const args = [
      'create',
      '-q',
      '-y',
      '-p',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      'postgresql',
    ];
    execFileSync(conda, args, { stdio: 'inherit' });
  }
  return join(prefix, 'bin');
}

export async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function runSql(url, text, ...values) {
  const client = new pg.Client(url).on('error', () => {});
  try {
    await client.connect();
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Returns the URL of a new, empty database beside the one at `url`. */
export async function createDatabase(url) {
  const name = `team_${randomBytes(6).toString('hex')}`;
  await runSql(url, `CREATE DATABASE ${name}`);
  return new URL(name, url).href;
}

/** A real server in a scratch directory, on loopback, syncing as it does by default. `files` go into its data directory. */
export async function startPostgres(programs = findPostgres(), files = {}) {
  const directory = fs.mkdtempSync(join(tmpdir(), 'handoff-desk-postgres-'));
  const getNobodyId = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  // PostgreSQL refuses to run as root.
  const user = isRoot ? { uid: getNobodyId('-u'), gid: getNobodyId('-g') } : {};
  const password = randomBytes(12).toString('hex');
  fs.writeFileSync(join(directory, 'password'), password);
  if (isRoot)
    for (const path of [directory, join(directory, 'password')]) fs.chownSync(path, user.uid, user.gid);
  const options = { ...user, cwd: directory, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  const setup = [
    '-D',
    'data',
    '-U',
    'desk',
    '-A',
    'scram-sha-256',
    '--pwfile=password',
    '-E',
    'UTF8',
    '--no-sync',
  ];
  execFileSync(join(programs, 'initdb'), setup, options);
  for (const [name, content] of Object.entries(files)) {
    fs.writeFileSync(join(directory, 'data', name), content, { mode: 0o600 });
    if (isRoot) fs.chownSync(join(directory, 'data', name), user.uid, user.gid);
  }
  const port = await findFreePort();
  const url = `postgres://desk:${password}@127.0.0.1:${port}/postgres`;
  let server;
  let exited;

  async function start() {
    let output = '';
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', ''];
    server = spawn(join(programs, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    server.stderr.on('data', (chunk) => (output = (output + chunk).slice(-2000)));
    exited = once(server, 'exit');
    while (!(await runSql(url, 'SELECT 1').catch(() => false))) {
      if (server.exitCode !== null) throw new Error(`PostgreSQL stopped:\n${output}`);
      await sleep(30);
    }
  }
  /** As in a crash: the next start recovers from the log. */
  async function halt() {
    server.kill('SIGQUIT');
    await exited;
  }
  await start();
  return {
    url,
    start,
    halt,
    async stop() {
      await halt();
      fs.rmSync(directory, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
