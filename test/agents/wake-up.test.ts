import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk, program } from '../support/desk.ts';
import { createLaneWorktree } from '../support/worktrees.ts';
import { createConversation, INTERACTIVE_ENV, EMPTY_HOOK_RESULT, fetchLaneStatus } from './hook-runner.ts';

/** Ends the turn. `woken` settles when the idle hook ends. */
async function enterIdle(desk, conversation, lane) {
  await conversation.hook('Stop');
  const woken = conversation.run('idle');
  await expect.poll(() => fetchLaneStatus(desk, lane), { timeout: 60_000 }).toBe('waiting');
  return { woken };
}

async function completeHandoff(desk, lane, id, status = 'done') {
  await desk.person.call('accept', { id });
  await desk.lane(lane)('handoff_take');
  await desk.lane(lane)('handoff_return', { id, status, summary: `${lane} has finished.` });
}

test('only a conversation that will be woken is told so', async () => {
  const desk = createTestDesk();
  const attended = createConversation(desk, INTERACTIVE_ENV);
  for (const [tool, input] of [
    ['handoff_send', createBrief('coder')],
    ['wait', { seconds: 0 }],
    ['handoff_take', {}],
  ])
    expect((await attended.call(tool, input)).match(/you will be woken/g)).toHaveLength(1);

  const headless = createConversation(desk, { CLAUDE_CODE_ENTRYPOINT: 'sdk-cli' });
  for (const round of [1, 2])
    expect(await headless.call('wait', { seconds: 0 }), `${round}`).not.toContain('woken');
  expect(await headless.run('idle')).toEqual(EMPTY_HOOK_RESULT);
});

test('a sender stays idle through acceptance, messages and a restart, until all its handoffs are returned', async () => {
  const desk = createTestDesk();
  const planner = createConversation(desk, INTERACTIVE_ENV);
  await planner.call('handoff_send', createBrief(['api', 'ui'], { lane: 'planner' }));
  const { woken } = await enterIdle(desk, planner, 'planner');
  await desk.lane('api')('record', { kind: 'message', to: 'planner', text: 'Wake up.' });
  await completeHandoff(desk, 'api', 'H-1');
  await desk.stopHost();
  await completeHandoff(desk, 'ui', 'H-2');
  expect(await woken).toMatchObject({ code: 2, stderr: expect.stringMatching(/api has fin[^]*ui has fin/) });
});

test.each([
  ['a rejection', (desk) => desk.person.call('reject', { id: 'H-1', reason: 'Too wide.' }), 'Too wide.'],
  [
    'work for it',
    (desk) => desk.person.call('handoff_send', createBrief(['planner'])),
    'handoff_take id=H-3',
  ],
  [
    'an answer',
    (desk) => desk.person.call('update', { id: 'R-1', status: 'resolved', note: 'Take v2.' }),
    'Take v2.',
  ],
  [
    'a return that holds up the rest',
    (desk) => completeHandoff(desk, 'api', 'H-1', 'blocked'),
    'H-2 cannot start',
  ],
  [
    'the cancelling of the last that it waits for',
    (desk) =>
      completeHandoff(desk, 'api', 'H-1').then(() =>
        desk.person.call('update', { id: 'H-2', status: 'cancelled' }),
      ),
    'api has finished',
  ],
])('%s wakes it', async (_, act, expected) => {
  const desk = createTestDesk();
  const planner = createConversation(desk, INTERACTIVE_ENV);
  await planner.call('handoff_send', createBrief('api', { lane: 'planner' }));
  await desk.lane('planner')('handoff_send', createBrief('ui', { after: 'H-1' }));
  await desk.lane('planner')('record', { kind: 'blocker', text: 'Which version?' });
  const { woken } = await enterIdle(desk, planner, 'planner');
  await act(desk);
  expect(await woken).toMatchObject({ code: 2, stderr: expect.stringContaining(expected) });
});

test.each(['UserPromptSubmit', 'SessionEnd'])('the waiting ends at %s', async (event) => {
  const desk = createTestDesk();
  const coder = createConversation(desk, INTERACTIVE_ENV);
  await coder.call('join', { lane: 'coder' });
  const { woken } = await enterIdle(desk, coder, 'coder');
  await coder.hook(event);
  expect(await woken).toEqual(EMPTY_HOOK_RESULT);
});

test('a reserved handoff wakes no older conversation, and is offered to it once released', async () => {
  const desk = createTestDesk();
  const older = createConversation(desk, INTERACTIVE_ENV);
  await older.call('join', { lane: 'coder' });
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  for (const id of ['H-1', 'H-2']) {
    await desk.person.call('reserve', { id, newConnection: true });
    await desk.person.call('accept', { id });
  }
  expect(await older.call('handoff_take')).toContain('Nothing to take');
  await expect(older.call('handoff_take', { id: 'H-1' })).rejects.toThrow('reserved for a fresh agent');
  expect(await createConversation(desk).call('handoff_take', { id: 'H-1', lane: 'coder' })).toContain(
    'H-1 taken',
  );

  const { woken } = await enterIdle(desk, older, 'coder');
  await desk.person.call('unreserve', { id: 'H-2' });
  expect((await woken).stderr).toContain('handoff_take id=H-2');
});

test('a conversation is not woken for work in a worktree that its lane has moved to', async () => {
  const desk = createTestDesk();
  const coder = createConversation(desk, INTERACTIVE_ENV);
  await coder.call('join', { lane: 'coder' });
  const { woken } = await enterIdle(desk, coder, 'coder');
  await desk.person.call('place_lane', {
    id: 'coder',
    worktree: (await createLaneWorktree(desk, 'coder')).root,
  });
  await desk.person.call('handoff_send', createBrief(['coder']));
  expect(await woken).toEqual(EMPTY_HOOK_RESULT);
});

test('lanes start by themselves up to the limit, each handoff once, and only the person reserves', async () => {
  const desk = createTestDesk();
  for (const objective of ['One.', 'Two.', 'Three.'])
    await desk.person.call('handoff_send', createBrief(['coder'], { objective }));
  const next = async () => (await desk.person.call('reserve_next', { name: 'coder', limit: 2 })).id;
  expect(new Set(await Promise.all([next(), next(), next()]))).toEqual(new Set(['H-1', 'H-2', null]));
  await desk.lane('coder')('handoff_take', { id: 'H-1' });
  expect(await next()).toBeNull();
  await desk.lane('coder')('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  expect(await next()).toBe('H-3');
  await expect(desk.lane('coder')('reserve', { id: 'H-2' })).rejects.toThrow('Only the person');
});

test.skipIf(process.platform === 'win32')(
  'an agent that dies as its hook starts shows as ended',
  async () => {
    const desk = createTestDesk();
    const coder = createConversation(desk, INTERACTIVE_ENV);
    await coder.call('join', { lane: 'coder' });
    // The hook reads a pipe of its own, which Node does not close when the agent ends.
    const script = '"$@" <&3; :';
    const agent = spawn('sh', ['-c', script, 'sh', process.execPath, program, 'hook', 'claude', 'idle'], {
      env: { ...process.env, ...INTERACTIVE_ENV },
      stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    });
    const input = agent.stdio[3];
    // More than a pipe holds, so the hook has begun to read.
    await new Promise((resolve) => input.write(' '.repeat(2 ** 22), resolve));
    agent.kill('SIGKILL');
    await once(agent, 'exit');
    input.end(JSON.stringify({ session_id: coder.id, cwd: desk.root }));
    await expect.poll(() => fetchLaneStatus(desk, 'coder'), { timeout: 60_000 }).toBe('ended');
  },
);
