import type { ServerResponse } from 'node:http';
import { ERROR_STATUS, type DeskError } from '../protocol/errors.ts';

export function sendResponse(
  response: ServerResponse,
  status: number,
  body: string,
  type = 'application/json',
): void {
  response
    .writeHead(status, {
      'content-type': `${type}; charset=utf-8`,
      'content-length': Buffer.byteLength(body),
    })
    .end(body);
}

export function sendError(response: ServerResponse, { code, message, id }: DeskError): void {
  if (response.headersSent) return void response.destroy();
  if (code === 'unauthorized') response.setHeader('www-authenticate', 'Bearer');
  sendResponse(response, ERROR_STATUS[code], JSON.stringify({ error: { code, message, id } }));
}
