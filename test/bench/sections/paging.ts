import { statSync } from 'node:fs';
import { join } from 'node:path';
import { getDeskDirectory } from '../../../src/protocol/desk-directory.ts';
import { program } from '../../support/desk.ts';
import { getResidentMegabytes } from '../../support/memory.ts';
import { openSeededDesk } from '../desks.ts';
import { FEW_SAMPLES, runNode, sampleCases } from '../measurement.ts';
import { createCountRow, createTimeRow } from '../report.mjs';
import { createRestCaller } from '../rest.ts';

export const title = 'At 100,000 handoffs, against 1,000';

const LISTS = [
  'handoffs',
  'handoffs cursor=500',
  'handoffs status=open',
  'handoffs status=rejected',
  'handoffs of=seldom',
  'handoffs task=T-1',
  'events',
  'events of=rare',
  'events type=handoff.rejected',
  'findings status=open',
  'reviews',
  'notes',
  'decisions',
  'records of=rare',
  'dead_ends',
  'lanes',
  'tasks',
];
const COMMANDS = ['list handoffs --json', 'show H-500', 'log', 'search zanzibar'];

async function createCases(size) {
  const desk = await openSeededDesk(size);
  const [agent, rest] = [await desk.agent('rare'), await createRestCaller(desk)];
  const parseListQuery = (text) =>
    Object.fromEntries(`kind=${text}`.split(' ').map((pair) => pair.split('=')));
  const calls = {
    ...Object.fromEntries(
      LISTS.map((text) => [`\`list ${text}\``, () => agent('list', parseListQuery(text))]),
    ),
    '`search`, 50 matches': () => agent('search', { query: 'zanzibar' }),
    '`search` within a lane': () => agent('search', { query: 'zanzibar', within: 'rare' }),
    '`search`, a word in most items': () => agent('search', { query: 'the' }),
    '`get`': () => agent('get', { id: 'H-500' }),
    '`join`': () => agent('join'),
    'REST `list`': () => rest('list', { kind: 'handoffs' }),
    'REST `events_after`': () => rest('events_after', { after: 500, limit: 100 }),
    "The sidebar's overview": () => desk.person.call('overview', {}),
  };
  const createCommandCase = (text) => () => runNode([program, ...text.split(' ')], { cwd: desk.root });
  const commands = Object.fromEntries(
    COMMANDS.map((text) => [`Command \`${text}\``, createCommandCase(text)]),
  );
  const { pid } = await desk.person.endpoint();
  return {
    calls,
    commands,
    pid,
    megabytes: statSync(join(getDeskDirectory(desk.root), 'state.db')).size / 1e6,
  };
}

export default async function () {
  // The large one first: while it is filled, an idle host would stop.
  const [large, small] = [await createCases(100_000), await createCases(1000)];
  const rows = [];
  for (const [group, options] of [
    ['calls', { count: 100, warmUp: 40 }],
    ['commands', { ...FEW_SAMPLES, count: 7 }],
  ] as const) {
    for (const label of Object.keys(small[group])) {
      const times = await sampleCases({ small: small[group][label], large: large[group][label] }, options);
      // The overview counts every handoff, so it is no paged call.
      const atMost = label.includes('overview') ? undefined : 2;
      rows.push(createTimeRow(label, times.large, { against: ['at 1,000', times.small], atMost }));
    }
  }
  const growth = getResidentMegabytes(large.pid) - getResidentMegabytes(small.pid);
  const against = ['`state.db` grew by', large.megabytes - small.megabytes];
  return [...rows, createCountRow("The host's memory grew by", growth, 'MB', { against })];
}
