import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Role } from '../client/address.ts';
import { DeskError } from '../protocol/errors.ts';
import { checkJsonLimits } from '../protocol/json-limits.ts';
import { BODY_TOO_LARGE, MAX_BODY_BYTES } from '../protocol/limits.ts';

const LOCAL_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;

/** A web page can reach loopback too, directly or by rebinding its own name to it. */
export function requireLocalRequest({ headers: { host = '', origin } }: IncomingMessage): void {
  if (!LOCAL_HOST.test(host))
    throw new DeskError(
      'forbidden',
      'The Host header must be 127.0.0.1 or localhost. Use the URL from "handoff-desk endpoint".',
    );
  if (origin !== undefined && !LOCAL_HOST.test(origin.replace(/^https?:\/\//, ''))) {
    throw new DeskError(
      'forbidden',
      'Web pages from other origins cannot use the desk. Call it from a local program.',
    );
  }
}

export function readBearerToken({ headers }: IncomingMessage): string {
  return /^Bearer\s+(\S+)\s*$/i.exec(headers.authorization ?? '')?.[1] ?? '';
}

export function authenticateRequest(request: IncomingMessage, tokens: Record<Role, string>): Role {
  const received = Buffer.from(readBearerToken(request));
  const matchesToken = (token: string) =>
    received.length === token.length && timingSafeEqual(received, Buffer.from(token));
  if (matchesToken(tokens.agent)) return 'agent';
  if (matchesToken(tokens.person)) return 'person';
  throw new DeskError(
    'unauthorized',
    'The token is missing or wrong. Send "Authorization: Bearer TOKEN", with the token from "handoff-desk endpoint".',
  );
}

/** Bytes past `limit` are read and discarded, so that the sender can receive the error. */
export function readRequestBytes(
  request: IncomingMessage,
  limit: number,
  errorMessage: string,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const rejectTooLarge = () => {
      chunks.length = 0;
      bytes = Infinity;
      reject(new DeskError('too_large', errorMessage));
    };
    if (Number(request.headers['content-length']) > limit) rejectTooLarge();
    request.on('data', (chunk: Buffer) =>
      (bytes += chunk.length) > limit ? rejectTooLarge() : chunks.push(chunk),
    );
    request.on('end', () => resolve(Buffer.concat(chunks))).on('error', reject);
  });
}

export async function readRequestBody(request: IncomingMessage): Promise<string> {
  const body = (await readRequestBytes(request, MAX_BODY_BYTES, BODY_TOO_LARGE)).toString();
  checkJsonLimits(body);
  return body;
}
