import { hash } from 'node:crypto';

/** Returns the hash in hexadecimal. */
export function computeSha256(content: string | Uint8Array): string {
  return hash('sha256', content);
}
