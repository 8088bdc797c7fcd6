import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { importFromFile } from '../../src/client/transfer.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { createInProcessDesk } from './workflows/support.ts';

/** T-1 and T-2 are open, and no lane is on either. */
async function createTwoTasks() {
  const desk = await createInProcessDesk();
  for (const text of ['Billing', 'Search']) await desk.person('record', { kind: 'task', text });
  return {
    ...desk,
    decide: (lane, task, text) => desk.lane(lane)('record', { kind: 'decision', key: 'db', task, text }),
    countQuestions: async () => (await desk.person('overview')).questions,
    listStatuses: async () =>
      Object.fromEntries((await desk.list('records')).map(({ id, status }) => [id, status])),
  };
}

test('a key has its own versions in each task, for every kind of record', async () => {
  const desk = await createTwoTasks();
  const api = desk.lane('api');
  await desk.decide('api', 'T-1', 'Postgres');
  expect(await desk.decide('api', 'T-2', 'SQLite')).toMatchObject({ version: 1 });
  await api('record', { kind: 'check', task: 'T-1', text: 'npm test: 2 failed' });
  await api('record', { kind: 'check', task: 'T-2', text: 'npm test: passed' });
  for (const task of ['T-1', 'T-2'])
    await api('record', { kind: 'note', key: 'plan', task, text: `Plan of ${task}`, expect: 0 });
  expect(Object.values(await desk.listStatuses())).toEqual([
    'current',
    'current',
    'failed',
    'passed',
    'current',
    'current',
  ]);
  expect(await desk.get('R-1')).toMatchObject({ newer: null });

  const { briefing } = await api('join', { task: 'T-1' });
  expect([briefing.includes('Postgres'), briefing.includes('SQLite')]).toEqual([true, false]);
  expect(await api('get', { id: 'api', key: 'plan' })).toMatchObject({ content: 'Plan of T-1' });
  await api('handoff_send', createBrief('coder', { context: 'plan' }));
  expect((await desk.get('H-1')).context).toMatchObject([{ id: 'R-5', newer: null }]);
});

test("a lane's decision in a task overrides its decision of no task, only there", async () => {
  const desk = await createTwoTasks();
  await desk.decide('api', undefined, 'Postgres');
  await desk.decide('api', 'T-1', 'SQLite');
  expect(await desk.countQuestions()).toBe(0);
  expect((await desk.lane('a')('join', { task: 'T-1' })).briefing).not.toContain('Postgres');
  expect((await desk.lane('b')('join', { task: 'T-2' })).briefing).toContain('Postgres');
});

test('conflicts in two tasks are two questions, and each is settled by itself', async () => {
  const desk = await createTwoTasks();
  for (const task of ['T-1', 'T-2'])
    for (const lane of ['api', 'ui']) await desk.decide(lane, task, `${lane} in ${task}`);
  expect(await desk.countQuestions()).toBe(2);
  expect((await desk.get('R-1')).rivals).toEqual(['R-2']);
  await desk.person('decision_settle', { id: 'R-1' });
  expect(await desk.countQuestions()).toBe(1);
  await desk.person('decision_settle', { id: 'R-4' });
  expect(await desk.list('decisions')).toMatchObject([
    { task: 'T-1', title: 'api in T-1', status: 'current' },
    { task: 'T-2', title: 'ui in T-2', status: 'current' },
  ]);
});

test("choosing a decision of no task in one task's conflict leaves the other task's decision", async () => {
  const desk = await createTwoTasks();
  await desk.decide('lead', undefined, 'Postgres');
  await desk.decide('api', 'T-1', 'SQLite');
  await desk.decide('ui', 'T-2', 'Redis');
  expect(await desk.countQuestions()).toBe(2);
  await desk.person('decision_settle', { id: 'R-1', task: 'T-1' });
  expect(await desk.listStatuses()).toEqual({ 'R-3': 'conflicting', 'R-4': 'conflicting' });
});

test("a closed task's conflict leaves Needs review, returns with the task, and can be settled meanwhile", async () => {
  const desk = await createTwoTasks();
  const closeTask = () => desk.person('task_override', { id: 'T-1', reason: 'Enough.' });
  await desk.decide('api', 'T-1', 'Postgres');
  await desk.decide('ui', 'T-1', 'SQLite');
  await desk.decide('lead', undefined, 'Redis');
  await closeTask();
  expect([await desk.countQuestions(), (await desk.get('R-3')).status]).toEqual([0, 'current']);
  await desk.person('update', { id: 'T-1', status: 'reopened' });
  expect(await desk.countQuestions()).toBe(1);
  await closeTask();
  await desk.person('decision_settle', { id: 'R-1' });
  expect(await desk.listStatuses()).toEqual({ 'R-3': 'current', 'R-4': 'current' });
});

test("any decisions leave each task with each lane's last one, in conflict exactly where they differ", async () => {
  const decision = fc.tuple(
    fc.constantFrom('api', 'ui'),
    fc.constantFrom('T-1', 'T-2'),
    fc.constantFrom('A', 'B'),
  );
  const property = fc.property(fc.array(decision, { maxLength: 8 }), async (decisions) => {
    const desk = await createTwoTasks();
    for (const [lane, task, text] of decisions) await desk.decide(lane, task, text);
    const latest = [...new Map(decisions.map((entry) => [`${entry[0]} ${entry[1]}`, entry])).values()];
    const expected = latest.map(([lane, task, text]) => {
      const hasRival = latest.some((other) => other[1] === task && other[2] !== text);
      return `${lane} ${task} ${text} ${hasRival ? 'conflicting' : 'current'}`;
    });
    const actual = (await desk.list('decisions')).map(
      (row) => `${row.lane} ${row.task} ${row.title} ${row.status}`,
    );
    expect(actual.toSorted()).toEqual(expected.toSorted());
  });
  await fc.assert(property, { numRuns: 20 });
});

test("a correction keeps a blocker's answer, and gives a check the outcome that it states", async () => {
  const desk = await createInProcessDesk();
  const correctRecord = (id, text, rest = {}) => desk.person('record_correct', { id, text, ...rest });
  await desk.lane('api')('record', { kind: 'blocker', text: 'Wich port?' });
  await desk.person('update', { id: 'R-1', status: 'resolved', note: '8080' });
  expect(await correctRecord('R-1', 'Which port?')).toMatchObject({ status: 'resolved', answer: '8080' });
  await desk.person('update', { id: 'R-2', status: 'retracted' });
  expect(await correctRecord('R-2', 'Which host?')).toMatchObject({ status: 'open', answer: null });
  await expect(correctRecord('R-3', 'Which?', { outcome: 'passed' })).rejects.toThrow('only to a check');

  await desk.lane('api')('record', { kind: 'check', text: 'npm test: 2 failed' });
  expect(await correctRecord('R-4', 'npm test: see the log')).toMatchObject({ status: 'failed' });
  expect(await correctRecord('R-5', 'npm test: 40 passed')).toMatchObject({ status: 'passed' });
  expect(await correctRecord('R-6', 'npm test: 1 error')).toMatchObject({ status: 'failed' });
  expect(await correctRecord('R-7', 'npm test: 1 error, a known one', { outcome: 'passed' })).toMatchObject({
    status: 'passed',
  });
  expect(await correctRecord('R-8', 'npm test: 1 known error')).toMatchObject({ status: 'passed' });
});

// Written by release 0.1.0. In T-1 and then T-2, api decided db, cache (retracted in T-1), ids (against ui in T-1) and
// port (settled in both), and ran npm test. T-3 was archived. W-1 gained a required input after S-1 was made.
const getFixturePath = (name) => fileURLToPath(new URL(`../fixtures/shared-keys/${name}`, import.meta.url));
const SOURCES = {
  desk: async (desk) => fs.cpSync(getFixturePath('desk'), desk.path('.handoff-desk'), { recursive: true }),
  'desk export': (desk) => importFromFile(desk.person, getFixturePath('desk.handoffs')),
  'task export': (desk) => importFromFile(desk.person, getFixturePath('task.handoffs')),
};

test.each(Object.keys(SOURCES))(
  "a format 1 %s gets back what another task's keys replaced",
  async (source) => {
    const desk = createTestDesk();
    await SOURCES[source](desk);
    const { items } = await desk.person.list('records', { task: 'T-1' });
    expect(items.map(({ id, title, status }) => `${id} ${title} ${status}`)).toEqual([
      'R-13 80 current',
      'R-9 npm test: 2 failed unclear',
      'R-7 Integers. conflicting',
      'R-6 UUIDs. conflicting',
      'R-2 Use Postgres. current',
    ]);
    expect((await desk.person.get('records', 'R-4')).status).toBe('retracted');
    expect(await desk.person.text('search', { query: 'Postgres' })).toMatch(/^R-2 /);
    if (source === 'task export') return;
    expect((await desk.person.list('decisions', { task: 'T-2' })).items.map(({ id }) => id)).toEqual([
      'R-16',
      'R-8',
      'R-5',
      'R-3',
    ]);
    expect(await desk.person.get('schedules', 'S-1')).toMatchObject({
      status: 'blocked',
      problem: 'Nightly needs the input goal.',
    });
  },
);
