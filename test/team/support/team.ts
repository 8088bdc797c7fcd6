import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, inject } from 'vitest';
import { joinTeam } from '../../../src/client/team/membership.ts';
import { createTestDesk } from '../../support/desk.ts';
import { createDatabase } from './postgres.mjs';
import { withTeamAdmin, startServer } from './servers.mjs';

const createUniqueName = (prefix) => `${prefix}-${randomBytes(3).toString('hex')}`;

/** A plain HTTP call, as a script or a cloud agent makes it. */
export async function callRest(url, token, operation, input = {}, headers = {}) {
  const response = await fetch(`${url}/api/${operation}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, ...headers },
    body: JSON.stringify(input),
  });
  return { status: response.status, headers: response.headers, body: await response.json() };
}

/** Follows a feed. `text` grows, and `ended` settles when the stream does. */
export async function openFeed(url, token) {
  const response = await fetch(`${url}/api/feed?after=0`, { headers: { authorization: `Bearer ${token}` } });
  const feed = { status: response.status, text: '', isFinished: false };
  void (async () => {
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) feed.text += chunk;
  })()
    .catch(() => {})
    .finally(() => (feed.isFinished = true));
  return feed;
}

/** A database and its servers, for the tests of one file. */
export function useTeam({ servers = 2, args = [] } = {}) {
  const team = {
    database: '',
    servers: [],
    admin: (work) => withTeamAdmin(team.database, work),
    /** A new desk. `urls` has its address at each server, the leader's last, so that calls are passed on. */
    async newDesk() {
      const name = await team.admin((admin) => admin.createDesk(createUniqueName('desk')));
      const createToken = (member, role, life = '1h') =>
        team.admin((admin) => admin.createToken(member, [`${name}=${role}`], life));
      await callRest(
        `${team.servers[0].url}/desks/${name}`,
        await createToken(createUniqueName('first'), 'reader'),
        'overview',
      );
      const { leader } = (await team.admin((admin) => admin.listDesks())).find((desk) => desk.name === name);
      const urls = team.servers
        .toSorted((a, b) => Number(a.url === leader) - Number(b.url === leader))
        .map(({ url }) => `${url}/desks/${name}`);
      return {
        name,
        urls,
        url: urls[0],
        /** Returns `name` and `token`. */
        async member(role, { life = '1h', called = role.split(':')[0] } = {}) {
          const member = createUniqueName(called);
          return { name: member, token: await createToken(member, role, life) };
        },
        /** A repository of its own, as on another machine, joined with a new token. */
        async machine(role, files = {}) {
          const member = await this.member(role);
          const desk = createTestDesk(files);
          await joinTeam(desk.root, { urls, token: member.token });
          return { ...desk, ...member };
        },
      };
    },
  };
  beforeAll(async () => {
    team.database = await createDatabase(inject('postgres').url);
    team.servers = await Promise.all(
      Array.from({ length: servers }, () => startServer(team.database, { args })),
    );
  });
  afterAll(() => Promise.all(team.servers.map((server) => server.stop())));
  return team;
}
