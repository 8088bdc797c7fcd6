import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { addWorktree } from '../support/work.ts';

test("an agent that has forgotten its lane is told of its worktree's active handoff, and gets it back", async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const { root: cwd } = addWorktree(desk, 'expiry');
  await desk.person.call('handoff_send', createBrief('api'));
  await (
    await desk.agent('api', { cwd })
  )('handoff_take');

  expect(await (await desk.agent())('join')).not.toContain('H-1');
  const restarted = await desk.agent(undefined, { cwd });
  for (const [tool, input] of [['join'], ['handoff_take'], ['wait', { seconds: 0 }]])
    expect(await restarted(tool, input)).toMatch(/join lane=api[^]*H-1 in lane api/);
  expect(await restarted('join', { lane: 'api' })).toContain('Your current brief, H-1');
  expect(await restarted('record', { kind: 'note', text: 'Back.' })).toContain('recorded by api');
  expect((await desk.person.list('lanes')).items.map(({ id }) => id)).toEqual(['test-agent', 'api']);
});

test("a subagent that rejoins its lane leaves its parent's lane alone", async () => {
  const desk = createTestDesk();
  const parent = await desk.agent();
  await parent('join');
  await desk.person.call('handoff_send', createBrief('worker'));
  await parent('handoff_take', { lane: 'worker' });
  await parent('join', { lane: 'worker' });
  await expect(parent('record', { kind: 'note', text: 'Whose?' })).rejects.toThrow('several lanes');
});

test('a lane that the person moves to another worktree is told', async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const { root } = addWorktree(desk, 'expiry');
  await desk.lane('api')('join');
  await desk.person.call('place_lane', { id: 'api', worktree: root });
  expect(await desk.lane('api')('wait', { seconds: 0 })).toContain(`api now works in ${root}`);
});
