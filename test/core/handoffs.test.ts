import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';

const getStatus = async (desk, id) => (await desk.person.get('handoffs', id)).status;
const waitUntilWaiting = (desk, lane) =>
  expect
    .poll(async () => (await desk.person.list('lanes', { of: lane })).items[0]?.status, { timeout: 30_000 })
    .toBe('waiting');

async function createActiveHandoff() {
  const desk = createTestDesk();
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  await planner('handoff_send', createBrief('coder'));
  await desk.person.call('accept', { id: 'H-1' });
  await coder('handoff_take');
  return { desk, planner, coder };
}

test('a brief is re-briefed, taken by a waiting lane and returned, and all of it survives a kill', async () => {
  const desk = createTestDesk({ 'src/links.js': 'one\ntwo\nthree\n' });
  const [planner, coder] = await Promise.all([desk.agent('planner'), desk.agent('coder')]);
  const sent = await planner('handoff_send', createBrief(['coder'], { artifacts: ['src/links.js:2-3'] }));
  expect(sent).toMatch(/^H-1 sent by planner to coder: pending/);

  const waiting = coder('wait', { seconds: 50 });
  await waitUntilWaiting(desk, 'coder');
  await desk.person.call('rebrief', { id: 'H-1', boundaries: 'Leave the server alone.', note: 'Narrower' });
  expect(await waiting).toContain('H-1 from planner is accepted and ready (revision 2)');

  const taken = await coder('handoff_take');
  for (const expected of ['Leave the server alone.', 'Narrower', 'A-1 src/links.js:2-3'])
    expect(taken).toContain(expected);
  await desk.stopHost();
  await coder('handoff_return', { id: 'h-1', status: 'Done', summary: 'They expire.', questions: '410?' });
  await desk.stopHost();
  expect(await planner('wait')).toMatch(
    /H-1 returned done by coder, for revision 2:\nThey expire\.\nOpen questions:\n- 410\?/,
  );

  await desk.person.call('signoff', { id: 'H-1' });
  const { stage, timeline, revisions } = await desk.person.get('handoffs', 'H-1');
  expect([stage, revisions.length]).toEqual(['history', 2]);
  expect(timeline.map(({ type, actor, via }) => `${type} ${actor} ${via}`)).toEqual([
    'handoff.sent planner bridge',
    'handoff.rebriefed person client',
    'handoff.taken coder bridge',
    'handoff.returned coder bridge',
    'handoff.signed_off person client',
  ]);
});

test('the sender of a rejected brief reads the reason once, and can try again', async () => {
  const desk = createTestDesk();
  const planner = desk.lane('planner');
  await planner('handoff_send', createBrief('coder'));
  await desk.person.call('reject', { id: 'H-1', reason: 'Too broad.' });
  expect(await planner('list', { kind: 'lanes' })).toContain('news: 1 unread (H-1 was rejected');
  expect(await planner('wait')).toContain('Reason: Too broad.');
  expect(await planner('wait', { seconds: 0 })).toContain('No news');
  await planner('update', { id: 'H-1', status: 'revised', note: 'Narrowed', objective: 'Only expiry.' });
  expect(await desk.person.get('handoffs', 'H-1')).toMatchObject({
    status: 'pending',
    objective: 'Only expiry.',
  });
});

test('other lanes see only the status of a brief that is not accepted', async () => {
  const desk = createTestDesk({ 'plan.md': 'xylophone\n' });
  const coder = desk.lane('coder');
  await desk.lane('planner')(
    'handoff_send',
    createBrief('coder', { objective: 'Marzipan', artifacts: 'plan.md' }),
  );
  const readAll = async () => [
    await coder('get', { id: 'H-1' }),
    await coder('list', { kind: 'handoffs' }),
    await coder('search', { query: 'marzipan' }),
    await coder('search', { query: 'xylophone' }),
    await coder('get', { id: 'A-1' }).catch(String),
  ];
  const hidden = await readAll();
  expect(hidden.slice(0, 2)).toEqual(['H-1 pending', 'H-1 pending']);
  const more = [
    await coder('join'),
    await coder('list', { kind: 'events' }),
    await coder('list', { kind: 'artifacts' }),
  ];
  expect([...hidden, ...more].join()).not.toMatch(/marzipan|xylophone|plan\.md/i);
  await desk.person.call('accept', { id: 'H-1' });
  for (const reply of await readAll()) expect(reply).toMatch(/marzipan|xylophone/i);
});

test('a decision is refused when there is a newer revision than the one seen', async () => {
  const desk = createTestDesk();
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await desk.lane('planner')('update', { id: 'H-1', status: 'revised', note: 'Also drop the database' });
  for (const [decision, rest] of [['accept'], ['reject', { reason: 'No' }], ['rebrief', { note: 'Hm' }]])
    await expect(desk.person.call(decision, { id: 'H-1', revision: 1, ...rest })).rejects.toThrow(
      'now at revision 2',
    );
  expect(await getStatus(desk, 'H-1')).toBe('pending');
});

test('a proposed revision of active work stays unseen until it is accepted', async () => {
  const { desk, planner, coder } = await createActiveHandoff();
  await planner('update', { id: 'H-1', status: 'revised', note: 'More', objective: 'Marzipan' });
  expect(await coder('get', { id: 'H-1' })).not.toContain('Marzipan');
  expect(await desk.person.get('handoffs', 'H-1')).toMatchObject({ status: 'active', stage: 'review' });
  await desk.person.call('accept', { id: 'H-1', revision: 2 });
  expect(await coder('wait')).toContain('Objective: Marzipan');
});

test('a return for an outdated revision is kept and answered with the new brief', async () => {
  const { desk, coder } = await createActiveHandoff();
  await desk.person.call('rebrief', { id: 'H-1', note: 'Add a test' });
  const done = { id: 'H-1', status: 'done', summary: 'Did it' };
  expect(await coder('handoff_return', done)).toMatch(/^H-1 stays active[^]*Add a test/);
  expect(await coder('handoff_return', done)).toMatch(/^H-1 returned done/);
  const { returns } = await desk.person.get('handoffs', 'H-1');
  expect(returns.map(({ isOutdated }) => isOutdated)).toEqual([true, false]);
});

test.each([
  ['moved', (desk) => desk.person.call('rebrief', { id: 'H-1', to: 'other' })],
  ['cancelled', (desk) => desk.lane('planner')('update', { id: 'H-1', status: 'cancelled' })],
])('a lane whose handoff was %s is told to stop at its next call', async (_, change) => {
  const { desk, coder } = await createActiveHandoff();
  await change(desk);
  expect(await coder('list', { kind: 'tasks' })).toContain('STOP work on H-1');
  await expect(coder('handoff_return', { id: 'H-1', status: 'done', summary: 'x' })).rejects.toThrow(
    /stop work/i,
  );
});

test('a fan-out makes one handoff for each lane, and `after` holds work back until all are done', async () => {
  const desk = createTestDesk();
  expect(await desk.lane('lead')('handoff_send', createBrief(['API ', 'ui', 'api']))).toMatch(
    /^H-1 H-2 sent/,
  );
  await desk.person.call('handoff_send', createBrief('docs', { after: ['h-1', 'H-2'] }));
  const docs = desk.lane('docs');
  for (const [id, lane] of [
    ['H-1', 'api'],
    ['H-2', 'ui'],
  ]) {
    await expect(docs('handoff_take', { id: 'H-3' })).rejects.toThrow(id);
    await desk.person.call('accept', { id });
    await desk.lane(lane)('handoff_take');
    await desk.lane(lane)('handoff_return', { id, status: 'done', summary: 'Done' });
  }
  expect(await docs('wait')).toContain('H-3 from the person is accepted and ready');
  expect(await docs('handoff_take')).toMatch(/^H-3 taken/);
});

test('exactly one of many concurrent takes of a handoff succeeds', async () => {
  const desk = createTestDesk();
  await desk.person.call('handoff_send', createBrief('coder'));
  const takes = Array.from({ length: 12 }, () => desk.lane('coder')('handoff_take', { id: 'H-1' }));
  expect((await Promise.allSettled(takes)).filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
});

test('sending to a lane that nobody has joined says so and suggests a near name', async () => {
  const desk = createTestDesk();
  await desk.lane('reviewer')('join');
  expect(await desk.lane('planner')('handoff_send', createBrief('reviwer'))).toMatch(
    /Nobody has joined reviwer.*reviewer/,
  );
});

test('bad calls get a short refusal and change nothing', async () => {
  const { desk, planner, coder } = await createActiveHandoff();
  await planner('handoff_send', createBrief('coder'));
  const before = (await desk.person.call('overview', {})).latestEvent;
  const refusals = [
    [coder, 'handoff_take', { id: 'H-2' }, /pending/],
    [coder, 'handoff_take', { id: 'H-99' }, /no H-99.*list kind=handoffs/],
    [planner, 'handoff_return', { id: 'H-1', status: 'done', summary: 'x' }, /belongs to lane coder/],
    [coder, 'handoff_return', { id: 'H-1', status: 'great', summary: 'x' }, /one of done, partial/],
    [coder, 'update', { id: 'H-2', status: 'accepted' }, /Only the person/],
    [coder, 'update', { id: 'H-2', status: 'cancelled' }, /sender/],
    [coder, 'accept', { id: 'H-2' }, /Only the person/],
    [coder, 'accept', { id: 'H-2', lane: 'person' }, /Only the person/],
    [coder, 'join', { lane: 'Person' }, /reserved/],
    [planner, 'handoff_send', createBrief('coder', { output: ' ' }), /output is required/],
    [planner, 'handoff_send', createBrief('coder', { artefacts: ['x'] }), /"artefacts".*artifacts/],
    [planner, 'handoff_send', createBrief([]), /at least one lane/],
    [planner, 'handoff_send', createBrief('coder', { artifacts: '../outside' }), /outside the repository/],
    [planner, 'handoff_send', createBrief('coder', { artifacts: '.git/config' }), /belongs to git/],
    [planner, 'handoff_send', createBrief('coder', { artifacts: 'nothing.txt' }), /does not exist/],
    [planner, 'handoff_send', createBrief('coder', { sources: 'x'.repeat(9 * 2 ** 20) }), /8 MB/],
    [planner, 'list', { kind: 'handoffs', cursor: 'nonsense' }, /cursor/],
  ];
  for (const [lane, tool, input, expected] of refusals) {
    const { message } = await lane(tool, input).catch((error) => error);
    expect(message).toMatch(expected);
    expect(message.length).toBeLessThan(400);
  }
  expect((await desk.person.call('overview', {})).latestEvent).toBe(before);
});

test('text of any kind is kept exactly', async () => {
  const desk = createTestDesk();
  const objective = "'); DROP TABLE handoffs;-- \0 \r\n שלום 🙂 \u2028 $(icon)  ";
  await desk.lane('planner')('handoff_send', createBrief('coder', { objective }));
  await desk.stopHost();
  expect((await desk.person.get('handoffs', 'H-1')).brief.objective).toBe(objective);
});

test('a second round is told to cover all the work, and get keeps what the first one said', async () => {
  const { desk, planner, coder } = await createActiveHandoff();
  await coder('handoff_return', { id: 'H-1', status: 'partial', summary: 'The store is done.' });
  await desk.person.call('rebrief', { id: 'H-1', note: 'Now the route.' });
  expect(await coder('handoff_take')).toContain('cover all the work');
  await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'The route too.' });
  expect(await planner('get', { id: 'H-1' })).toMatch(
    /Returned before as partial, for revision 1: The store is done\.[^]*for revision 2:\nThe route too\./,
  );
});

test('an agent that starts on a handoff hears that there are decisions and dead ends', async () => {
  const desk = createTestDesk();
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  await desk.person.call('handoff_send', createBrief(['coder', 'docs']));
  expect(await desk.lane('docs')('handoff_take')).not.toContain('to go by');
  await planner('record', { kind: 'decision', key: 'store', text: 'Use SQLite.' });
  for (const text of ['Redis.', 'Flat files.']) await planner('record', { kind: 'dead_end', text });
  expect(await coder('handoff_take')).toContain('The desk has 1 decision and 2 dead ends to go by; join');
  expect(await coder('join')).toContain('Use SQLite.');
});
