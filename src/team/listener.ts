import fs from 'node:fs';
import http from 'node:http';
import type { IncomingMessage, Server } from 'node:http';
import https from 'node:https';
import { hostname } from 'node:os';
import { getErrorMessage } from '../common/errors.ts';
import { listenOnPort } from '../common/listen.ts';
import { truncateToLine } from '../common/text.ts';
import { requireLocalRequest } from '../host/guards.ts';
import { DeskError } from '../protocol/errors.ts';
import { isLoopback } from '../protocol/team.ts';

const DEFAULT_LISTEN = '127.0.0.1:7420';
/** Longer than a load balancer keeps an idle connection, so that it never sends into one that is closing. */
const KEEP_ALIVE_MS = 620_000;

export interface ListenOptions {
  /** `HOST:PORT`, or a port on loopback. */
  listen?: string;
  tlsCert?: string;
  tlsKey?: string;
  behindTlsProxy?: boolean;
  /** The URL at which the other servers reach this one. */
  advertise?: string;
}

function parseListenAddress(raw: string): { host: string; port: number } {
  const [, host = '127.0.0.1', port] = /^(?:(\[[\da-f:.]+\]|[^\s:/]+):)?(\d{1,5})$/i.exec(raw.trim()) ?? [];
  if (port !== undefined && Number(port) < 65_536) return { host, port: Number(port) };
  throw new DeskError(
    'invalid',
    `--listen takes HOST:PORT, such as 0.0.0.0:7420, not "${truncateToLine(raw, 80)}".`,
  );
}

function parseAdvertisedOrigin(raw: string): string {
  const url = URL.canParse(raw) ? new URL(raw) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.pathname === '/') return url.origin;
  throw new DeskError(
    'invalid',
    `--advertise takes a URL such as https://HOST:7420, not "${truncateToLine(raw, 80)}".`,
  );
}

function createServer({ tlsCert, tlsKey }: ListenOptions): Server {
  const settings = { keepAliveTimeout: KEEP_ALIVE_MS, noDelay: true };
  if (tlsCert === undefined && tlsKey === undefined) return http.createServer(settings);
  if (!tlsCert || !tlsKey) throw new DeskError('invalid', 'Give both --tls-cert and --tls-key.');
  try {
    return https.createServer({ ...settings, cert: fs.readFileSync(tlsCert), key: fs.readFileSync(tlsKey) });
  } catch (error) {
    throw new DeskError(
      'invalid',
      `${tlsCert} and ${tlsKey} are not a certificate and its key in PEM: ${getErrorMessage(error)}`,
    );
  }
}

function rejectBrowserRequest({ headers }: IncomingMessage): void {
  if (headers.origin !== undefined)
    throw new DeskError('forbidden', 'Web pages cannot use a desk. Call it from a program.');
}

/** Where a server listens. Constructing one validates the options, and opens nothing. */
export class Listener {
  readonly server: Server;
  readonly checkSender: (request: IncomingMessage) => void;
  readonly #address: { host: string; port: number };
  readonly #scheme: 'http' | 'https';
  readonly #advertised: string | undefined;

  constructor(options: ListenOptions) {
    this.#address = parseListenAddress(options.listen ?? DEFAULT_LISTEN);
    this.server = createServer(options);
    this.#scheme = options.tlsCert ? 'https' : 'http';
    this.#advertised = options.advertise && parseAdvertisedOrigin(options.advertise);
    const hasTls = this.#scheme === 'https' || options.behindTlsProxy;
    if (!hasTls && !isLoopback(this.#address.host)) {
      throw new DeskError(
        'invalid',
        `On ${this.#address.host}, tokens would cross the network in the clear. Give --tls-cert and --tls-key, or --behind-tls-proxy if a proxy provides TLS.`,
      );
    }
    if (
      this.#advertised?.startsWith('http:') &&
      !options.behindTlsProxy &&
      !isLoopback(new URL(this.#advertised).hostname)
    )
      throw new DeskError(
        'invalid',
        'The other servers would pass tokens on in the clear. Advertise an https URL.',
      );
    this.checkSender = hasTls ? rejectBrowserRequest : requireLocalRequest;
  }

  /** Returns the URL at which the other servers reach this one. */
  async listen(): Promise<string> {
    const { host, port } = this.#address;
    const boundPort = await listenOnPort(this.server, host.replace(/^\[|\]$/g, ''), port).catch(
      (error: unknown) => {
        throw new DeskError('unavailable', `Cannot listen on ${host}:${port}: ${getErrorMessage(error)}`);
      },
    );
    const name = ['0.0.0.0', '[::]'].includes(host) ? hostname() : host;
    return this.#advertised ?? `${this.#scheme}://${name}:${boundPort}`;
  }
}
