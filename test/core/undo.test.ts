import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { runInTerminal } from '../support/terminal.ts';
import { createNumberedLines, completeHandoff } from '../support/work.ts';
import { createInProcessDesk, createFlow, createGateNode, createTaskNode } from './workflows/support.ts';

/** Every row of every table that is not a log. */
function dumpTables(desk) {
  return desk.core.runAsDesk('test', () => ({ db }) => {
    const tables = db.column(`SELECT name FROM pragma_table_list WHERE schema='main' AND type='table'
      AND name NOT IN ('events','replies','undo_log','sqlite_sequence','sqlite_schema')`);
    const dumpTable = (table) =>
      db
        .all(`SELECT * FROM ${table}`)
        .map((row) => JSON.stringify(row))
        .sort();
    return { data: Object.fromEntries(tables.map((table) => [table, dumpTable(table)])), text: '' };
  });
}

const reviseHandoff = (lane, id) =>
  lane('update', { id, status: 'revised', note: 'More.', objective: 'Drop it.' });
const readNews = async (desk, lane) => (await desk.lane(lane)('wait', { seconds: 0 })).replyText;

/** A desk on which one item of every kind waits for a decision. */
async function createBusyDesk() {
  const desk = await createInProcessDesk();
  const planner = desk.lane('planner');
  for (const lane of ['pending', 'queued', 'active', 'returned', 'proposed'])
    await planner('handoff_send', createBrief(lane));
  await planner('handoff_send', createBrief('follower', { after: ['H-4'] }));
  for (const id of ['H-2', 'H-3', 'H-4', 'H-5', 'H-6']) await desk.person('accept', { id });
  for (const lane of ['active', 'proposed']) await desk.lane(lane)('handoff_take');
  await desk.finish('returned');
  await reviseHandoff(planner, 'H-5');
  await desk.start(
    createFlow(
      [createTaskNode('first'), createGateNode('check'), createTaskNode('second')],
      'first>check check>second',
    ),
  );
  await desk.finish('first');
  await desk.save(
    createFlow([createTaskNode('audit')], '', { name: 'Audit', triggers: [{ event: 'handoff.accepted' }] }),
  );
  await planner('workflow', {
    action: 'save',
    definition: createFlow([createTaskNode('a')], '', { name: 'Proposed' }),
  });
  await planner('workflow', { action: 'run', id: 'W-1' });
  await planner('schedule', { action: 'save', cron: '@yearly', event: 'tick' });
  await planner('record', { kind: 'blocker', text: 'Which database?' });
  await planner('review', { findings: [{ severity: 'low', title: 'Typo' }] });
  return desk;
}

const DECISIONS = [
  ...['H-1', 'H-5', 'X-1', 'X-2', 'W-3', 'S-1'].flatMap((id) => [
    ['accept', { id }],
    ['reject', { id, reason: 'No.' }],
  ]),
  ...['H-1', 'H-2', 'H-3', 'H-4', 'H-7'].flatMap((id) => [
    ['rebrief', { id, note: 'Again.', objective: 'Something else.' }],
    ['rebrief', { id, to: 'other' }],
  ]),
  ['signoff', { id: 'H-4' }],
  ['signoff_chain', { id: 'H-7' }],
  ['update', { id: 'H-2', status: 'cancelled' }],
  ['update', { id: 'H-3', status: 'cancelled' }],
  ['update', { id: 'R-1', status: 'resolved', note: 'PostgreSQL.' }],
  ['update', { id: 'F-1', status: 'wont_fix' }],
];

test('each decision is undone exactly, with its news, its reactions and its index entries', async () => {
  const desk = await createBusyDesk();
  const expected = await dumpTables(desk);
  for (const [operation, input] of DECISIONS) {
    const { replyText } = await desk.person(operation, input);
    expect(await dumpTables(desk)).not.toEqual(expected);
    const undone = await desk.person('undo');
    expect(replyText).toContain(undone.summary);
    expect(await dumpTables(desk), replyText).toEqual(expected);
  }
});

test('any series of decisions is undone in reverse order, also after a restart', async () => {
  const desk = await createBusyDesk();
  const series = fc.array(fc.constantFrom(...DECISIONS), { minLength: 2, maxLength: 5 });
  const property = fc.property(series, fc.boolean(), async (decisions, restarts) => {
    const states = [];
    for (const [operation, input] of decisions) {
      const before = await dumpTables(desk);
      await desk.person(operation, input).then(
        () => states.push(before),
        (error) => expect(error.code).toBe('conflict'),
      );
    }
    if (restarts) await desk.restart();
    for (const expected of states.toReversed()) {
      await desk.person('undo');
      expect(await dumpTables(desk)).toEqual(expected);
    }
  });
  await fc.assert(property, { seed: Number(process.env['SEED'] ?? 1), numRuns: 15 });
});

test.each([
  ['accept', { id: 'H-1' }, (desk) => desk.lane('pending')('handoff_take'), 'pending has acted on H-1 since'],
  ['accept', { id: 'H-1' }, (desk) => desk.person('reserve', { id: 'H-1' }), 'an agent was started on H-1'],
  [
    'reject',
    { id: 'H-1', reason: 'No.' },
    (desk) => reviseHandoff(desk.lane('planner'), 'H-1'),
    'planner has acted',
  ],
  ['rebrief', { id: 'H-3', note: 'Again.' }, (desk) => readNews(desk, 'active'), 'active has read it'],
  ['update', { id: 'H-3', status: 'cancelled' }, (desk) => readNews(desk, 'active'), 'active has read it'],
  ['accept', { id: 'X-1' }, (desk) => desk.lane('second')('handoff_take'), 'second has acted on H-8 since'],
  [
    'accept',
    { id: 'X-1' },
    (desk) => desk.lane('planner')('handoff_send', createBrief('late', { after: ['H-8'] })),
    'H-10 refers to H-8',
  ],
  [
    'accept',
    { id: 'W-3' },
    (desk) => desk.lane('planner')('workflow', { action: 'run', id: 'W-3' }),
    'X-3 was started from it',
  ],
  [
    'signoff',
    { id: 'H-4' },
    (desk) => desk.person('signoff_merged', { handoffs: [{ id: 'H-4' }], into: 'main', commit: 'abc' }),
    'H-4 was merged',
  ],
])('%s %j cannot be undone once it has been acted on (%#)', async (operation, input, act, reason) => {
  const desk = await createBusyDesk();
  await desk.person(operation, input);
  const [{ decision }] = (await desk.person('undo_list', { id: input.id })).items;
  await act(desk);
  const expected = await dumpTables(desk);
  await expect(desk.person('undo', { decision })).rejects.toThrow(`cannot be undone: ${reason}`);
  expect((await desk.person('undo_list')).items.map((item) => item.decision)).not.toContain(decision);
  expect(await dumpTables(desk)).toEqual(expected);
});

test('a lane that has heard of a decision hears that it was undone, and cannot read the brief', async () => {
  const desk = await createInProcessDesk();
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await desk.person('accept', { id: 'H-1' });
  expect(await readNews(desk, 'coder')).toContain('H-1 from planner is accepted and ready');
  await desk.person('undo', { id: 'H-1' });
  expect(await readNews(desk, 'coder')).toContain('H-1: the person undid their decision');
  expect(await readNews(desk, 'planner')).not.toMatch(/accepted|undid/);
  await expect(desk.lane('coder')('handoff_take', { id: 'H-1' })).rejects.toThrow('is pending');
  expect((await desk.lane('coder')('search', { query: 'expire' })).items).toEqual([]);
  await expect(desk.person('undo')).rejects.toThrow('There is no decision to undo.');
  await expect(desk.lane('coder')('undo')).rejects.toThrow('Only the person');
});

test('an undone cancellation offers work that became ready meanwhile', async () => {
  const desk = await createInProcessDesk();
  await desk.person('handoff_send', createBrief('first'));
  await desk.person('handoff_send', createBrief('second', { after: ['H-1'] }));
  await desk.person('update', { id: 'H-2', status: 'cancelled' });
  await desk.finish('first');
  await desk.person('undo');
  expect(await readNews(desk, 'second')).toContain('H-2 from the person is accepted and ready');
});

test('renaming a lane ends the undo of earlier decisions, whose rows hold the old name', async () => {
  const desk = await createBusyDesk();
  await desk.person('rebrief', { id: 'H-3', to: 'other' });
  await desk.person('lane_rename', { name: 'active', to: 'renamed' });
  expect((await desk.person('undo_list')).items).toEqual([]);
});

test('the command line undoes a re-brief, which gives back its comments, after the host was killed', async () => {
  const desk = createTestDesk({ 'a.ts': createNumberedLines(3) });
  const { changes } = await completeHandoff(desk, () => desk.write({ 'a.ts': createNumberedLines(4) }));
  await desk.person.call('comment_add', {
    handoff: 'H-1',
    on: changes.id,
    file: 'a.ts',
    line: 4,
    text: 'Why?',
  });
  await desk.person.call('rebrief', { id: 'H-1' });
  await desk.stopHost();
  const terminal = runInTerminal('undo', { cwd: desk.root });
  await terminal.shows('H-1 re-briefed for coder (revision 2).');
  await terminal.answer('Undo it?', 'y');
  expect(await terminal.ended()).toMatchObject({ code: 0 });
  expect(await desk.person.get('handoffs', 'H-1')).toMatchObject({ stage: 'returned', revision: 1 });
  expect((await desk.person.call('comments', {})).items).toMatchObject([{ text: 'Why?' }]);
  expect((await desk.person.list('findings')).items).toEqual([]);
});

test('a chain is signed off only at the revisions that were shown', async () => {
  const desk = createTestDesk({ 'a.ts': 'a\n' });
  await completeHandoff(desk, () => desk.write({ 'a.ts': 'b\n' }));
  await desk.person.call('handoff_send', createBrief('reviewer', { changes_of: 'coder' }));
  await completeHandoff(desk, () => {}, { id: 'H-2', name: 'reviewer' });
  const terminal = runInTerminal('signoff H-1 --chain', { cwd: desk.root });
  await terminal.shows('H-2 done by reviewer');
  await desk.person.call('rebrief', { id: 'H-2', note: 'Again.' });
  await completeHandoff(desk, () => {}, { id: 'H-2', name: 'reviewer' });
  await terminal.answer('Sign off H-1?', 'y');
  expect((await terminal.ended()).shown).toContain('H-2 is now at revision 2, and you saw revision 1');
  const stale = await desk.cli(['signoff', 'H-2', '--chain', '--revision', '1'], { env: desk.personEnv() });
  expect(stale.stderr).toContain('H-2 is now at revision 2, and you saw revision 1');
  expect((await desk.person.list('handoffs')).items.map(({ stage }) => stage)).toEqual([
    'returned',
    'returned',
  ]);
});
