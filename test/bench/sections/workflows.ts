import { createEmptyDesk } from '../desks.ts';
import { measureMs } from '../measurement.ts';
import { createTimeRow } from '../report.mjs';
import { generateBrief } from '../text.ts';

export const title = 'Workflows of 200 nodes, over REST';

const NODE_COUNT = 200;
const ROUNDS = 10;

const nodes = Array.from({ length: NODE_COUNT }, (_, index) => ({
  id: `n${index}`,
  type: 'task',
  to: 'coder',
  ...generateBrief(index),
}));
const chain = {
  name: 'Chain',
  nodes,
  edges: nodes.slice(1).map(({ id }, index) => ({ from: `n${index}`, to: id })),
};
const fan = {
  name: 'Fan',
  nodes: [{ id: 'n0', type: 'parallel' }, ...nodes.slice(1).map((node) => ({ ...node, to: 'tester' }))],
  edges: nodes.slice(1).map(({ id }) => ({ from: 'n0', to: id })),
};

async function collectSamples(count, measure) {
  const samples = [];
  for (let index = 0; index < count; index++) samples.push(await measure(index));
  return samples;
}

export default async function () {
  const desk = createEmptyDesk();
  const callWorkflow = (input) => desk.person.call('workflow', input);
  const coder = desk.lane('coder');
  // Declining needs no snapshot of the worktree, so git's time does not hide the desk's.
  const measureDecline = (id) =>
    measureMs(() => coder('handoff_return', { id, status: 'declined', summary: 'No.' }));
  const onFailure = { ...chain, edges: chain.edges.map((edge) => ({ ...edge, on: 'failure' })) };

  await callWorkflow({ action: 'save', definition: onFailure });
  await callWorkflow({ action: 'save', definition: fan });
  const save = await collectSamples(ROUNDS, () =>
    measureMs(() => callWorkflow({ action: 'save', id: 'W-1', definition: onFailure })),
  );
  await callWorkflow({ action: 'run', id: 'W-1' });
  const step = await collectSamples(NODE_COUNT, (index) => measureDecline(`H-${index + 1}`));
  const sendBrief = async (index) =>
    (await desk.person.call('handoff_send', { to: ['coder'], ...generateBrief(index) })).items[0].id;
  const manualTimes = await collectSamples(NODE_COUNT, async (index) => {
    const started = performance.now();
    await measureDecline(await sendBrief(index));
    return performance.now() - started;
  });
  const read = await collectSamples(ROUNDS * 3, () => measureMs(() => desk.person.get('runs', 'X-1')));
  const start = await collectSamples(ROUNDS, () =>
    measureMs(() => callWorkflow({ action: 'run', id: 'W-2' })),
  );
  return [
    createTimeRow('Check and save', save),
    createTimeRow('A return, with the next step sent', step, {
      against: ['a return and a send by hand', manualTimes],
    }),
    createTimeRow('Read the whole run', read),
    createTimeRow('Start 199 tasks at once', start),
  ];
}
