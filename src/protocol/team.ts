import { createHmac } from 'node:crypto';
import type { ErrorCode } from './errors.ts';

/** Each role may do all that the ones before it may. */
export const TEAM_ROLES = ['reader', 'agent', 'reviewer', 'admin'] as const;
export type TeamRole = (typeof TEAM_ROLES)[number];

/** The holder of a token, as one team desk knows them. */
export interface Member {
  name: string;
  role: TeamRole;
  /** The only lanes that its agents may act as. */
  lanes?: string[];
}

/** A request header with the caller's worktree location. It also means that the caller can answer checkout questions. */
export const LOCATION_HEADER = 'handoff-desk-place';
/** Identifies the suspended call, on a response that holds questions and on the request that answers them. */
export const QUESTIONS_HEADER = 'handoff-desk-questions';
/** An idle feed sends a heartbeat at this interval, so that the client detects a broken connection. */
export const FEED_HEARTBEAT_MS = 5000;

/** A method of `Checkout`. The arguments are boxed, because a JSON list cannot hold `undefined`. */
export interface CheckoutQuestion {
  method: string;
  args: { value?: unknown }[];
}

export interface CheckoutAnswer {
  value?: unknown;
  error?: { code: ErrorCode; message: string };
}

/** Replaces answers that exceed the request size limit: the hash of a blob that holds them. */
export interface StoredAnswers {
  stored: string;
}

/** More than a linked file, because a captured change holds both sides and the diff. */
export const MAX_BLOB_BYTES = 128 * 2 ** 20;
/** A changed file takes at most eight, so this lists 250,000. */
export const MAX_STORED_ANSWER_VALUES = 2_000_000;

export const TEAM_TOKEN_PATTERN = /^hd[ta]_[\w-]{43}$/;

/** Derives, one-way, the token for a member's agents. It has the member's name and never the person's role. */
export function deriveAgentToken(token: string): string {
  if (token.startsWith('hda_')) return token;
  return `hda_${createHmac('sha256', token).update('agents').digest('base64url')}`;
}

export function isLoopback(hostname: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}
