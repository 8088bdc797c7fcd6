import fs from 'node:fs';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { writeFile } from 'atomically';
import { decodeText } from '../../common/decode.ts';
import { getErrorMessage } from '../../common/errors.ts';
import { parseTrustedJson } from '../../common/json.ts';
import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { deriveAgentToken, isLoopback, TEAM_ROLES, TEAM_TOKEN_PATTERN } from '../../protocol/team.ts';
import type { Member } from '../../protocol/team.ts';
import { DeskAddress, type Membership } from '../address.ts';
import { requestHostStop, probeHost } from '../probe.ts';
import { ServerPool } from './servers.ts';

export const SUGGESTION_FILE = '.handoff-desk-team';

/** A desk's address as it is kept: `https://SERVER/desks/NAME`. */
export function parseDeskUrl(raw: string): string {
  const text = raw.trim().replace(/^(["'<])(.*)["'>]$/, '$2');
  const absoluteUrl = /^[a-z]+:\/\//i.test(text) ? text : `https://${text}`;
  const url = URL.canParse(absoluteUrl) ? new URL(absoluteUrl) : undefined;
  const [, prefix, name] = /^(.*)\/desks\/([^/]+)(?:\/mcp|\/api)?\/*$/i.exec(url?.pathname ?? '') ?? [];
  if (!url || !name || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new DeskError(
      'invalid',
      `"${truncateToLine(text, 200)}" is not the URL of a team desk. It looks like https://SERVER/desks/NAME.`,
    );
  }
  if (url.protocol === 'http:' && !isLoopback(url.hostname))
    throw new DeskError('invalid', `A token would cross the network in the clear to ${url.host}. Use https.`);
  return `${url.origin}${prefix}/desks/${name.toLowerCase()}`;
}

export function parseTeamToken(raw: string): string {
  const token = raw
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/^Bearer\s+/i, '');
  if (TEAM_TOKEN_PATTERN.test(token)) return token;
  throw new DeskError('invalid', 'That is not a team token. One has 47 characters and starts with hdt_.');
}

/** What the repository proposes. Anyone may have written it, so it is only ever shown. */
export function readSuggestedUrls(worktree: string): string[] {
  const path = join(worktree, SUGGESTION_FILE);
  const stat = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile() || stat.size > 10_000) return [];
  return (decodeText(fs.readFileSync(path)).match(/\S+/g) ?? []).map(parseDeskUrl);
}

/** Asks the server who a token is on this desk. */
async function fetchMember(urls: string[], token: string): Promise<Member> {
  const servers = new ServerPool(urls);
  const request = { method: 'GET', headers: { authorization: `Bearer ${token}` } } as const;
  const text = await servers.runWithRetry(() => servers.request('/member', request, readText));
  try {
    const member = parseTrustedJson<Member>(text);
    if (/^[a-z\d-]+$/.test(member.name) && TEAM_ROLES.includes(member.role)) return member;
  } catch {
    // Some other site answered.
  }
  throw new DeskError('unavailable', `${servers.url} is not a team desk. Check the URL.`);
}

/**
 * Points every client of a repository at a team desk, once the server has accepted the token. `storeToken` receives the
 * person's token; without it, that goes into the user's own directory, beside the agents'.
 */
export async function joinTeam(
  root: string,
  raw: { urls: string[]; token: string },
  storeToken?: (token: string) => PromiseLike<void>,
): Promise<Membership> {
  const urls = [...new Set(raw.urls.map(parseDeskUrl))];
  if (new Set(urls.map((url) => url.split('/').at(-1))).size !== 1)
    throw new DeskError('invalid', 'The URLs must all name the same desk.');
  const token = parseTeamToken(raw.token);
  const member = await fetchMember(urls, token);
  await storeToken?.(token);
  const address = new DeskAddress(root);
  const mark = address.ensureMachinePrefix(member.name);
  const membership = {
    urls,
    member,
    mark,
    agentToken: deriveAgentToken(token),
    personToken: storeToken ? undefined : token,
  };
  await writeFile(address.membershipFile, JSON.stringify(membership), { mode: 0o600 });
  // An editor that has no desk yet watches this directory for one.
  await fs.promises.utimes(root, new Date(), new Date()).catch(() => {});
  // Its waits and feeds then come back to the team desk, and its schedules stop.
  const { port } = address.readPort();
  if (port !== undefined && (await probeHost(port, address.readToken('agent')))?.isOurs)
    await requestHostStop(port, address.ensureToken('person'));
  return membership;
}

/** The repository's own desk, which joining left as it was, is in use again. */
export function leaveTeam(root: string): void {
  fs.rmSync(new DeskAddress(root).membershipFile, { force: true });
}

/** Checks the membership with the server. `problem` says why it cannot be used now. */
export async function checkMembership(root: string) {
  const membership = new DeskAddress(root).readMembership();
  if (!membership) return undefined;
  const { urls, member, agentToken } = membership;
  const problem = await fetchMember(urls, agentToken).then(() => undefined, getErrorMessage);
  return { urls, member, problem };
}

export function describeMembership({ urls, member }: Pick<Membership, 'urls' | 'member'>): string {
  const lanes = member.lanes ? `, lanes ${member.lanes.join(', ')}` : '';
  return `${urls[0]} as ${member.name} (${member.role}${lanes})`;
}
