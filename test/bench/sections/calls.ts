import { connectServer, openSeededDesk } from '../desks.ts';
import { measureMs, sampleCases, warmUpCases, WARMED_LABEL } from '../measurement.ts';
import { bundleEmptyServer } from '../peers.ts';
import { createTimeRow } from '../report.mjs';
import { generateBrief } from '../text.ts';

export const title = 'Everyday calls at 10,000 handoffs, through the stdio bridge';

export default async function () {
  const desk = await openSeededDesk(10_000);
  const [planner, waiter] = [await desk.agent('planner'), await desk.agent('waiter')];
  const empty = await connectServer([await bundleEmptyServer()]);
  const cases = {
    nothing: () => empty('nothing'),
    list: () => planner('list', { kind: 'handoffs' }),
    get: (index) => planner('get', { id: `H-${1 + ((index * 31) % 10_000)}` }),
    join: () => planner('join'),
  };
  const measureReads = async (label) => {
    const { nothing, ...reads } = await sampleCases(cases);
    const against = ['an empty tool', nothing];
    return Object.entries(reads).map(([name, samples]) =>
      createTimeRow(`\`${name}\` ${label}`, samples, { against, atMost: 5 }),
    );
  };
  const fresh = await measureReads('');
  await warmUpCases(Object.values(cases));
  const warmed = await measureReads(WARMED_LABEL);

  const sent = [];
  const { send, accept } = await sampleCases({
    send: async (index) =>
      void sent.push(await planner('handoff_send', { to: ['waiter'], ...generateBrief(-index) })),
    async accept(index) {
      const woken = waiter('wait');
      while ((await desk.person.list('lanes', { status: 'waiting' })).items.length === 0);
      const id = sent[index].split(' ')[0];
      return { ms: await measureMs(() => Promise.all([desk.person.call('accept', { id }), woken])) };
    },
  });

  return [
    ...fresh,
    ...warmed,
    createTimeRow("Accept, to the waiting agent's reply", accept, { against: ['a send', send], atMost: 3 }),
  ];
}
