import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { DESKS, startCluster } from '../../team/support/cluster.ts';
import { runSql, startPostgres } from '../../team/support/postgres.mjs';
import { openSeededDesk, seedDesk, onSectionEnd } from '../desks.ts';
import { runInParallel, measureMs, sampleCases } from '../measurement.ts';
import { createCountRow, createTimeRow } from '../report.mjs';
import { generateBrief } from '../text.ts';

export const title =
  'Team desks: two servers, PostgreSQL and 64 agents on one machine, eight desks of 10,000 handoffs';

const SEND_COUNT = 5000;
const KILL_COUNT = 3;

const sendBrief = (agent, index, overrides = {}) =>
  agent('handoff_send', { to: ['sink'], ...generateBrief(-index), ...overrides });

async function measureOneAgent(cluster) {
  const [{ leader }] = await cluster.desks();
  const machines = leader === cluster.servers[0].url ? cluster.machines[0] : cluster.machines[0].toReversed();
  const [direct, passed] = await Promise.all(machines.map((machine) => machine.agent('planner')));
  const local = await (await openSeededDesk(10_000)).agent('planner');
  const times = await sampleCases({
    localSend: (index) => sendBrief(local, index),
    localGet: (index) => local('get', { id: `H-${1 + index * 31}` }),
    send: (index) => sendBrief(direct, index),
    get: (index) => direct('get', { id: `H-${1 + index * 31}` }),
    passed: (index) => sendBrief(passed, index),
    linking: (index) => sendBrief(direct, index, { artifacts: ['plan.md'] }),
  });
  const against = ['a local desk', times.localSend];
  return [
    createTimeRow('`handoff_send` through the bridge, at the leader', times.send, { against }),
    createTimeRow('The same, passed on by the other server', times.passed, { against }),
    createTimeRow('The same at the leader, linking a file', times.linking),
    createTimeRow('`get`', times.get, { against: ['a local desk', times.localGet] }),
  ];
}

async function measureAllAgents({ agents }, label, call) {
  const times = [];
  const ms = await measureMs(() =>
    runInParallel(SEND_COUNT, agents.length, async (index, slot) =>
      times.push(await measureMs(() => call(agents[slot].call, index))),
    ),
  );
  return [
    createCountRow(`${label}, 64 agents at once`, (SEND_COUNT / ms) * 1000, 'a second'),
    createTimeRow('Each of those calls', times),
  ];
}

/** From the signal until a desk that the server led has stored a send, while every agent sends twice a second. */
async function measureOutage(cluster, signal) {
  let isDone = false;
  const load = cluster.agents.map(async ({ call }, index) => {
    for (await sleep(index * 8); !isDone; await sleep(500)) await sendBrief(call, index);
  });
  await sleep(2000);
  const { server, desks } = await cluster.busiest();
  const stopped = server.stop(signal);
  const startedAt = performance.now();
  await (signal === 'SIGKILL' ? stopped : sleep(20));
  const recoveryTimes = await Promise.all(
    desks.map(async ({ name }) => {
      await sendBrief(cluster.agents.find(({ desk }) => desk === name).call, 0);
      return performance.now() - startedAt;
    }),
  );
  isDone = true;
  await Promise.all([...load, stopped]);
  await cluster.revive(server);
  return Math.max(...recoveryTimes);
}

export default async function () {
  const postgres = await startPostgres();
  onSectionEnd(() => postgres.stop());
  const cluster = await startCluster(postgres.url, (desk) => seedDesk(desk, 10_000), onSectionEnd);
  const [{ bytes }] = await runSql(
    cluster.database,
    'SELECT max(bytes) AS bytes FROM handoff_desk.checkpoints',
  );
  const rows = [
    ...(await measureOneAgent(cluster)),
    ...(await measureAllAgents(cluster, 'Sends', sendBrief)),
    ...(await measureAllAgents(cluster, 'Gets', (agent, index) => agent('get', { id: `H-${1 + index}` }))),
  ];
  const kills = [];
  for (let count = 0; count < KILL_COUNT; count++) kills.push(await measureOutage(cluster, 'SIGKILL'));
  const handover = await measureOutage(cluster, 'SIGTERM');
  const { pid } = (await cluster.busiest()).server;
  const kilobytes = Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' }));
  return [
    ...rows,
    createTimeRow('From `kill -9` of a leader until all its desks store again', kills, { under: 5000 }),
    createTimeRow('The same from SIGTERM', [handover]),
    createCountRow(`Memory of a server that leads all ${DESKS.length}`, kilobytes / 1024, 'MB'),
    createCountRow("One desk's checkpoint", bytes / 2 ** 20, 'MB'),
  ];
}
