import { createHmac } from 'node:crypto';

/** What a detached host reports to its parent once a host is serving, be it this one or another. */
export interface LaunchReport {
  error?: string;
  code?: 'owned_elsewhere' | 'unavailable';
}

/** The response to `GET /health`. */
export interface HostHealth {
  instance: string;
  version: string;
  pid: number;
  proof: string;
  /** A hash of its repository's path. */
  desk: string;
}

/** Proves that a host has the agents' `token` without revealing it. */
export function computeHostProof(token: string, challenge: string): string {
  return createHmac('sha256', token).update(challenge).digest('base64url');
}
