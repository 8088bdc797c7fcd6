import { join } from 'node:path';
import { joinTeam } from '../../../src/client/team/membership.ts';
import { openTestDesk, createScratchDirectory } from '../../support/desk.ts';
import { createRepository } from '../../support/repository.ts';
import { createDatabase, runSql } from './postgres.mjs';
import { withTeamAdmin, startServer } from './servers.mjs';

export const DESKS = Array.from({ length: 8 }, (_, index) => `desk-${index}`);
const AGENTS_PER_DESK = 8;
const OPTIONS = { args: ['--rate-limit', '100000'], logsRequests: false };

/**
 * Two servers, eight desks and 64 agents, half of whom call each server first. `fill` is given the first desk,
 * and the others are copies of it. `onEnd` is given what stops everything.
 */
export async function startCluster(postgresUrl, fill, onEnd) {
  const database = await createDatabase(postgresUrl);
  const admin = (work) => withTeamAdmin(database, work);
  const createMachine = async (name, desk, servers) => {
    const token = await admin((teamAdmin) => teamAdmin.createToken(name, [`${desk}=admin`], '1h'));
    const { root } = createRepository(join(createScratchDirectory(), name), {
      'plan.md': 'A plan to link.\n',
    });
    await joinTeam(root, { urls: servers.map(({ url }) => `${url}/desks/${desk}`), token });
    return openTestDesk(root, onEnd);
  };

  await admin((teamAdmin) => teamAdmin.createDesk(DESKS[0]));
  const filler = await startServer(database, OPTIONS);
  onEnd(() => filler.stop());
  await fill(await createMachine('filler', DESKS[0], [filler]));
  await filler.stop('SIGTERM');
  for (const desk of DESKS.slice(1)) {
    await admin((teamAdmin) => teamAdmin.createDesk(desk));
    const copied = {
      checkpoints: 'epoch, seq, bytes',
      checkpoint_parts: 'epoch, seq, start, content',
      journal: 'seq, epoch, transactions',
      blobs: 'hash, content',
    };
    for (const [table, columns] of Object.entries(copied)) {
      const copy = `INSERT INTO handoff_desk.${table} SELECT $1, ${columns} FROM handoff_desk.${table} WHERE desk=$2`;
      await runSql(database, copy, desk, DESKS[0]);
    }
  }
  await runSql(database, 'UPDATE handoff_desk.leases SET epoch=(SELECT max(epoch) FROM handoff_desk.leases)');

  const servers = await Promise.all([0, 1].map(() => startServer(database, OPTIONS)));
  onEnd(() => Promise.all(servers.map((server) => server.stop())));
  const machines = await Promise.all(
    DESKS.map((desk) =>
      Promise.all(
        [servers, servers.toReversed()].map((order, position) =>
          createMachine(`${desk}-${position}`, desk, order),
        ),
      ),
    ),
  );
  await Promise.all(machines.map(([{ person }]) => person.call('overview', {})));
  const agents = DESKS.flatMap((desk, index) =>
    Array.from({ length: AGENTS_PER_DESK }, (_, position) => ({
      desk,
      name: `agent-${position}`,
      call: machines[index][position % 2].lane(`agent-${position}`),
    })),
  );
  return {
    database,
    servers,
    machines,
    agents,
    /** The server that leads the most desks, and those desks. */
    async busiest() {
      const desks = await admin((teamAdmin) => teamAdmin.listDesks());
      const shares = servers.map((server) => ({
        server,
        desks: desks.filter(({ leader }) => leader === server.url),
      }));
      return shares.sort((a, b) => b.desks.length - a.desks.length)[0];
    },
    /** Starts a server that has stopped again, on its port. */
    async revive(server) {
      servers[servers.indexOf(server)] = await startServer(database, { ...OPTIONS, port: server.port });
    },
    desks: () => admin((teamAdmin) => teamAdmin.listDesks()),
  };
}
