import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { CALLER_HEADER, type CallerInfo } from '../protocol/caller.ts';
import { DeskError } from '../protocol/errors.ts';

const shortString = z.string().max(200).optional();
const callerSchema = z.object({
  via: z.string().regex(/^[a-z]{1,20}$/),
  connection: shortString,
  product: shortString,
  conversation: shortString,
  cwd: z.string().optional(),
  defaultLane: z.string().optional(),
  thresholds: z.object({ tokens: shortString, chars: shortString }).optional(),
});

/** A bridge sends the same header with every request. */
const latestBySocket = new WeakMap<object, { header: string; caller: CallerInfo }>();

export function parseCallerHeader(request: IncomingMessage): CallerInfo {
  const header = request.headers[CALLER_HEADER];
  if (typeof header !== 'string') return { via: 'rest' };
  const latest = latestBySocket.get(request.socket);
  if (latest?.header === header) return latest.caller;
  try {
    const caller = callerSchema.parse(JSON.parse(Buffer.from(header, 'base64url').toString()));
    latestBySocket.set(request.socket, { header, caller });
    return caller;
  } catch {
    throw new DeskError('invalid', `The ${CALLER_HEADER} header is malformed. Leave it out.`);
  }
}
