import { createBrief } from '../../support/desk.ts';
import { createEmptyDesk } from '../desks.ts';
import { measureMs, sampleCases } from '../measurement.ts';
import { createTimeRow } from '../report.mjs';
import { generateProse } from '../text.ts';

export const title = 'Large files, through the stdio bridge';

const THREE_SAMPLES = { count: 3, warmUp: 0, turn: 1 };

async function measureArtifacts(megabytes) {
  const desk = createEmptyDesk();
  const agent = await desk.agent('planner');
  await agent('join');
  const prose = generateProse(megabytes * 1e6 - 200);
  const times = await sampleCases(
    {
      async link(round) {
        desk.write({ 'log.txt': `${prose}The needle${round} is here.\n` });
        return {
          ms: await measureMs(() => agent('handoff_send', createBrief('coder', { artifacts: ['log.txt'] }))),
        };
      },
      search: (round) => agent('search', { query: `needle${round}` }),
      read: (round) => agent('get', { id: `A-${round + 1}`, lines: '50000-50040' }),
    },
    THREE_SAMPLES,
  );
  return [
    createTimeRow(`Link and index a ${megabytes} MB file`, times.link),
    createTimeRow('… search it', times.search),
    createTimeRow('… read 40 of its lines', times.read),
  ];
}

export default async function () {
  return [...(await measureArtifacts(5)), ...(await measureArtifacts(50))];
}
