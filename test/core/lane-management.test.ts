import { expect, test } from 'vitest';
import { findUnusedLaneName } from '../../src/agents/continuation.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { createFlow, createGateNode } from './workflows/support.ts';

const getStatus = async (desk, lane) => (await desk.person.list('lanes', { of: lane })).items[0]?.status;

test('a renamed lane keeps its work, notes and rules, and its agent goes on under the old name', async () => {
  const desk = createTestDesk();
  const coder = await desk.agent('coder');
  await desk.person.call('handoff_send', createBrief('coder'));
  await coder('handoff_take');
  await coder('record', { kind: 'note', key: 'plan', text: 'Step one.' });
  await desk.person.call('rule_add', { from: 'planner', to: 'coder' });
  const waiting = coder('wait');
  await expect.poll(() => getStatus(desk, 'coder')).toBe('waiting');

  expect((await desk.cli(['lane', 'rename', 'coder', 'API '], { env: desk.personEnv() })).stdout).toBe(
    'coder is now api.\n',
  );
  expect(await waiting).toContain('renamed coder to api');
  expect(await coder('get', { id: 'api', key: 'plan' })).toContain('Step one.');
  expect(await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' })).toContain('by api');
  expect(await desk.lane('planner')('handoff_send', createBrief('coder'))).toContain('to api: accepted');
  await desk.stopHost();
  expect(await desk.lane('coder')('handoff_take')).toContain('H-2 taken by api');
  expect((await desk.person.list('lanes')).items.map(({ id }) => id)).toEqual(['planner', 'api']);

  for (const to of ['api', 'coder', 'person'])
    await expect(desk.person.call('lane_rename', { name: 'planner', to })).rejects.toThrow(
      /already|reserved/,
    );
  await desk.person.call('lane_rename', { name: 'api', to: 'coder' });
  expect(await coder('join')).toContain('coder joined');
});

test('a renamed lane still hears of the run that it asked for, and can cancel it', async () => {
  const desk = createTestDesk();
  const planner = desk.lane('planner');
  await desk.person.call('workflow', { action: 'save', definition: createFlow([createGateNode('release')]) });
  await planner('workflow', { action: 'run', id: 'W-1' });
  await desk.person.call('lane_rename', { name: 'planner', to: 'lead' });
  await desk.person.call('accept', { id: 'X-1' });
  expect(await planner('wait', { seconds: 0 })).toContain('X-1 was approved');
  await planner('workflow', { action: 'cancel', id: 'X-1' });
  expect(await desk.person.get('runs', 'X-1')).toMatchObject({ status: 'cancelled', starter: 'lead' });
});

test("a lane's former name resolves to it in every argument, and creates no second lane", async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const [codex, planner] = [desk.lane('codex'), desk.lane('planner')];
  await codex('record', { kind: 'note', key: 'plan', text: 'Marzipan first.' });
  await desk.person.call('lane_rename', { name: 'codex', to: 'api' });
  desk.write({ 'a.js': 'changed\n' });

  expect(await planner('get', { id: 'codex', key: 'plan' })).toContain('Marzipan');
  expect(await planner('search', { query: 'marzipan', within: 'codex' })).toContain('R-1');
  expect(await planner('list', { kind: 'notes', of: 'codex' })).toContain('R-1');
  expect(await planner('list', { kind: 'events', of: 'codex' })).toContain('record.added');
  expect(
    await planner('handoff_send', createBrief('reviewer', { context: ['codex:plan'], changes_of: 'codex' })),
  ).toMatch(/changes by api[^]*Pinned 1 context item/);
  expect(await findUnusedLaneName(desk.person, 'codex')).toBe('codex-2');

  const worktree = desk.person.root;
  await desk.person.call('place_lane', { id: 'codex', worktree });
  await desk.person.call('accept', { id: 'H-1' });
  await desk.lane('reviewer')('handoff_take');
  const stalled = { conversation: 'stalled', agent: 'Claude Code', transcript: 'So far.', held: 'H-1' };
  await desk.person.call('continue_work', { ...createBrief('codex'), ...stalled, worktree });
  expect(await codex('handoff_take')).toContain('H-1 taken by api');
  expect((await desk.person.list('lanes')).items.map(({ id }) => id)).toEqual(['reviewer', 'planner', 'api']);
});

test('a paused lane is offered nothing until it is resumed', async () => {
  const desk = createTestDesk();
  const coder = desk.lane('coder');
  await coder('join');
  await desk.person.call('handoff_send', createBrief('coder'));
  await desk.person.call('lane_pause', { name: 'coder' });
  expect(await coder('wait', { seconds: 0 })).not.toContain('H-1');
  await expect(coder('handoff_take')).rejects.toThrow('paused');
  await expect(coder('lane_resume', { name: 'coder' })).rejects.toThrow('Only the person');
  await desk.person.call('lane_resume', { name: 'coder' });
  expect(await coder('wait', { seconds: 0 })).toContain('H-1 from the person is accepted and ready');
});

test('closing a lane needs its work settled, frees its claims, and lasts until it joins', async () => {
  const desk = createTestDesk();
  const coder = desk.lane('coder');
  await desk.person.call('handoff_send', createBrief('coder'));
  await coder('handoff_take');
  await coder('claim', { paths: ['src/**'] });
  await expect(desk.person.call('lane_close', { name: 'coder' })).rejects.toThrow('still has H-1');
  await desk.person.call('lane_close', { name: 'coder', cancel: true });
  expect(await coder('wait', { seconds: 0 })).toContain('STOP work on H-1');
  expect(await getStatus(desk, 'coder')).toBe('closed');
  expect((await desk.person.list('claims')).items).toEqual([]);
  await coder('join');
  expect(await getStatus(desk, 'coder')).toBe('working');
  await expect(desk.person.call('lane_pause', { name: 'codr' })).rejects.toThrow('coder');
});
