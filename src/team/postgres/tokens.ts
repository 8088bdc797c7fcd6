import { randomBytes } from 'node:crypto';
import { computeSha256 } from '../../common/sha256.ts';
import { deriveAgentToken, type Member } from '../../protocol/team.ts';
import type { PostgresDatabase } from './database.ts';

export type Grant = Omit<Member, 'name'> & { desk: string };

export interface TokenRow {
  name: string;
  hash: string;
  agentHash: string;
  status: 'active' | 'expired' | 'revoked';
  expiresAt: Date;
  grants: Grant[];
}

/** A token is 256 random bits, so a quick hash hides it as well as a slow one would. */
export const hashToken = (token: string): string => computeSha256(token);

export function readTokens(database: PostgresDatabase, filter: 'all' | 'active'): Promise<TokenRow[]> {
  return database.query<TokenRow>(
    `SELECT * FROM (SELECT name, hash, agent_hash AS "agentHash", expires_at AS "expiresAt",
       CASE WHEN revoked_at IS NOT NULL THEN 'revoked' WHEN expires_at<=now() THEN 'expired' ELSE 'active' END AS status,
       (SELECT coalesce(json_strip_nulls(json_agg(json_build_object('desk', desk, 'role', role, 'lanes', lanes) ORDER BY desk)), '[]')
        FROM handoff_desk.grants WHERE token=name) AS grants
     FROM handoff_desk.tokens) listed WHERE $1 IN ('all', status) ORDER BY name`,
    filter,
  );
}

/** Returns the new token, or undefined if an active one has `name`. An inactive one is replaced, with its grants. */
export async function insertToken(
  database: PostgresDatabase,
  name: string,
  grants: Grant[],
  seconds: number,
): Promise<string | undefined> {
  const token = `hdt_${randomBytes(32).toString('base64url')}`;
  await database.query(
    'DELETE FROM handoff_desk.tokens WHERE name=$1 AND (revoked_at IS NOT NULL OR expires_at<=now())',
    name,
  );
  const inserted = await database.query(
    `WITH made AS (
       INSERT INTO handoff_desk.tokens(name, hash, agent_hash, expires_at)
       VALUES($1, $2, $3, now() + $4 * interval '1 second') ON CONFLICT DO NOTHING RETURNING name)
     INSERT INTO handoff_desk.grants
     SELECT name, desk, role, lanes FROM made, jsonb_to_recordset($5) AS given(desk text, role text, lanes jsonb)
     RETURNING 1`,
    name,
    hashToken(token),
    hashToken(deriveAgentToken(token)),
    seconds,
    JSON.stringify(grants),
  );
  return inserted.length > 0 ? token : undefined;
}

export async function markTokenRevoked(database: PostgresDatabase, name: string): Promise<boolean> {
  const sql =
    'UPDATE handoff_desk.tokens SET revoked_at=coalesce(revoked_at, now()) WHERE name=$1 RETURNING 1';
  return (await database.query(sql, name)).length > 0;
}
