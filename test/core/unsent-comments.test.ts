import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { createNumberedLines, completeHandoff } from '../support/work.ts';
import { createFlow, createGateNode, createTaskNode } from './workflows/support.ts';

const listComments = async (desk) => (await desk.person.call('comments', {})).items;

async function commentOnReturn(desk, options = {}) {
  const { id, changes } = await completeHandoff(
    desk,
    () => desk.write({ 'a.js': createNumberedLines(3) }),
    options,
  );
  await desk.person.call('comment_add', { handoff: id, on: changes.id, file: 'a.js', line: 2, text: 'Why?' });
}

test("no acceptance passes over unsent comments: neither the person's nor a rule's", async () => {
  const desk = createTestDesk({ 'plan.md': createNumberedLines(3) });
  const planner = desk.lane('planner');
  await planner('handoff_send', createBrief('coder', { artifacts: 'plan.md' }));
  await desk.person.call('comment_add', { handoff: 'H-1', on: 'A-1', line: 2, text: 'Not this.' });
  await expect(desk.person.call('accept', { id: 'H-1' })).rejects.toMatchObject({
    code: 'unsent_comments',
    id: 'H-1',
  });
  await desk.person.call('rule_add', { from: 'planner', to: 'coder' });
  expect(await planner('update', { id: 'H-1', status: 'revised', note: 'Again.' })).toContain('pending');
  await desk.person.call('rebrief', { id: 'H-1' });
  expect(await desk.lane('coder')('handoff_take')).toContain('Not this.');
});

test('a sign-off waits until the comments are discarded, and a merge sends them as findings', async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const asPerson = { env: desk.personEnv() };
  await commentOnReturn(desk);
  await expect(desk.person.call('signoff_chain', { id: 'H-1' })).rejects.toThrow('1 unsent comment');
  expect((await desk.cli(['signoff', 'H-1'], asPerson)).stderr).toContain(
    'handoff-desk discard-comments H-1',
  );
  expect(await listComments(desk)).toHaveLength(1);
  await desk.cli(['discard-comments', 'H-1'], asPerson);
  expect((await desk.cli(['signoff', 'H-1'], asPerson)).code).toBe(0);

  desk.write({ 'a.js': 'a\n' });
  await commentOnReturn(desk);
  await desk.person.call('signoff_merged', { handoffs: [{ id: 'H-2' }], into: 'main', commit: 'abc' });
  expect((await desk.person.list('findings')).items).toMatchObject([{ title: 'Why?', assignee: 'coder' }]);
  expect(await desk.lane('coder')('wait', { seconds: 0 })).toContain('F-1');
});

test('a run goes on past a return with unsent comments, and leaves it in Returned', async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const definition = createFlow(
    [createTaskNode('coder'), createGateNode('ask'), createTaskNode('tester')],
    'coder>ask ask>tester',
  );
  await desk.person.call('workflow', { action: 'save', definition });
  await desk.person.call('workflow', { action: 'run', id: 'W-1' });
  await commentOnReturn(desk, { id: 'H-1' });
  await desk.person.call('accept', { id: 'X-1' });
  expect((await desk.person.list('handoffs')).items.map(({ stage }) => stage)).toEqual([
    'queued',
    'returned',
  ]);
  expect(await listComments(desk)).toHaveLength(1);
});
