import { setTimeout as sleep } from 'node:timers/promises';
import { truncateToLine } from '../common/text.ts';
import { parseDuration } from '../common/time.ts';
import { rejectReservedLaneName } from '../core/lanes/identity.ts';
import { DeskError } from '../protocol/errors.ts';
import { normalizeLaneName } from '../protocol/lanes.ts';
import { TEAM_ROLES } from '../protocol/team.ts';
import { TOKEN_CACHE_TTL_MS } from './access.ts';
import { PostgresDatabase } from './postgres/database.ts';
import { readLeases } from './postgres/lease.ts';
import { insertToken, markTokenRevoked, readTokens, type Grant } from './postgres/tokens.ts';

function parseName(raw: string, kind: string): string {
  const name = raw.trim().toLowerCase();
  if (/^[a-z\d](?:[a-z\d-]{0,22}[a-z\d])?$/.test(name)) return name;
  throw new DeskError(
    'invalid',
    `"${truncateToLine(raw, 40)}" cannot name a ${kind}. Use at most 24 letters a-z, digits and inner hyphens.`,
  );
}

/** `DESK=ROLE`, or `DESK=agent:LANE,LANE`. */
function parseGrant(raw: string): Grant {
  const [, desk, rawRole, rawLanes] = /^([^=]+)=([^:]+)(?::(.*))?$/.exec(raw) ?? [];
  const role = TEAM_ROLES.find((known) => known === rawRole?.trim().toLowerCase());
  const lanes = rawLanes?.split(',').map(normalizeLaneName);
  if (!desk || !role || (lanes && (role !== 'agent' || lanes.includes('')))) {
    throw new DeskError(
      'invalid',
      `"${truncateToLine(raw, 80)}" is not a grant. Write DESK=ROLE with one of ${TEAM_ROLES.join(', ')}, or DESK=agent:LANE,LANE.`,
    );
  }
  lanes?.forEach(rejectReservedLaneName);
  return { desk: parseName(desk, 'desk'), role, lanes };
}

/** The operator's commands, which write to the database directly. Running servers poll for the changes. */
export class TeamAdmin {
  readonly #database: PostgresDatabase;

  private constructor(database: PostgresDatabase) {
    this.#database = database;
  }

  static async use<Result>(url: string, callback: (admin: TeamAdmin) => Promise<Result>): Promise<Result> {
    const database = await PostgresDatabase.open(url);
    return callback(new TeamAdmin(database)).finally(() => database.close());
  }

  async createDesk(raw: string): Promise<string> {
    const name = parseName(raw, 'desk');
    const inserted = await this.#database.query(
      `WITH made AS (INSERT INTO handoff_desk.desks VALUES($1) ON CONFLICT DO NOTHING RETURNING name)
       INSERT INTO handoff_desk.leases SELECT name FROM made RETURNING 1`,
      name,
    );
    if (inserted.length === 0) throw new DeskError('conflict', `There is a desk named ${name} already.`);
    return name;
  }

  async listDesks(): Promise<{ name: string; epoch: number; leader: string | null }[]> {
    const leases = await readLeases(this.#database);
    return leases.map(({ desk, epoch, address, isFree }) => ({
      name: desk,
      epoch,
      leader: isFree ? null : address,
    }));
  }

  async createToken(rawName: string, rawGrants: string[], lifetime: string): Promise<string> {
    const name = parseName(rawName, 'token');
    const grants = rawGrants.map(parseGrant);
    const lifetimeMs = parseDuration(lifetime);
    if (!lifetimeMs)
      throw new DeskError(
        'invalid',
        `"${truncateToLine(lifetime, 40)}" is not a span such as 12h or 90d, up to a year.`,
      );
    const desks = (await this.listDesks()).map((desk) => desk.name);
    grants.forEach(({ desk }, index) => {
      if (!desks.includes(desk))
        throw new DeskError(
          'not_found',
          `There is no desk ${desk}. Make it with "handoff-desk team create".`,
        );
      if (grants.findIndex((other) => other.desk === desk) < index)
        throw new DeskError('invalid', `${desk} is granted twice. A token has one role on a desk.`);
    });
    const token = await insertToken(this.#database, name, grants, lifetimeMs / 1000);
    if (token) return token;
    throw new DeskError('conflict', `${name} has a token already. Revoke it first, or choose another name.`);
  }

  async listTokens() {
    const rows = await readTokens(this.#database, 'all');
    return rows.map(({ name, status, expiresAt, grants }) => ({ name, status, expiresAt, grants }));
  }

  /** Resolves once no server accepts the token. */
  async revoke(raw: string): Promise<void> {
    const name = parseName(raw, 'token');
    if (!(await markTokenRevoked(this.#database, name)))
      throw new DeskError('not_found', `No token is named ${name}.`);
    await sleep(TOKEN_CACHE_TTL_MS);
  }
}
