import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';

const countNeedsPerson = async (desk) => (await desk.person.call('overview', {})).needsPerson;

test('two lanes that decide differently are both told, and the person settles it', async () => {
  const desk = createTestDesk();
  const [api, ui] = [desk.lane('api'), desk.lane('ui')];
  await api('record', { kind: 'decision', key: 'ids', text: 'Use UUIDs.' });
  expect(
    await desk.lane('docs')('record', { kind: 'decision', key: 'ids', text: 'use uuids' }),
  ).not.toContain('conflicts');
  expect(await ui('record', { kind: 'decision', key: 'IDs', text: 'Use integers.' })).toMatch(
    /conflicts[^]*Use UUIDs/,
  );
  expect(await api('wait')).toContain('R-3 by ui conflicts with your decision R-1');
  expect(await countNeedsPerson(desk)).toBe(1);

  await desk.person.call('decision_settle', { id: 'R-1' });
  expect(await ui('wait')).toMatch(/the person settled ids:\nUse UUIDs/);
  expect(await countNeedsPerson(desk)).toBe(0);
  expect(await ui('list', { kind: 'decisions' })).not.toContain('integers');
});

test('blockers and questions wait for the person, whose answer reaches the lane', async () => {
  const desk = createTestDesk();
  const coder = desk.lane('coder');
  await coder('record', { kind: 'blocker', text: 'No access to staging' });
  await coder('record', { kind: 'message', to: 'person', text: 'Tabs or spaces?' });
  expect(await countNeedsPerson(desk)).toBe(2);
  await desk.person.call('update', { id: 'R-2', status: 'resolved', note: 'Spaces' });
  expect(await coder('wait')).toContain('Answer: Spaces');
  await coder('update', { id: 'R-1', status: 'resolved' });
  expect(await countNeedsPerson(desk)).toBe(0);
});

test('a message reaches one lane or all, labelled as unreviewed', async () => {
  const desk = createTestDesk();
  const [a, b, c] = ['a', 'b', 'c'].map((name) => desk.lane(name));
  await Promise.all([b('join'), c('join')]);
  await a('record', { kind: 'message', to: 'b', text: 'For b' });
  await a('record', { kind: 'message', to: 'all', text: 'For all' });
  expect(await b('wait')).toMatch(/\(unreviewed\):\nFor b[^]*For all/);
  expect(await c('wait')).not.toContain('For b');
});

test('the person corrects a record: its lane is told and the old version stays', async () => {
  const desk = createTestDesk();
  await desk.lane('planner')('record', { kind: 'note', key: 'plan', text: '30 days' });
  await desk.person.call('record_correct', { id: 'R-1', text: '90 days' });
  expect(await desk.lane('planner')('wait')).toContain('90 days');
  expect(await desk.lane('coder')('get', { id: 'planner', key: 'plan' })).toMatch(
    /corrected by the person[^]*90 days/,
  );
  expect(await desk.lane('coder')('get', { id: 'R-1' })).toContain('30 days');
});

test('the close check lists every obstacle, and closing releases the claims once they are cleared', async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const linked = join(createScratchDirectory(), 'linked');
  desk.git('worktree', 'add', '--quiet', '-b', 'feature', linked);
  const [lead, coder] = [desk.lane('lead'), desk.lane('coder', { cwd: linked })];
  const addRecord = (lane, kind, text, rest = {}) => lane('record', { kind, text, ...rest });
  await addRecord(lead, 'task', 'Ship it');
  await coder('join', { task: 'T-1' });
  await lead('handoff_send', createBrief('coder'));
  await addRecord(lead, 'blocker', 'No keys');
  await addRecord(lead, 'action', 'Write docs');
  await addRecord(lead, 'decision', 'Red', { key: 'colour' });
  await addRecord(coder, 'decision', 'Blue', { key: 'colour' });
  await addRecord(lead, 'check', 'npm test: 2 failed');
  await addRecord(lead, 'check', 'npm run lint: passed');
  await lead('review', { findings: [{ severity: 'high', title: 'Leak' }] });
  await coder('claim', { paths: 'src/**' });
  desk.commit('Move on');
  desk.git('-C', linked, 'commit', '--quiet', '--allow-empty', '--message', 'Work');
  desk.write({ 'a.js': 'changed\n' });

  const { obstacles } = await desk.person.get('tasks', 'T-1');
  const kinds = 'action blocker check check decision decision finding handoff uncommitted unmerged';
  expect(
    obstacles
      .map(({ kind }) => kind)
      .sort()
      .join(' '),
  ).toBe(kinds);
  await expect(lead('update', { id: 'T-1', status: 'closed' })).rejects.toThrow(
    /cannot close[^]*older than the current commit[^]*a\.js[^]*feature/,
  );
  await expect(lead('task_override', { id: 'T-1', reason: 'Trust me' })).rejects.toThrow('Only the person');

  await lead('update', { id: 'H-1', status: 'cancelled' });
  for (const id of ['R-1', 'R-2']) await lead('update', { id, status: 'resolved' });
  await coder('update', { id: 'R-4', status: 'retracted' });
  await coder('update', { id: 'F-1', status: 'fixed', note: 'Plugged' });
  desk.commit('Finish');
  desk.git('merge', '--quiet', '--no-edit', 'feature');
  await addRecord(lead, 'check', 'npm test: 40 passed, 0 failed');
  await addRecord(lead, 'check', 'npm run lint: passed');
  expect(await lead('update', { id: 'T-1', status: 'closed' })).toMatch(
    /^T-1 closed by lead\. Released 1 claim/,
  );
});

test('a worktree that git cannot read blocks closing, and a bare repository does not', async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const lead = desk.lane('lead');
  await lead('record', { kind: 'task', text: 'Ship it' });
  desk.write({ 'a.js': 'changed\n', '.git/index': 'damaged' });
  await expect(lead('update', { id: 'T-1', status: 'closed' })).rejects.toThrow(
    /cannot close[^]*Git cannot say what is uncommitted/,
  );
  desk.git('config', 'core.bare', 'true');
  expect(await lead('update', { id: 'T-1', status: 'closed' })).toMatch(/^T-1 closed/);
});

test('the person overrides a close check with a reason, which is kept', async () => {
  const desk = createTestDesk();
  await desk.lane('lead')('record', { kind: 'task', text: 'Ship it' });
  await desk.lane('lead')('record', { kind: 'action', text: 'Write docs' });
  await expect(desk.person.call('task_override', { id: 'T-1' })).rejects.toThrow('reason is required');
  await desk.person.call('task_override', { id: 'T-1', reason: 'Docs can wait' });
  expect(await desk.person.get('tasks', 'T-1')).toMatchObject({
    status: 'closed',
    closingNote: 'Docs can wait',
  });
});

test('CURRENT_TASK.json follows the open task, and holds no unreviewed brief', async () => {
  const desk = createTestDesk();
  const readCurrentTask = () => readFileSync(desk.path('.handoff-desk/CURRENT_TASK.json'), 'utf8');
  await desk.lane('lead')('record', { kind: 'task', text: 'Ship it' });
  await desk.lane('lead')('handoff_send', createBrief('coder', { objective: 'Marzipan' }));
  await expect.poll(() => JSON.parse(readCurrentTask()).handoffs, { timeout: 30_000 }).toHaveLength(1);
  expect(readCurrentTask()).not.toContain('Marzipan');
  await desk.person.call('task_override', { id: 'T-1', reason: 'Enough' });
  await expect.poll(() => JSON.parse(readCurrentTask()).task, { timeout: 30_000 }).toBeNull();
});

test('an overlapping claim names its holder, until it is released', async () => {
  const desk = createTestDesk({ 'src/api/a.ts': '' });
  const [api, ui] = [desk.lane('api'), desk.lane('ui')];
  await api('claim', { paths: ['src/api/**/*.ts'] });
  for (const path of ['src/api/a.ts', 'src\\api\\new.ts', 'src', '**/*.ts', desk.path('src/api')])
    expect(await ui('claim', { paths: path })).toContain('is held by api');
  for (const path of ['src/api/a.css', 'src/apiary/a.ts', 'docs/**'])
    expect(await ui('claim', { paths: path })).not.toContain('Overlap');
  await api('claim', { paths: [], release: true });
  expect(await ui('claim', { paths: 'src/api/a.ts' })).not.toContain('Overlap');
});
