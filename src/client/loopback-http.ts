import { randomUUID } from 'node:crypto';
import { connect, type Socket } from 'node:net';
import { DeskError } from '../protocol/errors.ts';
import { computeHostProof } from '../protocol/host.ts';

// HTTP for the local host only, whose responses always have a Content-Length. With `node:http`, a call through the
// bridge and a hook each take at least a tenth longer.

export const LOOPBACK = '127.0.0.1';
const MAX_HEADER_BYTES = 16_384;
const MAX_IDLE_CONNECTIONS = 64;
const WRONG_HOST_MESSAGE = "What answered is not this desk's host.";

export interface LocalRequest {
  port: number;
  path: string;
  headers?: Record<string, string>;
  /** With a body it is a POST. */
  body?: string;
  signal?: AbortSignal;
  /** The agents' token. Nothing is sent until the other end has proved that it has this token. */
  hostToken?: string;
}

export interface LocalResponse {
  status: number;
  text: string;
}

const idleConnections = new Set<LoopbackConnection>();

/** One connection, which carries one request at a time. */
class LoopbackConnection {
  readonly port: number;
  readonly socket: Socket;
  #verifiedToken: string | undefined;
  #pending: { resolve(answer: LocalResponse): void; reject(error: Error): void } | undefined;
  #chunks: Buffer[] = [];
  #bytes = 0;
  #head: { status: number; start: number; end: number } | undefined;

  constructor(port: number) {
    this.port = port;
    this.socket = connect({ host: LOOPBACK, port, noDelay: true })
      .on('data', (chunk: Buffer) => this.#read(chunk))
      .on('error', (error) => this.end(error))
      .on('end', () => this.end(new Error('The host closed the connection.')));
  }

  async sendRequest(request: string, token: string | undefined): Promise<LocalResponse> {
    idleConnections.delete(this);
    this.socket.ref();
    if (token !== undefined && token !== this.#verifiedToken) await this.#verifyHost(token);
    const answer = await this.#send(request);
    this.socket.unref();
    if (idleConnections.size < MAX_IDLE_CONNECTIONS && !this.socket.destroyed) idleConnections.add(this);
    else this.socket.destroy();
    return answer;
  }

  /** For each connection, because any program can have taken the port since the last one. */
  async #verifyHost(token: string): Promise<void> {
    const challenge = randomUUID();
    const { text } = await this.#send(
      serializeRequest({ port: this.port, path: `/health?challenge=${challenge}` }),
    );
    if (text.includes(computeHostProof(token, challenge))) this.#verifiedToken = token;
    else this.end(new Error(WRONG_HOST_MESSAGE));
  }

  #send(request: string): Promise<LocalResponse> {
    if (this.socket.destroyed) throw new Error(WRONG_HOST_MESSAGE);
    this.socket.write(request);
    return new Promise((resolve, reject) => (this.#pending = { resolve, reject }));
  }

  end(reason: Error): void {
    idleConnections.delete(this);
    this.socket.destroy();
    this.#pending?.reject(reason);
  }

  #concatChunks(): Buffer {
    const [only] = this.#chunks;
    return only?.length === this.#bytes ? only : Buffer.concat(this.#chunks);
  }

  #read(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    if (!this.#head) {
      const bytes = this.#concatChunks();
      const start = bytes.indexOf('\r\n\r\n') + 4;
      if (start < 4 && bytes.length < MAX_HEADER_BYTES) return;
      const head = /^HTTP\/1\.1 (\d{3})[^]*?\r\ncontent-length: (\d+)\r/i.exec(
        bytes.toString('latin1', 0, start),
      );
      if (!head || !this.#pending) return this.end(new Error(WRONG_HOST_MESSAGE));
      this.#head = { status: Number(head[1]), start, end: start + Number(head[2]) };
    }
    const { status, start, end } = this.#head;
    if (this.#bytes < end) return;
    this.#pending?.resolve({ status, text: this.#concatChunks().toString('utf8', start, end) });
    this.#pending = this.#head = undefined;
    this.#chunks = [];
    this.#bytes = 0;
  }
}

function serializeRequest({ port, path, headers = {}, body }: LocalRequest): string {
  let text = `${body === undefined ? 'GET' : 'POST'} ${path} HTTP/1.1\r\nhost: ${LOOPBACK}:${port}\r\n`;
  for (const [name, value] of Object.entries(headers)) {
    if (/[^ -~]/.test(value))
      throw new DeskError(
        'invalid',
        `The ${name} header cannot hold a line break or a letter outside ASCII.`,
      );
    text += `${name}: ${value}\r\n`;
  }
  return body === undefined
    ? `${text}\r\n`
    : `${text}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
}

export function sendLocalRequest(request: LocalRequest): {
  answer: Promise<LocalResponse>;
  abort: () => void;
} {
  const { port, signal } = request;
  signal?.throwIfAborted();
  const text = serializeRequest(request);
  const connection =
    [...idleConnections].findLast((candidate) => candidate.port === port) ?? new LoopbackConnection(port);
  const answer = connection.sendRequest(text, request.hostToken);
  const abort = () => connection.end(new Error('The call was given up before the host answered.'));
  signal?.addEventListener('abort', abort);
  return { answer: answer.finally(() => signal?.removeEventListener('abort', abort)), abort };
}
