import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createBrief, openTestDesk, createTestDesk, createScratchDirectory } from '../support/desk.ts';

const sendHandoff = async (lane, to, rest = {}) =>
  (await lane.client.call('handoff_send', createBrief(to, rest))).items[0];

async function finishHandoff(lane, id) {
  await lane('handoff_take', { id });
  await lane('handoff_return', { id, status: 'done', summary: 'Done.' });
}

test('a rule accepts its pair only, is in the log, and can be removed', async () => {
  const desk = createTestDesk();
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  expect(await sendHandoff(planner, 'coder')).toMatchObject({ status: 'pending' });
  await expect(planner('rule_add', { from: 'planner', to: 'coder' })).rejects.toThrow('Only the person');
  expect((await desk.cli(['rules', 'add', '--from', 'planner', '--to', 'coder'])).code).toBe(1);
  const asPerson = { env: desk.personEnv() };
  await desk.cli(['rules', 'add', '--from', 'Planner ', '--to', 'coder'], asPerson);
  expect((await desk.cli(['rules'])).stdout).toBe('P-1 accepts planner → coder, up to 10 in a row\n');

  expect(await planner('handoff_send', createBrief(['coder', 'tester']))).toContain(
    'H-2 accepted by a rule, the rest pending',
  );
  expect(await sendHandoff(coder, 'planner')).toMatchObject({ status: 'pending' });
  expect((await desk.cli(['log', 'H-2'])).stdout).toContain(
    'accepted H-2 by desk via rule: rule P-1: planner → coder',
  );
  expect(await coder('handoff_take')).toContain('H-2 taken');

  expect(
    (await desk.cli(['rules', 'add', '--from', 'a', '--to', 'b', '--depth', 'x'], asPerson)).stderr,
  ).toContain('depth');
  await desk.cli(['rules', 'remove', 'p-1'], asPerson);
  expect(await sendHandoff(planner, 'coder')).toMatchObject({ status: 'pending' });
  await expect(desk.person.call('rule_add', { from: 'planner' })).rejects.toThrow('both from and to');
});

const LOOPS = {
  async 'each hands on to the other'(desk, round, last) {
    const [lane, other] = round % 2 ? ['b', 'a'] : ['a', 'b'];
    if (last) await desk.lane(lane)('handoff_take', { id: last.id });
    return sendHandoff(desk.lane(lane), other);
  },
  async 'one sends again after each return'(desk, _, last) {
    if (last) await finishHandoff(desk.lane('b'), last.id);
    return sendHandoff(desk.lane('a'), 'b');
  },
  async 'one revises after each return'(desk, _, last) {
    if (!last) return sendHandoff(desk.lane('a'), 'b');
    await finishHandoff(desk.lane('b'), last.id);
    return desk.lane('a').client.call('update', { id: last.id, status: 'revised', note: 'Again.' });
  },
};

test.each(Object.keys(LOOPS))('the cap stops two agents where %s, until the person accepts', async (loop) => {
  const desk = createTestDesk();
  await desk.person.call('rule_add', { from: 'a', to: 'b', depth: 3 });
  await desk.person.call('rule_add', { from: 'b', to: 'a', depth: 3 });
  const stages: string[] = [];
  for (let round = 0, last; round < 6; round++) {
    last = await LOOPS[loop](desk, round, last);
    const { stage, timeline } = await desk.person.get('handoffs', last.id);
    stages.push(stage);
    if (stage !== 'review') continue;
    expect(timeline.at(-1)?.detail).toMatch(/cap of 3/);
    await desk.person.call('accept', { id: last.id });
  }
  expect(stages).toEqual(['queued', 'queued', 'queued', 'review', 'queued', 'queued']);
});

test("a task's rule ends with the task, and never overrules a rejection", async () => {
  const desk = createTestDesk();
  const planner = desk.lane('planner');
  await planner('record', { kind: 'task', text: 'Expiry' });
  await sendHandoff(planner, 'coder');
  await desk.person.call('reject', { id: 'H-1', reason: 'No.' });
  await desk.person.call('rule_add', { task: 'T-1' });
  expect(await planner('update', { id: 'H-1', status: 'revised', note: 'Please.' })).toContain('pending');
  expect(await sendHandoff(planner, 'anyone')).toMatchObject({ status: 'accepted' });
  expect(await sendHandoff(desk.lane('stranger'), 'coder')).toMatchObject({ status: 'pending' });
  for (const id of ['H-1', 'H-2']) await planner('update', { id, status: 'cancelled' });
  await planner('update', { id: 'T-1', status: 'closed' });
  expect((await desk.person.list('rules')).items).toEqual([]);
});

test('a copied desk runs no rule until it is trusted', async () => {
  const desk = createTestDesk();
  await desk.person.call('rule_add', { from: 'planner', to: 'coder' });
  await desk.stopHost();
  const root = join(fs.realpathSync(createScratchDirectory()), 'copy');
  fs.cpSync(desk.root, root, { recursive: true });
  const copy = openTestDesk(root);
  expect(await sendHandoff(copy.lane('planner'), 'coder')).toMatchObject({ status: 'pending' });
  await copy.person.call('trust', {});
  expect(await sendHandoff(copy.lane('planner'), 'coder')).toMatchObject({ status: 'accepted' });
});

test('a rule stops after its cap although no brief follows from another, until the person accepts one', async () => {
  const desk = createTestDesk();
  const planner = desk.lane('planner');
  await planner('record', { kind: 'task', text: 'Expiry' });
  await desk.person.call('rule_add', { from: 'planner', to: 'coder' });
  await desk.person.call('rule_add', { task: 'T-1' });
  const statuses = [];
  for (let count = 0; count < 13; count++) statuses.push((await sendHandoff(planner, 'coder')).status);
  expect(statuses).toEqual([...Array(10).fill('accepted'), ...Array(3).fill('pending')]);

  await finishHandoff(desk.lane('coder'), 'H-1');
  await desk.person.call('signoff', { id: 'H-1' });
  await desk.person.call('reject', { id: 'H-11', reason: 'No.' });
  await desk.person.call('handoff_send', createBrief('coder', { task: 'T-1' }));
  await desk.stopHost();
  expect(await planner('handoff_send', createBrief('coder'))).toContain('has reached its cap of 10 in a row');
  await desk.person.call('accept', { id: 'H-12' });
  expect(
    await planner('handoff_send', createBrief(Array.from({ length: 12 }, (_, index) => `worker${index}`))),
  ).toContain('pending');
  expect((await desk.person.list('handoffs', { status: 'pending' })).items.map(({ to }) => to)).toEqual([
    'worker11',
    'worker10',
    'coder',
    'coder',
  ]);
});

test('a lane gets the new brief when a rule accepts its revision of its own active handoff', async () => {
  const desk = createTestDesk();
  const coder = desk.lane('coder');
  await desk.person.call('rule_add', { from: 'coder', to: 'coder' });
  await sendHandoff(coder, 'coder');
  await coder('handoff_take');
  await coder('update', { id: 'H-1', status: 'revised', note: 'More.', objective: 'Marzipan' });
  expect(await coder('wait', { seconds: 0 })).toMatch(/work to revision 2[^]*Objective: Marzipan/);
});
