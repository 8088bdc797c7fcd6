// What `import … from 'handoff-desk'` gives.

import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { DeskClient } from './client.ts';

export { DeskError } from '../protocol/errors.ts';
export type * from '../core/api.ts';
export type { DeskClient } from './client.ts';
export type { FeedListener, FeedState } from './feed.ts';

export interface DeskOptions {
  /** Any directory in the repository. By default, the working directory. */
  cwd?: string;
  /** The lane that calls act as, unless they name one. */
  lane?: string;
  /** The person's token, to make their decisions. Without it the client is an agent. */
  token?: string;
}

/** A client for a repository's desk. Its first call finds the host, or starts it. */
export function openDesk({ cwd = process.cwd(), lane, token }: DeskOptions = {}): DeskClient {
  const program = fileURLToPath(new URL('../cli.js', import.meta.url));
  const caller = { connection: randomUUID(), defaultLane: lane };
  return new DeskClient({ cwd, role: 'agent', token, program, caller });
}
