import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { addWorktree, createNumberedLines } from '../support/work.ts';

const FINDING = { severity: 'high', title: 'Leak', file: 'a.js', line: 5 };

test('every reply gives a finding at the line where its code is now', async () => {
  const desk = createTestDesk({ 'a.js': createNumberedLines(9) });
  const coder = desk.lane('coder');
  await desk.lane('lead')('record', { kind: 'task', text: 'Ship it' });
  await desk.person.call('handoff_send', createBrief('coder', { task: 'T-1' }));
  await coder('handoff_take');
  await desk.lane('reviewer')('review', { subject: 'H-1', findings: [FINDING] });
  desk.write({ 'a.js': `one\ntwo\nthree\n${createNumberedLines(9)}` });

  expect(await coder('wait', { seconds: 0 })).toContain('Your findings are now at: F-1 a.js:8');
  await desk.person.call('handoff_send', createBrief('fixer', { context: 'F-1' }));
  const replies = [
    ...(await Promise.all(['F-1', 'V-1', 'H-2', 'T-1'].map((id) => coder('get', { id })))),
    await coder('get', { id: 'H-2', key: '*' }),
    await coder('list', { kind: 'findings' }),
    await coder('join'),
    await desk.lane('fixer')('handoff_take'),
    (await desk.cli(['show', 'F-1'])).stdout,
  ];
  for (const reply of replies) expect(reply.match(/a\.js:\d+/g), reply).toEqual(['a.js:8']);

  desk.write({ 'a.js': `one\n${createNumberedLines(9).replace('this is line 5', 'rewritten')}` });
  expect(await coder('get', { id: 'F-1' })).toContain('a.js:6 (the line has since changed)');
});

test("a lane that fixes a finding in its own worktree gets that worktree's line", async () => {
  const desk = createTestDesk({ 'a.js': createNumberedLines(9) });
  await desk.lane('reviewer')('review', { findings: [FINDING] });
  const worktree = addWorktree(desk, 'fix');
  worktree.write({ 'a.js': `one\r\n${createNumberedLines(9).replaceAll('\n', '\r\n')}` });
  expect(await desk.lane('fixer', { cwd: worktree.root })('get', { id: 'F-1' })).toContain('a.js:6:');
  expect(await desk.lane('reviewer')('get', { id: 'F-1' })).toContain('a.js:5:');
});
