import { getResidentMegabytes } from '../../support/memory.ts';
import { openSeededDesk } from '../desks.ts';
import { runInParallel, measureMs, sampleCases } from '../measurement.ts';
import { createCountRow, getPercentile, createTimeRow } from '../report.mjs';
import { createRestCaller } from '../rest.ts';
import { generateBrief, generateQuery } from '../text.ts';

export const title = 'Under load, from 10,000 handoffs';

export default async function () {
  const desk = await openSeededDesk(10_000);
  const rest = await createRestCaller(desk);
  const { pid } = await desk.person.endpoint();
  let sentCount = 10_000;
  const sendBrief = (agent) =>
    rest('handoff_send', { lane: `agent-${agent}`, to: ['coder'], ...generateBrief(sentCount++) });
  await runInParallel(500, 1, (index) =>
    sendBrief(0).then(() => rest('search', { query: generateQuery(index) })),
  );
  const memory = getResidentMegabytes(pid);

  const latencies = [];
  const rates = await sampleCases(
    {
      one: () => runInParallel(256, 1, () => sendBrief(0)),
      many: () =>
        runInParallel(1024, 64, async (_, agent) => latencies.push(await measureMs(() => sendBrief(agent)))),
    },
    { count: 7, warmUp: 1, turn: 1 },
  );
  const [one, many] = [256_000 / getPercentile(rates.one, 0.5), 1_024_000 / getPercentile(rates.many, 0.5)];
  return [
    createCountRow("The host's memory, after 500 sends and searches", memory, 'MB', { atMost: 200 }),
    createCountRow('64 agents at once, over REST', many, 'writes/s', {
      against: ['one agent', one],
      atLeast: 3,
    }),
    createTimeRow('A send among those 64, checkpoints included', latencies),
  ];
}
