import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { splitIntoBuckets } from '../../src/core/metrics/periods.ts';
import { formatDuration, formatPercent, PERIODS } from '../../src/protocol/metrics.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { createInProcessDesk, createFlow, createTaskNode } from './workflows/support.ts';

afterEach(() => vi.unstubAllEnvs());

async function createBusyDesk() {
  const desk = createTestDesk({ 'a.txt': 'word '.repeat(100), 'b.txt': 'other '.repeat(300) });
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  await planner('handoff_send', createBrief('coder', { artifacts: ['a.txt', 'b.txt'] }));
  for (const to of ['coder', 'coder', 'coder', 'docs']) await planner('handoff_send', createBrief(to));
  await desk.person.call('accept', { id: 'H-1' });
  await desk.person.call('accept', { id: 'H-2' });
  await desk.person.call('rebrief', { id: 'H-3', note: 'Smaller.' });
  await desk.person.call('reject', { id: 'H-4', reason: 'No.' });
  await coder('handoff_take', { id: 'H-1' });
  await coder('get', { id: 'A-1' });
  await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  await coder('handoff_take', { id: 'H-2' });
  await coder('handoff_return', { id: 'H-2', status: 'blocked', summary: 'Stuck.' });
  await coder('handoff_take', { id: 'H-3' });
  await planner('review', {
    findings: [
      { severity: 'high', title: 'Leaks' },
      { severity: 'low', title: 'Typo' },
    ],
  });
  await desk.person.call('update', { id: 'F-2', status: 'wont_fix' });
  return desk;
}

test('metrics --json gives the rates, times, tokens and findings of what happened', async () => {
  const desk = await createBusyDesk();
  const { totals, pairs, findings, timeline, buckets } = JSON.parse(
    (await desk.cli(['metrics', '--json'])).stdout,
  );
  expect(pairs).toMatchObject([
    { from: 'planner', to: 'coder', sent: 4, acceptanceRate: 0.75, successRate: 0.5, rebriefRate: 0.25 },
    { to: 'docs', sent: 1, acceptanceRate: null, successRate: null, timeToAccept: null, timeToReturn: null },
  ]);
  expect(findings).toEqual({ high: 1, medium: 0, low: 1, open: 1 });
  expect(timeline.stints).toMatchObject([
    { id: 'H-1' },
    { id: 'H-2', status: 'blocked' },
    { id: 'H-3', until: null },
  ]);
  expect(buckets.reduce((sum, { sent }) => sum + sent, 0)).toBe(5);

  const handoffs = await Promise.all([1, 2, 3, 4, 5].map((n) => desk.person.get('handoffs', `H-${n}`)));
  const waits = handoffs
    .slice(0, 3)
    .map(({ createdAt, timeline: events }) => events.find(({ actor }) => actor === 'person').at - createdAt);
  expect(totals.timeToAccept).toBe(waits.sort((a, b) => a - b)[1]);
  const { available, pulled } = handoffs[0].tokens;
  expect(pulled).toBeGreaterThan(0);
  expect(totals.tokens).toEqual({
    pushed: handoffs.reduce((sum, { tokens }) => sum + tokens.pushed, 0),
    pulled,
    keptOut: available - pulled,
  });
  expect((await desk.cli(['metrics', '--period', 'Week'])).stdout).toMatch(
    /^Last 7 days[^]*planner → coder +4 +75% +50% +25%/,
  );
});

test("a workflow's steps count as sent, but not as accepted: nobody decided on them", async () => {
  const desk = await createInProcessDesk();
  await desk.start(createFlow([createTaskNode('plan')]));
  expect((await desk.person('metrics')).totals).toMatchObject({
    sent: 1,
    acceptanceRate: null,
    timeToAccept: null,
  });
});

test('a figure lists the items behind it, and only for the person', async () => {
  const desk = await createBusyDesk();
  const { since, until } = await desk.person.call('metrics', {});
  const listItemIds = async (query) =>
    (await desk.person.call('metrics_items', { since, until, ...query })).items.map(({ id }) => id);
  expect(await listItemIds({ selection: 'rebriefed' })).toEqual(['H-3']);
  expect(await listItemIds({ selection: 'returned' })).toEqual(['H-2', 'H-1']);
  expect(await listItemIds({ selection: 'sent', from: 'planner', to: 'docs' })).toEqual(['H-5']);
  expect(await listItemIds({ selection: 'high' })).toEqual(['F-1']);
  expect(await listItemIds({ selection: 'sent', until: since })).toEqual([]);
  await expect(desk.lane('docs')('metrics')).rejects.toMatchObject({ code: 'forbidden' });
});

test('metrics of an unused directory are empty and create no desk, and an invalid period is reported', async () => {
  const desk = createTestDesk();
  expect(JSON.parse((await desk.cli(['metrics', '--json'])).stdout)).toMatchObject({
    totals: { sent: 0 },
    pairs: [],
  });
  expect(desk.person.deskExists).toBe(false);
  expect(await desk.cli(['metrics', '--period', 'fortnight'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('30d'),
  });
});

test.each(['UTC', 'America/Santiago', 'Asia/Kathmandu', 'Australia/Lord_Howe'])(
  'in %s the bars are few, and cover the period with no gap',
  async (zone) => {
    vi.stubEnv('TZ', zone);
    const times = [fc.integer({ min: 1.7e12, max: 1.9e12 }), fc.integer({ min: 0, max: 38 })] as const;
    await fc.assert(
      fc.property(fc.constantFrom(...PERIODS), ...times, (period, now, scale) => {
        const { buckets } = splitIntoBuckets(period, now, now - 2 ** scale);
        expect(buckets.slice(1).map(({ since }) => since)).toEqual(
          buckets.slice(0, -1).map(({ until }) => until),
        );
        expect(buckets.at(-1).until).toBeGreaterThan(now);
        expect(buckets.length).toBeLessThan(64);
        if (period === 'all') expect(buckets[0].since).toBeLessThanOrEqual(now - 2 ** scale);
        if (period === '7d') expect(buckets).toHaveLength(7);
      }),
    );
  },
);

test('percentages never round to 0% or 100%, and durations use two units', () => {
  expect([null, 0, 0.001, 0.5, 0.999, 1].map(formatPercent)).toEqual(['–', '0%', '1%', '50%', '99%', '100%']);
  expect([40, 59_000, 61_000, 3_601_000, 90_000_000].map(formatDuration)).toEqual([
    '<1s',
    '59s',
    '1m 1s',
    '1h',
    '1d 1h',
  ]);
});
