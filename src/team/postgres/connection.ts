// The TLS parameters of a connection URL, with the meaning that libpq, and so psql, gives them. The driver's own
// reading differs: it verifies certificates in every mode, and never tries both with and without TLS.

import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';

/** A database, and the transport on which it accepted a login. */
export interface DatabaseTarget {
  url: string;
  usesTls: boolean;
}

const CONNECT_TIMEOUT_MS = 5000;

/** For each `sslmode`, the values of `usesTls` to try, in order. */
const TRANSPORTS = new Map([
  ['disable', [false]],
  ['allow', [false, true]],
  ['prefer', [true, false]],
  ['require', [true]],
  ['verify-ca', [true]],
  ['verify-full', [true]],
]);
const TLS_PARAMETER = /^(?:ssl(?:mode|rootcert|cert|key|password|crl|negotiation)?|channel_binding)=/;

function parseUrl(url: string) {
  const [base, ...query] = url.split('?');
  const pairs = query.join('?').split('&');
  const parameters = new URLSearchParams(pairs.join('&').replaceAll('+', '%2B'));
  const getParameter = (name: string) =>
    parameters.getAll(name).at(-1) || process.env[`PG${name.replace('_', '').toUpperCase()}`] || undefined;
  if (parameters.has('ssl') && !parameters.has('sslmode'))
    parameters.set('sslmode', ['false', '0'].includes(parameters.get('ssl') ?? '') ? 'disable' : 'require');
  const usesSystemRoots = getParameter('sslrootcert') === 'system';
  const mode = getParameter('sslmode') ?? (usesSystemRoots ? 'verify-full' : 'prefer');
  const transports = TRANSPORTS.get(mode);
  if (!transports)
    throw new DeskError('invalid', `sslmode "${mode}" is not one of ${[...TRANSPORTS.keys()].join(', ')}.`);
  if (usesSystemRoots && mode !== 'verify-full')
    throw new DeskError('invalid', `sslrootcert=system needs sslmode=verify-full, not ${mode}.`);
  const connectionString = `${base}?${pairs.filter((pair) => !TLS_PARAMETER.test(pair)).join('&')}`;
  return { connectionString, getParameter, mode, transports, usesSystemRoots };
}

function createTlsOptions({
  getParameter,
  mode,
  usesSystemRoots,
}: ReturnType<typeof parseUrl>): ConnectionOptions {
  const directory =
    process.platform === 'win32'
      ? join(process.env['APPDATA'] ?? homedir(), 'postgresql')
      : join(homedir(), '.postgresql');
  // Unlike libpq, this refuses a named file that is missing, where libpq would connect without verification.
  const readPem = (parameter: string, defaultName: string) => {
    const path = getParameter(parameter);
    if (path === undefined)
      return existsSync(join(directory, defaultName))
        ? readFileSync(join(directory, defaultName))
        : undefined;
    if (!existsSync(path))
      throw new DeskError('invalid', `${parameter} names ${path}, which does not exist.`);
    return readFileSync(path);
  };
  const ca = usesSystemRoots ? undefined : readPem('sslrootcert', 'root.crt');
  if (mode === 'verify-ca' && !ca)
    throw new DeskError(
      'invalid',
      "sslmode=verify-ca needs the authority's certificate. Add sslrootcert=FILE.",
    );
  return {
    ca,
    crl: ca && readPem('sslcrl', 'root.crl'),
    cert: readPem('sslcert', 'postgresql.crt'),
    key: readPem('sslkey', 'postgresql.key'),
    passphrase: getParameter('sslpassword'),
    // With a root certificate, every mode verifies the chain. Only verify-full also checks the host name.
    rejectUnauthorized: mode === 'verify-full' || ca !== undefined,
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  };
}

/** For `channel_binding=require`. The driver binds when the server offers it, and otherwise logs in without. */
class ChannelBoundClient extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super(config);
    const { connection } = this;
    let isBound = false;
    const requireBinding = () => {
      if (!isBound)
        connection.stream.destroy(new Error('channel_binding is required, but the server did not use it.'));
    };
    // These run before the driver's listeners, so the password is never sent.
    connection.on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      if (!this.ssl || !mechanisms.includes('SCRAM-SHA-256-PLUS')) requireBinding();
    });
    connection.on('authenticationSASLFinal', () => (isBound = true));
    for (const event of ['CleartextPassword', 'MD5Password', 'Ok'])
      connection.on(`authentication${event}`, requireBinding);
  }
}

export function createConnectionConfig({ url, usesTls }: DatabaseTarget) {
  const parsed = parseUrl(url);
  const binding = parsed.getParameter('channel_binding');
  return {
    connectionString: parsed.connectionString,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    ssl: usesTls && createTlsOptions(parsed),
    sslnegotiation: parsed.getParameter('sslnegotiation') === 'direct' ? ('direct' as const) : undefined,
    enableChannelBinding: usesTls && binding !== 'disable',
    Client: binding === 'require' ? ChannelBoundClient : pg.Client,
  };
}

/**
 * Logs in on each transport that the URL allows, until one succeeds. It uses no pool, which would leave a
 * login that it gave up on open, and keep a failed command alive for a minute.
 */
export async function negotiateTarget(url: string): Promise<DatabaseTarget> {
  const { connectionString, transports } = parseUrl(url);
  const isUnixSocket = new pg.Client({ connectionString }).host.startsWith('/');
  const failures: { error: unknown; isTlsUnsupported: boolean }[] = [];
  for (const usesTls of isUnixSocket ? [false] : transports) {
    const config = createConnectionConfig({ url, usesTls });
    const client = new config.Client(config).on('error', () => {});
    const events = new Set<string>();
    for (const event of ['connect', 'sslconnect']) client.connection.once(event, () => events.add(event));
    try {
      await client.connect();
      return { url, usesTls };
    } catch (error) {
      if (!events.has('connect')) throw error;
      failures.push({ error, isTlsUnsupported: usesTls && !events.has('sslconnect') });
    } finally {
      await client.end();
    }
  }
  const relevant = failures.filter(({ isTlsUnsupported }) => !isTlsUnsupported || failures.length === 1);
  throw new Error([...new Set(relevant.map(({ error }) => getErrorMessage(error)))].join('; '));
}
