import { expect, test } from 'vitest';
import { operations } from '../../src/core/concepts.ts';
import { createBrief } from '../support/desk.ts';
import { createInProcessDesk, createFlow, createGateNode, createTaskNode } from './workflows/support.ts';

const LANES = ['planner', 'coder', 'outsider'];
const SCHEDULE = { action: 'save', cron: '@daily', event: 'tick' };
const PARTS = { objective: 'Go on.', output: 'Code.', sources: 'Here.', boundaries: 'None.' };

/** In T-1, coder holds planner's H-1, which pins the note R-1. outsider is on T-2. */
async function createBusyDesk() {
  const desk = await createInProcessDesk();
  const [planner, coder, outsider] = LANES.map((name) => desk.lane(name));
  await planner('record', { kind: 'task', text: 'Expiry' });
  await outsider('record', { kind: 'task', text: 'Billing' });
  await planner('record', { kind: 'note', key: 'plan', text: '30 days' });
  await planner('handoff_send', createBrief('coder', { context: 'plan' }));
  await desk.person('accept', { id: 'H-1' });
  await coder('handoff_take');
  return { ...desk, planner, coder, outsider };
}

// What a case does first. Each new record is R-2 and up, and each new handoff H-2.
const sendHandoff = (desk) => desk.planner('handoff_send', createBrief('coder'));
const createRecordStep =
  (kind, rest = {}) =>
  (desk) =>
    desk.planner('record', { kind, text: 'Use UUIDs.', ...rest });
const recordDecision = createRecordStep('decision', { key: 'ids' });
async function createConflict(desk) {
  await recordDecision(desk);
  await desk.lane('tester')('record', { kind: 'decision', key: 'ids', text: 'Use integers.', task: 'T-1' });
}
async function settleConflict(desk) {
  await createConflict(desk);
  await desk.person('decision_settle', { id: 'R-2' });
}
const claimPath = (desk) => desk.coder('claim', { paths: 'src' });
const reportFinding = (desk) =>
  desk.planner('review', { subject: 'H-1', findings: [{ severity: 'high', title: 'Leak' }] });
const proposeWorkflow = (desk) =>
  desk.planner('workflow', {
    action: 'save',
    definition: createFlow([createTaskNode('coder'), createGateNode('ask')], 'coder>ask'),
  });
async function approveWorkflow(desk) {
  await proposeWorkflow(desk);
  await desk.person('accept', { id: 'W-1' });
}
async function requestRun(desk) {
  await approveWorkflow(desk);
  await desk.planner('workflow', { action: 'run', id: 'W-1' });
}
async function startRun(desk) {
  await requestRun(desk);
  await desk.person('accept', { id: 'X-1' });
}
async function takeStep(desk) {
  await startRun(desk);
  await desk.coder('handoff_take');
}
async function reachGate(desk) {
  await startRun(desk);
  await desk.finish('coder');
}
async function rejectGate(desk) {
  await reachGate(desk);
  await desk.person('reject', { id: 'X-1', reason: 'Too vague.' });
}
const proposeSchedule = (desk) => desk.planner('schedule', SCHEDULE);
async function approveSchedule(desk) {
  await proposeSchedule(desk);
  await desk.person('accept', { id: 'S-1' });
}
const appendOperation = (first, operation, input) => async (desk) => {
  await first(desk);
  await desk.person(operation, input);
};
const noSetup = async () => {};

/** Preparation, the person's operation and input, and what each lane then reads. Other lanes must read nothing. */
const CASES = [
  [sendHandoff, 'accept', { id: 'H-2' }, { coder: 'H-2 from planner is accepted', planner: 'was accepted' }],
  [sendHandoff, 'reject', { id: 'H-2', reason: 'No.' }, { planner: 'Reason: No.' }],
  [noSetup, 'handoff_send', createBrief('coder'), { coder: 'H-2 from the person' }],
  [noSetup, 'rebrief', { id: 'H-1', note: 'Faster.' }, { coder: 'Faster.', planner: 'Faster.' }],
  [
    noSetup,
    'rebrief',
    { id: 'H-1', to: 'outsider' },
    { coder: 'STOP', planner: 're-briefed', outsider: 'ready' },
  ],
  [noSetup, 'update', { id: 'H-1', status: 'cancelled' }, { coder: 'STOP', planner: 'cancelled' }],
  [
    appendOperation(appendOperation(sendHandoff, 'accept', { id: 'H-2' }), 'reserve', { id: 'H-2' }),
    'unreserve',
    { id: 'H-2' },
    { coder: 'ready' },
  ],

  [
    noSetup,
    'task_override',
    { id: 'T-1', reason: 'Dropped.' },
    { coder: /closed[^]*Dropped[^]*Return H-1/, planner: 'Dropped.' },
  ],
  [noSetup, 'update', { id: 'T-2', status: 'closed' }, { outsider: 'T-2 was closed by the person' }],
  [
    appendOperation(noSetup, 'update', { id: 'T-2', status: 'closed' }),
    'update',
    { id: 'T-2', status: 'reopened' },
    { outsider: 'T-2 was reopened' },
  ],

  [
    noSetup,
    'record',
    { kind: 'decision', key: 'ids', text: 'Slugs.', task: 'T-1' },
    { coder: 'Slugs.', planner: 'Slugs.' },
  ],
  [
    noSetup,
    'record',
    { kind: 'dead_end', text: 'Cron.' },
    { coder: 'Cron.', planner: 'Cron.', outsider: 'Cron.' },
  ],
  [noSetup, 'record', { kind: 'message', to: 'coder', text: 'Hello.' }, { coder: 'Hello.' }],
  [noSetup, 'record', { kind: 'action', text: 'Write docs.', task: 'T-2' }, { outsider: 'Write docs.' }],
  [createConflict, 'decision_settle', { id: 'R-3' }, { coder: 'Use integers.', planner: 'Use integers.' }],
  [settleConflict, 'record_correct', { id: 'R-4', text: 'Slugs.' }, { coder: 'Slugs.', planner: 'Slugs.' }],
  [
    settleConflict,
    'update',
    { id: 'R-4', status: 'retracted' },
    { coder: 'No longer go by: Use UUIDs.', planner: 'retracted' },
  ],
  [recordDecision, 'record_correct', { id: 'R-2', text: 'Slugs.' }, { coder: 'Slugs.', planner: 'Slugs.' }],
  [noSetup, 'record_correct', { id: 'R-1', text: '90 days' }, { coder: '90 days', planner: '90 days' }],
  [noSetup, 'update', { id: 'R-1', status: 'retracted' }, { coder: 'retracted', planner: 'retracted' }],
  [
    createRecordStep('message', { to: 'outsider' }),
    'update',
    { id: 'R-2', status: 'retracted' },
    { planner: 'retracted', outsider: 'retracted' },
  ],
  [
    createRecordStep('blocker'),
    'update',
    { id: 'R-2', status: 'resolved', note: 'Yes.' },
    { planner: 'Answer: Yes.' },
  ],
  [
    createRecordStep('action'),
    'update',
    { id: 'R-2', status: 'resolved' },
    { coder: 'resolved', planner: 'resolved' },
  ],

  [noSetup, 'review', { subject: 'H-1', findings: [{ severity: 'low', title: 'Typo' }] }, { coder: 'Typo' }],
  [reportFinding, 'update', { id: 'F-1', status: 'wont_fix' }, { coder: 'wont_fix', planner: 'wont_fix' }],
  [claimPath, 'claim_release', { id: 'C-1' }, { coder: 'C-1 on src was released' }],
  [claimPath, 'claim', { paths: 'src', release: true }, { coder: 'C-1 on src was released' }],

  [noSetup, 'lane_pause', { name: 'coder' }, { coder: 'paused' }],
  [
    appendOperation(noSetup, 'lane_pause', { name: 'coder' }),
    'lane_resume',
    { name: 'coder' },
    { coder: 'resumed' },
  ],
  [noSetup, 'lane_close', { name: 'outsider' }, { outsider: 'closed' }],
  [noSetup, 'lane_rename', { name: 'coder', to: 'api' }, { coder: 'renamed' }],
  [
    noSetup,
    'continue_work',
    (desk) => ({
      ...PARTS,
      conversation: 'c',
      agent: 'Codex',
      transcript: 'So far.',
      worktree: desk.root,
      to: 'outsider',
      held: 'H-1',
    }),
    { coder: 'STOP', planner: 'moved', outsider: 'ready' },
  ],

  [proposeWorkflow, 'accept', { id: 'W-1' }, { planner: 'approved' }],
  [proposeWorkflow, 'reject', { id: 'W-1', reason: 'No.' }, { planner: 'Reason: No.' }],
  [proposeWorkflow, 'workflow', { action: 'delete', id: 'W-1' }, { planner: 'deleted' }],
  [
    approveWorkflow,
    'workflow',
    { action: 'save', id: 'W-1', definition: createFlow([createGateNode('ask')]) },
    { planner: 'edited' },
  ],
  [approveWorkflow, 'workflow', { action: 'run', id: 'W-1' }, { coder: 'ready' }],
  [requestRun, 'accept', { id: 'X-1' }, { coder: 'ready', planner: 'approved' }],
  [requestRun, 'reject', { id: 'X-1', reason: 'No.' }, { planner: 'Reason: No.' }],
  [takeStep, 'workflow', { action: 'cancel', id: 'X-1' }, { coder: 'STOP', planner: 'cancelled' }],
  [reachGate, 'accept', { id: 'X-1' }, { planner: 'X-1 done' }],
  [
    reachGate,
    'reject',
    { id: 'X-1', reason: 'Too vague.' },
    { coder: /Too vague[^]*H-2/, planner: 'Too vague.' },
  ],
  [
    rejectGate,
    'gate_send_back',
    { id: 'X-1' },
    { coder: 'H-2 from desk is accepted', planner: 'Too vague.' },
  ],
  [rejectGate, 'workflow', { action: 'retry', id: 'X-1' }, { planner: 'retried' }],

  [proposeSchedule, 'accept', { id: 'S-1' }, { planner: 'approved' }],
  [proposeSchedule, 'reject', { id: 'S-1', reason: 'No.' }, { planner: 'Reason: No.' }],
  [proposeSchedule, 'schedule', { action: 'delete', id: 'S-1' }, { planner: 'deleted' }],
  [proposeSchedule, 'schedule', { action: 'save', id: 'S-1', cron: '@hourly' }, { planner: 'edited' }],
  [approveSchedule, 'schedule', { action: 'pause', id: 'S-1' }, { planner: 'paused' }],
  [
    appendOperation(approveSchedule, 'schedule', { action: 'pause', id: 'S-1' }),
    'schedule',
    { action: 'resume', id: 'S-1' },
    { planner: 'resumed' },
  ],
];

/** The person's other writes, each with the reason why no case has it. */
const OTHER_OPERATIONS = {
  undo: 'undo.test.ts covers the news that it withdraws and sends',
  artifact_pin: 'it only stores a copy for a brief that is not sent yet',
  signoff: 'the work has ended',
  signoff_chain: 'the work has ended',
  signoff_merged: 'the work has ended; unsent-comments.test.ts covers comments that go with it',
  comment_add: 'a comment is private until a re-brief sends it',
  comment_change: 'a comment is private until a re-brief sends it',
  comments_discard: 'a comment is private until a re-brief sends it',
  rule_add: 'the reply to each send says whether it was accepted',
  rule_remove: 'the reply to each send says whether it was accepted',
  budgets_set: 'text over a budget moves into an artifact, and the reply says so',
  reserve: 'the agent that is being started gets the handoff in its prompt',
  reserve_next: 'the agent that is being started gets the handoff in its prompt',
  place_lane: 'it needs a second worktree: lane-recovery.test.ts',
  changes_recapture: 'the work has ended, and the diff is for the person',
  trust: 'it releases the news that is already there',
  archive_finish: 'only closed tasks go',
  import_finish: 'the news comes with the file',
};

async function readNews(desk) {
  const entries = [];
  for (const lane of LANES) {
    const { items, replyText } = await desk.lane(lane)('wait', { seconds: 0 });
    if (items.length > 0) entries.push([lane, replyText]);
  }
  return Object.fromEntries(entries);
}

test.each(
  CASES.map(([prepare, operation, input, expected], index) => ({
    index,
    prepare,
    operation,
    input,
    expected,
  })),
)(
  "the person's $operation reaches the lanes that it affects, and no other (case $index)",
  async ({ prepare, operation, input, expected }) => {
    const desk = await createBusyDesk();
    await prepare(desk);
    await readNews(desk);
    await desk.person(operation, typeof input === 'function' ? input(desk) : input);
    const news = await readNews(desk);
    expect(Object.keys(news).toSorted()).toEqual(Object.keys(expected).toSorted());
    for (const [lane, text] of Object.entries(expected)) expect(news[lane]).toMatch(text);
  },
);

test("each of the person's writes has a case above, or a reason to have none", () => {
  const covered = new Set([...CASES.map(([, operation]) => operation), ...Object.keys(OTHER_OPERATIONS)]);
  const writes = operations.filter(({ access, effect }) => access !== 'agent' && effect === 'write');
  expect(writes.map(({ name }) => name).filter((name) => !covered.has(name))).toEqual([]);
});

test("the person's decision wakes a lane that is working on the task, and not an idle one", async () => {
  const desk = await createBusyDesk();
  await readNews(desk);
  await desk.person('record', { kind: 'decision', key: 'ids', text: 'Slugs.', task: 'T-1' });
  const cues = Object.fromEntries((await desk.list('lanes')).map(({ id, cue }) => [id, cue]));
  expect(cues).toEqual({ planner: null, outsider: null, coder: 'R-2 decision ids from the person' });
});
