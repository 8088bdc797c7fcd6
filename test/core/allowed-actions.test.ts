import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { createFlow, createGateNode, createTaskNode } from './workflows/support.ts';

/** The steps that follow an agent's send, and the actions that the handoff then allows. */
const HANDOFF_CASES = [
  ['', 'accept reject accept_and_start add_rule rebrief cancel'],
  ['accept', 'add_rule rebrief start reassign cancel'],
  ['accept take', 'add_rule rebrief reassign cancel review'],
  ['accept take revise', 'accept reject add_rule rebrief cancel'],
  ['accept take return', 'add_rule rebrief signoff merge open_changes review'],
  ['accept take return revise', 'accept reject accept_and_start add_rule rebrief'],
  ['accept take return signoff', 'add_rule rebrief merge open_changes review'],
  ['reject', 'add_rule rebrief'],
  ['cancel', 'add_rule'],
];

test('a handoff allows exactly the decisions that the desk then carries out', async () => {
  const desk = createTestDesk();
  const { person } = desk;
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  const decisions = {
    accept: (id) => person.call('accept', { id }),
    reject: (id) => person.call('reject', { id, reason: 'No.' }),
    rebrief: (id) => person.call('rebrief', { id, note: 'Again.' }),
    signoff: (id) => person.call('signoff', { id }),
    cancel: (id) => person.call('update', { id, status: 'cancelled' }),
  };
  const steps = {
    ...decisions,
    take: (id) => coder('handoff_take', { id }),
    return: (id) => coder('handoff_return', { id, status: 'declined', summary: 'No.' }),
    revise: (id) => planner('update', { id, status: 'revised', note: 'More.' }),
  };
  for (const [history, expected] of HANDOFF_CASES) {
    for (const [action, decide] of Object.entries(decisions)) {
      const [{ id }] = (await planner.client.call('handoff_send', createBrief('coder'))).items;
      for (const step of history.split(' ').filter(Boolean)) await steps[step](id);
      const { allowedActions } = await person.get('handoffs', id);
      expect(allowedActions.join(' '), history).toBe(expected);
      const [{ status }] = await Promise.allSettled([decide(id)]);
      expect(status === 'fulfilled', `${action} after "${history}"`).toBe(allowedActions.includes(action));
    }
  }
});

test('the actions of every other kind follow its status', async () => {
  const desk = createTestDesk();
  const { person } = desk;
  const coder = desk.lane('coder');
  const expectActions = async (kind, expected) =>
    expect((await person.list(kind)).items[0].allowedActions.join(' '), kind).toBe(expected);

  await coder('join');
  await expectActions('lanes', 'rename pause close start reassign cancel');
  await person.call('lane_pause', { name: 'coder' });
  await expectActions('lanes', 'rename resume close start reassign cancel');
  await person.call('lane_close', { name: 'coder' });
  await expectActions('lanes', 'rename resume');
  await person.call('lane_rename', { name: 'coder', to: 'builder' });
  await person.call('lane_resume', { name: 'builder' });

  await coder('review', { findings: [{ severity: 'low', title: 'Typo' }] });
  await expectActions('findings', 'fix resolve dismiss');
  await person.call('update', { id: 'F-1', status: 'fixed' });
  await expectActions('findings', 'reopen resolve dismiss');
  await person.call('update', { id: 'F-1', status: 'verified' });
  await expectActions('findings', 'reopen');

  await coder('record', { kind: 'blocker', text: 'Which database?' });
  await expectActions('records', 'answer correct retract');
  await coder('record', { kind: 'action', text: 'Write the changelog.' });
  await expectActions('records', 'resolve correct retract');
  await person.call('update', { id: 'R-2', status: 'retracted' });
  expect((await person.get('records', 'R-2')).allowedActions).toEqual([]);

  await person.call('record', { kind: 'task', text: 'Ship it.' });
  await expectActions('tasks', 'add_record close');
  await person.call('task_override', { id: 'T-1', reason: 'Dropped.' });
  await expectActions('tasks', 'reopen archive');

  await coder('schedule', { action: 'save', cron: '@yearly', event: 'tick' });
  await expectActions('schedules', 'accept reject edit delete');
  await person.call('accept', { id: 'S-1' });
  await expectActions('schedules', 'run pause edit delete');
  await coder('schedule', { action: 'save', id: 'S-1', cron: '@monthly' });
  await expectActions('schedules', 'accept reject pause edit delete');
  await person.call('reject', { id: 'S-1', reason: 'No.' });
  await person.call('schedule', { action: 'pause', id: 'S-1' });
  await expectActions('schedules', 'run resume edit delete');

  const definition = createFlow([createTaskNode('build'), createGateNode('ship')], 'build>ship');
  await coder('workflow', { action: 'save', definition });
  await expectActions('workflows', 'accept reject edit delete');
  expect((await person.call('approvals', {})).items).toMatchObject([
    { allowedActions: ['accept', 'reject'] },
  ]);
  await person.call('accept', { id: 'W-1' });
  await expectActions('workflows', 'run schedule edit delete');

  const listStepActions = async () =>
    (await person.get('runs', 'X-1')).steps.map(({ allowedActions }) => allowedActions.join(' '));
  async function returnStep(status) {
    const { id } = await desk.lane('build').client.call('handoff_take', {});
    await desk.lane('build')('handoff_return', { id, status, summary: 'Finished.' });
  }
  await person.call('workflow', { action: 'run', id: 'W-1' });
  await expectActions('runs', 'cancel');
  expect(await listStepActions()).toEqual(['start', '']);
  await returnStep('blocked');
  await expectActions('runs', 'retry');
  expect(await listStepActions()).toEqual(['retry', '']);
  await person.call('workflow', { action: 'retry', id: 'X-1' });
  await returnStep('done');
  expect(await listStepActions()).toEqual(['', 'send_back']);
});
