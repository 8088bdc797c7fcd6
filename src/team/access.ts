import type { ServerResponse } from 'node:http';
import { DeskError } from '../protocol/errors.ts';
import type { Member } from '../protocol/team.ts';
import type { PostgresDatabase } from './postgres/database.ts';
import { hashToken, readTokens, type TokenRow } from './postgres/tokens.ts';

/** The maximum age of the token cache when a request is authorized. */
export const TOKEN_CACHE_TTL_MS = 1000;
/** A token may spend this many seconds' worth of its rate at once. */
const BURST_SECONDS = 5;

export interface Authorization {
  member: Member;
  /** The role that the token acts in. */
  role: 'agent' | 'person';
}

/** Who may use which desk. All the tokens are read at once, so invalid tokens cannot overload the database. */
export class AccessControl {
  readonly #database: PostgresDatabase;
  readonly #perSecond: number;
  readonly #rateBuckets = new Map<string, { left: number; at: number }>();
  readonly #openResponses = new Map<ServerResponse, { hash: string; desk: string }>();
  #byHash = new Map<string, TokenRow>();
  #readAt = -Infinity;
  #reading: Promise<void> | undefined;

  constructor(database: PostgresDatabase, perSecond: number) {
    this.#database = database;
    this.#perSecond = perSecond;
  }

  /** `response` is destroyed if its token becomes invalid while it is open. */
  async authorize(token: string, desk: string, response: ServerResponse): Promise<Authorization> {
    const hash = hashToken(token);
    // An unknown token may just have been created.
    const oldest = performance.now() - (this.#byHash.has(hash) ? TOKEN_CACHE_TTL_MS : 0);
    while (this.#readAt < oldest) await this.refresh();
    const row = this.#byHash.get(hash);
    if (!row) {
      throw new DeskError(
        'unauthorized',
        'The token is missing, wrong, expired or revoked. Get one from whoever runs the team server, and join again.',
      );
    }
    this.#enforceRateLimit(hash, response);
    const grant = row.grants.find((granted) => granted.desk === desk);
    // The message is the same whether or not the desk exists.
    if (!grant) throw new DeskError('not_found', 'This token opens no desk of that name. Check the URL.');
    if (!response.destroyed) this.#openResponses.set(response, { hash, desk });
    response.on('close', () => this.#openResponses.delete(response));
    const isAgent = hash === row.agentHash || grant.role === 'agent';
    const role = isAgent && grant.role !== 'reader' ? 'agent' : grant.role;
    return { member: { name: row.name, role, lanes: grant.lanes }, role: isAgent ? 'agent' : 'person' };
  }

  refresh(): Promise<void> {
    return (this.#reading ??= this.#loadTokens().finally(() => (this.#reading = undefined)));
  }

  /** For a long database outage, during which no token can be verified. */
  closeAllResponses(): void {
    for (const response of this.#openResponses.keys()) response.destroy();
  }

  async #loadTokens(): Promise<void> {
    const startedAt = performance.now();
    const rows = await readTokens(this.#database, 'active');
    this.#byHash = new Map(
      rows.flatMap((row) => [row.hash, row.agentHash].map((hash) => [hash, row] as const)),
    );
    this.#readAt = startedAt;
    for (const [response, { hash, desk }] of this.#openResponses)
      if (!this.#byHash.get(hash)?.grants.some((grant) => grant.desk === desk)) response.destroy();
    for (const hash of this.#rateBuckets.keys()) if (!this.#byHash.has(hash)) this.#rateBuckets.delete(hash);
  }

  /** A member's agents have their own rate limit, so that a runaway one cannot lock the person out. */
  #enforceRateLimit(hash: string, response: ServerResponse): void {
    const now = performance.now();
    const capacity = this.#perSecond * BURST_SECONDS;
    const before = this.#rateBuckets.get(hash) ?? { left: capacity, at: now };
    const left = Math.min(capacity, before.left + ((now - before.at) / 1000) * this.#perSecond);
    if (left >= 1) return void this.#rateBuckets.set(hash, { left: left - 1, at: now });
    response.setHeader('retry-after', 1);
    throw new DeskError(
      'busy',
      `This token is over its ${this.#perSecond} requests a second. Try again in a second.`,
    );
  }
}
