import { Transform } from 'node:stream';
import { ProtocolErrorCode, STDIO_DEFAULT_MAX_BUFFER_SIZE } from '@modelcontextprotocol/server';
import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { BODY_TOO_LARGE } from '../protocol/limits.ts';
import { createErrorResult } from './server.ts';

const NEWLINE = 10;
/** Only `params` can be long, so the other members of a request are within this many bytes of either end. */
const EDGE_BYTES = 4096;
const MEMBER = String.raw`\s*"\w+"\s*:\s*(?:"(?:[^"\\]|\\.)*"|-?\d+)\s*`;
const LEADING_MEMBERS = new RegExp(String.raw`^\s*\{((?:${MEMBER},)*)`);
const TRAILING_MEMBERS = new RegExp(String.raw`\}\s*((?:,${MEMBER})*)\}\s*$`);

function parseEdges(head: Buffer, tail: Buffer): unknown {
  const leading = LEADING_MEMBERS.exec(head.toString())?.[1] ?? '';
  const trailing = TRAILING_MEMBERS.exec(tail.toString())?.[1] ?? '';
  try {
    return JSON.parse(`{${leading}"params":null${trailing}}`);
  } catch {
    return undefined;
  }
}

/** Undefined for a notification, and for a line that is not JSON-RPC. */
function createReply(message: unknown): JSONRPCMessage | undefined {
  const request = z
    .object({ id: z.union([z.string(), z.number()]), method: z.string() })
    .safeParse(message).data;
  if (!request) return undefined;
  const envelope = { jsonrpc: '2.0', id: request.id } as const;
  if (request.method !== 'tools/call')
    return { ...envelope, error: { code: ProtocolErrorCode.InvalidParams, message: BODY_TOO_LARGE } };
  // Protocol 2026-07-28 requires `resultType`, and clients of earlier revisions ignore it.
  return { ...envelope, result: { ...createErrorResult(BODY_TOO_LARGE), resultType: 'complete' } };
}

/**
 * Passes on whole lines. The SDK's transport closes the connection at a line that overflows its buffer, so such a
 * line is dropped as it streams in, and `sendReply` gets the error reply.
 */
export function limitMessageSize(sendReply: (reply: JSONRPCMessage) => void): Transform {
  let chunks: Buffer[] = [];
  let byteCount = 0;
  let head: Buffer | undefined;
  return new Transform({
    // Object mode keeps two lines from being joined into one chunk, which could overflow the buffer.
    readableObjectMode: true,
    transform(data: Buffer, _, done) {
      for (let start = 0; start < data.length;) {
        const end = data.indexOf(NEWLINE, start) + 1 || data.length;
        chunks.push(data.subarray(start, end));
        byteCount += end - start;
        start = end;
        if (byteCount > STDIO_DEFAULT_MAX_BUFFER_SIZE) {
          const buffered = Buffer.concat(chunks);
          head ??= buffered.subarray(0, EDGE_BYTES);
          chunks = [buffered.subarray(-EDGE_BYTES)];
        }
        if (data[end - 1] !== NEWLINE) break;
        const line = Buffer.concat(chunks);
        const reply = head && createReply(parseEdges(head, line));
        if (reply) sendReply(reply);
        if (!head) this.push(line);
        [chunks, byteCount, head] = [[], 0, undefined];
      }
      done();
    },
  });
}
