import { expect, test, vi } from 'vitest';
import { TEMPLATES } from '../../../src/core/workflows/templates.ts';
import {
  createConditionNode,
  createInProcessDesk,
  createFlow,
  createGateNode,
  setClock,
  createTaskNode,
} from './support.ts';

const listContextIds = async (desk, id) => (await desk.get(id)).context.map((entry) => entry.id);
const createReviewStep =
  (verdict, severities = []) =>
  (lane) =>
    lane('review', {
      verdict,
      findings: severities.map((severity, n) => ({ severity, title: `Fault ${n}` })),
    });

test('plan, approve, build in parallel, review, fix: the person is needed only at the gates', async () => {
  const desk = await createInProcessDesk();
  await desk.start(TEMPLATES.feature, { goal: 'Expire links.', coder: 'Codex ' });
  await desk.finish('planner');
  expect((await desk.person('approvals')).items).toMatchObject([
    { kind: 'gate', id: 'X-1', title: 'Build to this plan?' },
  ]);
  await desk.person('accept', { id: 'X-1', note: 'Keep the old URLs.' });
  const { brief } = await desk.get('H-2');
  expect(brief.objective).toBe('Write the code for the approved plan: Expire links.');
  expect(brief.note).toContain('The person approved "approve": Keep the old URLs.');
  await desk.finish('tester');
  expect((await desk.steps()).review).toBe('waiting');
  await desk.finish('codex');
  expect(await listContextIds(desk, 'H-4')).toEqual(['H-2', 'H-3', 'H-1']);
  await desk.finish('reviewer', 'done', createReviewStep('request_changes', ['high']));
  expect(await desk.get('F-1')).toMatchObject({ assignee: 'codex', handoff: 'H-2' });
  expect(await listContextIds(desk, 'H-5')).toContain('F-1');
  await desk.finish('codex');
  expect(await desk.list('handoffs', { status: 'returned' })).toMatchObject([{ id: 'H-5' }]);
  await desk.person('accept', { id: 'X-1' });
  expect(await desk.get('X-1')).toMatchObject({ status: 'done', settledCount: 9 });
  expect(await desk.person('overview')).toMatchObject({ needsPerson: 0 });
});

test('a condition reads verdicts, findings and inputs, and can name an edge', async () => {
  const pick =
    'steps["re-view"].findings.high > 0 ? "redo" : findings.open == 2 ? inputs.minor : steps["re-view"].verdict';
  const nodes = [
    createTaskNode('re-view'),
    createConditionNode('c', pick),
    createTaskNode('redo'),
    createTaskNode('polish'),
    createTaskNode('ship'),
  ];
  const definition = createFlow(nodes, 're-view>c c>redo:redo c>polish:polish c>ship:else', {
    inputs: { minor: { default: 'polish' } },
  });
  for (const [severities, taken] of [
    [['high'], 'redo'],
    [['low', 'medium'], 'polish'],
    [[], 'ship'],
  ]) {
    const desk = await createInProcessDesk();
    await desk.start(definition);
    await desk.finish('re-view', 'done', createReviewStep('approve', severities));
    expect((await desk.get('X-1')).running).toEqual([taken]);
  }
});

test('a finding that the person dismisses at a gate is not handed on', async () => {
  const desk = await createInProcessDesk();
  await desk.start(TEMPLATES.review);
  await desk.finish('claude', 'done', createReviewStep('request_changes', ['high', 'low']));
  await desk.finish('codex', 'done', createReviewStep('approve'));
  await desk.person('update', { id: 'F-2', status: 'wont_fix', note: 'Fine.' });
  await desk.person('accept', { id: 'X-1' });
  expect(await listContextIds(desk, 'H-3')).toEqual(['H-1', 'H-2', 'F-1']);
});

test('an expression that fails at run time fails its node, not the return that reached it', async () => {
  const desk = await createInProcessDesk();
  await desk.start(
    createFlow([createTaskNode('a'), createConditionNode('c', '1 / findings.open > 0')], 'a>c'),
  );
  await desk.finish('a');
  expect((await desk.get('X-1')).replyText).toMatch(/Failed at c \(error\).*division by zero/s);
});

test("an agent's run waits for approval, with its inputs unseen by others, and so does its retry", async () => {
  const desk = await createInProcessDesk();
  const [planner, other] = [desk.lane('planner'), desk.lane('other')];
  await desk.save(
    createFlow([createTaskNode('a', { objective: 'Do {{ inputs.goal }} in {{name}}' })], '', {
      inputs: { goal: {} },
    }),
  );
  const requestRun = (inputs) => planner('workflow', { action: 'run', id: 'W-1', inputs });
  await expect(requestRun({})).rejects.toThrow('needs the input goal');
  await expect(requestRun({ gaol: 'x' })).rejects.toThrow('no input "gaol". Did you mean goal?');
  expect((await requestRun('{"goal": "secret $& {{inputs.goal}}"}')).replyText).toMatch(
    /^X-1 .*pending the person's approval/,
  );
  expect(await desk.list('handoffs')).toEqual([]);
  for (const query of [
    ['get', { id: 'X-1' }],
    ['list', { kind: 'runs' }],
    ['list', { kind: 'events' }],
  ])
    expect(JSON.stringify(await other(...query))).not.toContain('secret');
  await desk.person('accept', { id: 'X-1' });
  expect((await desk.get('H-1')).brief.objective).toBe('Do secret $& {{inputs.goal}} in {{name}}');
  await expect(other('workflow', { action: 'cancel', id: 'X-1' })).rejects.toThrow(
    'Only the person or the lane',
  );
  await desk.finish('a', 'blocked');
  expect((await planner('wait', { seconds: 0 })).replyText).toContain('Failed at a (blocked)');
  await planner('workflow', { action: 'retry', id: 'X-1' });
  expect(await desk.list('handoffs')).toHaveLength(1);
  await desk.person('accept', { id: 'X-1' });
  expect((await desk.get('H-2')).brief.note).toContain('The last attempt, H-1, ended as blocked');
});

test('a run keeps its definition when the workflow is edited or deleted', async () => {
  const desk = await createInProcessDesk();
  await desk.start(createFlow([createTaskNode('a'), createTaskNode('b')], 'a>b'));
  await desk.person('workflow', {
    action: 'save',
    id: 'W-1',
    definition: createFlow([createTaskNode('a'), createTaskNode('c')], 'a>c'),
  });
  await desk.person('workflow', { action: 'delete', id: 'W-1' });
  await desk.finish('a');
  expect(await desk.steps()).toEqual({ a: 'done', b: 'running' });
});

test('cancelling a run stops its lanes and closes its gates', async () => {
  const desk = await createInProcessDesk();
  await desk.start(
    createFlow(
      [
        { id: 'p', type: 'parallel' },
        createTaskNode('a', { timeout: '1h' }),
        createGateNode('g'),
        createTaskNode('b'),
      ],
      'p>a p>g a>b:failure',
    ),
  );
  await desk.lane('a')('handoff_take');
  await desk.person('update', { id: 'X-1', status: 'cancelled' });
  expect(await desk.steps()).toEqual({ p: 'done', a: 'cancelled', g: 'cancelled', b: 'waiting' });
  expect((await desk.lane('a')('wait', { seconds: 0 })).replyText).toContain('STOP work on H-1');
  expect(await desk.person('overview')).toMatchObject({ needsPerson: 0 });
  expect(await desk.tick()).toBe(Infinity);
});

test('a decision passes only the gate that the person saw, and must name one of several', async () => {
  const desk = await createInProcessDesk();
  const { revision } = await desk.start(
    createFlow(
      [createGateNode('first'), createGateNode('left'), createGateNode('right')],
      'first>left first>right',
    ),
  );
  await desk.person('accept', { id: 'X-1', revision });
  await expect(desk.person('accept', { id: 'X-1', revision })).rejects.toThrow('Read it again');
  await expect(desk.person('accept', { id: 'X-1' })).rejects.toThrow('waits at left, right');
  await desk.person('reject', { id: 'X-1', node: 'left', reason: 'No.' });
  await desk.person('accept', { id: 'X-1' });
  expect(await desk.get('X-1')).toMatchObject({ status: 'failed', reason: 'Failed at left (rejected).' });
});

test('re-briefing a step makes the run wait for it again, unless a later task has used it', async () => {
  const desk = await createInProcessDesk();
  await desk.start(
    createFlow([createTaskNode('plan'), createGateNode('ok'), createTaskNode('build')], 'plan>ok ok>build'),
  );
  await desk.finish('plan', 'blocked');
  await desk.person('rebrief', { id: 'H-1', note: 'Use Redis.' });
  await desk.finish('plan');
  await desk.person('rebrief', { id: 'H-1', note: 'Shorter.' });
  expect(await desk.steps()).toEqual({ plan: 'running', ok: 'waiting', build: 'waiting' });
  await desk.finish('plan');
  await desk.person('accept', { id: 'X-1' });
  await desk.person('rebrief', { id: 'H-1', note: 'Once more.' });
  await desk.finish('plan', 'blocked');
  expect(await desk.steps()).toEqual({ plan: 'done', ok: 'done', build: 'running' });
});

test('a retry of a node whose failure edge was taken withdraws that branch', async () => {
  const desk = await createInProcessDesk();
  await desk.start(
    createFlow([createTaskNode('a'), createTaskNode('b'), createTaskNode('mend')], 'a>b a>mend:failure'),
  );
  await desk.finish('a', 'partial');
  await expect(desk.person('workflow', { action: 'retry', id: 'X-1' })).rejects.toThrow(
    'Name one of these as node: a',
  );
  await desk.person('workflow', { action: 'retry', id: 'X-1', node: 'a' });
  expect((await desk.get('H-2')).status).toBe('cancelled');
  await desk.finish('a');
  expect(await desk.steps()).toEqual({ a: 'done', b: 'running', mend: 'skipped' });
});

test('a timeout comes at its time, also after the clock was set back', async () => {
  setClock('2028-01-01T00:00Z');
  const desk = await createInProcessDesk();
  await desk.start(createFlow([createTaskNode('a', { timeout: '1h30m' })]));
  vi.setSystemTime('2027-01-01T00:00Z');
  const due = await desk.tick();
  expect(new Date(due).toISOString()).toBe('2027-01-01T01:30:00.000Z');
  vi.setSystemTime(due - 1);
  await desk.tick();
  expect(await desk.steps()).toEqual({ a: 'running' });
  vi.setSystemTime(due);
  await desk.tick();
  expect(await desk.get('H-1')).toMatchObject({
    status: 'cancelled',
    reason: 'Step "a" of X-1 ran out of time.',
  });
});

test('a brief over the budget points at its whole text', async () => {
  const desk = await createInProcessDesk();
  const goal = Array.from({ length: 2000 }, (_, n) => `word${n}`).join(' ');
  await desk.start(
    createFlow([createTaskNode('a', { objective: '{{inputs.goal}}' })], '', { inputs: { goal: {} } }),
    {
      goal,
    },
  );
  expect((await desk.lane('a')('handoff_take')).replyText).toContain('[in full: get id=X-1 key=a,');
  expect((await desk.lane('a')('get', { id: 'X-1', key: 'a' })).replyText).toContain(goal);
});

test('an untrusted desk starts, sends and times out nothing, and goes on once it is trusted', async () => {
  setClock('2027-01-04T09:00Z');
  const desk = await createInProcessDesk();
  const definition = createFlow(
    [createTaskNode('a', { timeout: '1m' }), createTaskNode('b')],
    'a>b:failure',
    {
      triggers: [{ event: 'ci' }],
    },
  );
  await desk.start(definition);
  await desk.person('schedule', { action: 'save', cron: '* * * * *', event: 'tick' });
  desk.trusted.clear();
  vi.setSystemTime('2027-01-04T10:00Z');
  expect(await desk.tick()).toBe(Infinity);
  await expect(desk.person('workflow', { action: 'run', id: 'W-1' })).rejects.toThrow('trusts it');
  await expect(desk.person('schedule', { action: 'run', id: 'S-1' })).rejects.toThrow('trusts it');
  await desk.person('record', { kind: 'event', key: 'ci', text: 'Red.' });
  await desk.person('update', { id: 'H-1', status: 'cancelled' });
  expect([await desk.list('runs'), await desk.list('handoffs')].map(({ length }) => length)).toEqual([1, 1]);
  await desk.person('trust');
  expect(await desk.steps()).toEqual({ a: 'failed', b: 'running' });
});

test('a task does not close over a run of its own that waits at a gate', async () => {
  const desk = await createInProcessDesk();
  await desk.person('record', { kind: 'task', text: 'Ship.' });
  await desk.save(createFlow([createGateNode('ok')]));
  await desk.person('workflow', { action: 'run', id: 'W-1', task: 'T-1' });
  await expect(desk.lane('coder')('update', { id: 'T-1', status: 'closed' })).rejects.toThrow('X-1 running');
});

test('a gate sends its step back with the reason, before or after a rejection, and then asks again', async () => {
  const desk = await createInProcessDesk();
  await desk.start(
    createFlow(
      [createTaskNode('plan'), createGateNode('ask'), createTaskNode('build')],
      'plan>ask ask>build',
    ),
  );
  await desk.finish('plan');
  await expect(desk.person('gate_send_back', { id: 'X-1' })).rejects.toThrow('reason is required');
  await desk.person('gate_send_back', { id: 'X-1', reason: 'Add tests.' });
  expect(await desk.steps()).toEqual({ plan: 'running', ask: 'waiting', build: 'waiting' });
  await desk.finish('plan');

  const { replyText } = await desk.person('reject', { id: 'X-1', reason: 'Too vague.' });
  expect(replyText).toContain('To send H-1 back with this reason: handoff-desk workflow send-back X-1');
  await desk.person('gate_send_back', { id: 'X-1' });
  expect((await desk.lane('plan')('handoff_take')).replyText).toContain('Note from the person: Too vague.');
  await desk.lane('plan')('handoff_return', { id: 'H-1', status: 'done', summary: 'Clearer.' });
  await desk.person('accept', { id: 'X-1' });
  expect(await desk.steps()).toEqual({ plan: 'done', ask: 'done', build: 'running' });
  await expect(desk.person('gate_send_back', { id: 'X-1', reason: 'Late.' })).rejects.toThrow(
    'no open or rejected gate',
  );
});
