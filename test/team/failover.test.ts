import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject, onTestFinished, test } from 'vitest';
import { runInParallel } from '../bench/measurement.ts';
import { generateBrief } from '../bench/text.ts';
import { DESKS, startCluster } from './support/cluster.ts';
import { startPostgres } from './support/postgres.mjs';

const HANDOFFS = 10_000;
const RECEIVERS = Array.from({ length: 10 }, (_, index) => `worker-${index}`);
/** Agents think between calls. It also leaves a small machine the time to run two servers and a database. */
const CALL_INTERVAL_MS = 300;

const populateDesk = ({ person }) =>
  runInParallel(HANDOFFS / RECEIVERS.length, 16, (index) =>
    person.call('handoff_send', { to: RECEIVERS, ...generateBrief(index) }),
  );

/** Every agent sends until `stop`. `acknowledged` has each objective that it was told is stored, with its id. */
function startLoad(agents) {
  let isFinished = false;
  const senders = agents.map((agent) => ({ ...agent, acknowledged: [], failures: [] }));
  const running = senders.map(async ({ desk, name, call, acknowledged, failures }, index) => {
    for (let count = 0; !isFinished; count++) {
      await sleep(CALL_INTERVAL_MS * ((index + count) % 5) * 0.5);
      const objective = `${desk} ${name} number ${count}`;
      const artifacts = count % 4 === 3 ? ['plan.md'] : [];
      await call('handoff_send', { ...generateBrief(count), to: 'sink', objective, artifacts }).then(
        (reply) => acknowledged.push([reply.split(' ')[0], objective]),
        (error) => failures.push(error.message),
      );
    }
  });
  return {
    senders,
    /** Resolves when every agent has had a call answered that it began after now. */
    async allServed() {
      const before = senders.map(({ acknowledged }) => acknowledged.length);
      const countWaiting = () =>
        senders.filter(({ acknowledged }, index) => acknowledged.length < before[index] + 2).length;
      await expect.poll(countWaiting, { timeout: 60_000 }).toBe(0);
    },
    stop() {
      isFinished = true;
      return Promise.all(running);
    },
  };
}

async function listSentHandoffs({ person }) {
  const sent = [];
  let cursor;
  do {
    const page = await person.list('handoffs', { of: 'sink', limit: 1000, cursor });
    sent.push(...page.items.map(({ id, objective }) => [id, objective]));
    ({ cursor } = page);
  } while (cursor);
  return sent;
}

test('64 agents on eight desks lose and double nothing through a kill, a pause and a restart of PostgreSQL', async () => {
  const postgres = await startPostgres(inject('postgres').programs);
  onTestFinished(() => postgres.stop());
  const cluster = await startCluster(postgres.url, populateDesk, onTestFinished);
  const followed = [];
  const after = (await cluster.machines[0][0].person.call('events_after', {})).latest;
  onTestFinished(
    cluster.machines[0][0].person.subscribe({ after, onEvent: ({ seq }) => followed.push(seq) }),
  );
  const load = startLoad(cluster.agents);
  onTestFinished(() => load.stop());
  await load.allServed();

  const killed = await cluster.busiest();
  await killed.server.stop('SIGKILL');
  await load.allServed();
  await cluster.revive(killed.server);

  const paused = await cluster.busiest();
  expect(paused.desks).toHaveLength(DESKS.length);
  paused.server.signal('SIGSTOP');
  await load.allServed();
  expect((await cluster.desks()).filter(({ leader }) => leader === paused.server.url)).toEqual([]);
  const countLostLeases = () => paused.server.log.filter(({ event }) => event === 'desk.left').length;
  const lostLeasesBefore = countLostLeases();
  paused.server.signal('SIGCONT');
  await expect.poll(countLostLeases).toBe(lostLeasesBefore + DESKS.length);
  await load.allServed();

  await postgres.halt();
  for (const { url } of cluster.servers) {
    expect((await fetch(`${url}/ready`)).status).toBe(503);
    expect((await fetch(`${url}/health`)).status).toBe(200);
  }
  await postgres.start();
  await load.allServed();
  await load.stop();
  expect(load.senders.flatMap(({ failures }) => failures)).toEqual([]);

  const { latest } = await cluster.machines[0][0].person.call('events_after', {});
  await expect.poll(() => followed.at(-1)).toBe(latest);
  expect(followed).toEqual(Array.from({ length: latest - after }, (_, index) => after + 1 + index));

  // What is checked must come from the database, and not from a leader's memory.
  const last = await cluster.busiest();
  await last.server.stop('SIGKILL');
  const byId = (a, b) => a[0].localeCompare(b[0]);
  const checks = DESKS.map(async (desk, index) => {
    const acknowledged = load.senders
      .filter((sender) => sender.desk === desk)
      .flatMap((sender) => sender.acknowledged);
    expect((await listSentHandoffs(cluster.machines[index][0])).sort(byId)).toEqual(acknowledged.sort(byId));
    const { handoffs } = await cluster.machines[index][1].person.call('overview', {});
    expect(handoffs).toMatchObject({ queued: HANDOFFS, review: acknowledged.length });
  });
  await Promise.all(checks);
}, 300_000);
