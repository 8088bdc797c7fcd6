import { describe, expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { createNumberedLines, completeHandoff } from '../support/work.ts';

const createFinding = (rest = {}) => ({
  severity: 'low',
  title: 'Off by one',
  file: 'a.ts',
  line: 3,
  ...rest,
});

test('comments stay private until a re-brief sends them as findings with file and line', async () => {
  const desk = createTestDesk({ 'a.ts': createNumberedLines(5), 'plan.md': 'one\ntwo\n' });
  const { lane } = await completeHandoff(desk, () => desk.write({ 'a.ts': createNumberedLines(8) }), {
    artifacts: ['plan.md'],
  });
  const addComment = (rest) =>
    desk.person.call('comment_add', { handoff: 'H-1', on: 'D-1', file: 'a.ts', ...rest });
  const first = await addComment({ line: 6, end_line: 7, text: 'Draft' });
  await desk.person.call('comment_change', { id: first.id, text: 'Name this constant.' });
  await desk.person.call('comment_change', await addComment({ line: 1, text: 'Never mind.' }));
  await addComment({ on: 'A-1', file: undefined, line: 2, text: 'Why two?', severity: 'high' });
  await expect(addComment({ line: 99, text: 'x' })).rejects.toThrow('8 lines');
  await expect(addComment({ file: 'b.ts', line: 1, text: 'x' })).rejects.toThrow('D-1 changes');
  await expect(lane('comments')).rejects.toThrow('Only the person');
  expect(await lane('list', { kind: 'findings' })).toBe('No findings.');

  expect((await desk.person.reply('rebrief', { id: 'H-1' })).text).toContain('2 comments sent as F-1 F-2');
  const taken = await lane('handoff_take');
  expect(taken).toContain('F-1 medium open a.ts:6: Name this constant. | On lines 6-7.');
  expect(taken).toContain('F-2 high open plan.md:2: Why two?');
  expect((await desk.person.call('comments', {})).items).toEqual([]);

  await addComment({ line: 8, text: 'And this.' });
  await desk.person.call('rebrief', { id: 'H-1', note: 'One more.' });
  expect(await lane('wait', { seconds: 0 })).toContain('F-3 medium open a.ts:8: And this.');
  await desk.person.call('rebrief', { id: 'H-1', to: 'other' });
  expect(await desk.lane('other')('handoff_take')).toContain('F-1 medium open a.ts:6');
});

describe('a finding', () => {
  test('goes from open to verified, with replies from both sides', async () => {
    const desk = createTestDesk({ 'a.ts': createNumberedLines(5) });
    const { lane: coder } = await completeHandoff(desk, () => {});
    const reviewer = desk.lane('reviewer');
    await reviewer('review', { subject: 'H-1', verdict: 'request changes', findings: [createFinding()] });
    await expect(coder('update', { id: 'F-1', status: 'wont_fix' })).rejects.toThrow('Only the person');
    await expect(reviewer('update', { id: 'F-1', status: 'verified' })).rejects.toThrow('once it is fixed');
    await coder('update', { id: 'F-1', status: 'reply', note: 'Where?' });
    await desk.person.call('update', { id: 'F-1', status: 'reply', note: 'In the loop.' });
    expect(await coder('wait', { seconds: 0 })).toContain('In the loop.');
    await coder('update', { id: 'F-1', status: 'fixed', note: 'Starts at 0.' });
    await expect(coder('update', { id: 'F-1', status: 'verified' })).rejects.toThrow('another lane');
    expect(await reviewer('wait', { seconds: 0 })).toContain('F-1 fixed by coder');
    await reviewer('update', { id: 'F-1', status: 'verified' });
    const { findings, reviews } = await desk.person.call('evidence', { id: 'H-1' });
    expect(reviews).toMatchObject([{ id: 'V-1', status: 'request_changes' }]);
    expect(findings).toMatchObject([{ status: 'verified', fixCommit: desk.git('rev-parse', 'HEAD') }]);
    expect(findings[0]?.replies.map(({ author }) => author)).toEqual([
      'coder',
      'person',
      'coder',
      'reviewer',
    ]);
  });

  test('reported twice is one, even after its line has moved', async () => {
    const desk = createTestDesk({ 'a.ts': createNumberedLines(5) });
    const reportFindings = async (...findings) =>
      (await desk.lane('reviewer').client.call('review', { findings })).findings;
    expect(await reportFindings(createFinding(), createFinding(), createFinding({ line: 5 }))).toEqual([
      'F-1',
      'F-2',
    ]);
    desk.write({
      'a.ts': createNumberedLines(5).replace('this is line 3', 'new\nlines\nabove\n  this is line 3'),
    });
    expect(
      await reportFindings(
        createFinding({ title: 'off by one!', file: '.\\a.ts', line: 6, severity: 'high' }),
      ),
    ).toEqual(['F-1']);
    expect(await desk.person.get('findings', 'F-1')).toMatchObject({ severity: 'high' });

    for (const [status, after] of [
      ['fixed', 'reopened'],
      ['deferred', 'deferred'],
      ['wont_fix', 'wont_fix'],
    ]) {
      await desk.person.call('update', { id: 'F-1', status });
      await reportFindings(createFinding({ line: 6 }));
      expect(await desk.person.get('findings', 'F-1')).toMatchObject({ status: after });
    }
  });

  test('that the person hands off to fix belongs to that lane', async () => {
    const desk = createTestDesk({ 'a.ts': createNumberedLines(5) });
    await desk.lane('reviewer')('review', { findings: [createFinding()] });
    await desk.person.call('handoff_send', createBrief('fixer', { context: ['F-1'] }));
    expect(await desk.lane('fixer')('handoff_take')).toContain('F-1 low open a.ts:3 Off by one');
    expect(await desk.person.get('findings', 'F-1')).toMatchObject({ assignee: 'fixer' });
  });
});

test('one sign-off takes the returns of a whole chain, and nothing else', async () => {
  const desk = createTestDesk({ 'a.ts': 'a\n' });
  await completeHandoff(desk, () => desk.write({ 'a.ts': 'b\n' }));
  await desk.person.call(
    'handoff_send',
    createBrief(['reviewer', 'tester', 'slow'], { changes_of: 'coder' }),
  );
  await completeHandoff(desk, () => {}, { id: 'H-2', name: 'reviewer' });
  await completeHandoff(desk, () => {}, { id: 'H-3', name: 'tester' });
  await completeHandoff(desk, () => {}, { name: 'unrelated' });
  const { stdout } = await desk.cli(['signoff', 'H-2', '--chain'], { env: desk.personEnv() });
  expect(stdout).toBe('H-1 H-2 H-3 signed off.\n');
  const { items } = await desk.person.list('handoffs');
  expect(items.map(({ stage }) => stage)).toEqual(['returned', 'queued', 'history', 'history', 'history']);
  await expect(desk.person.call('signoff_chain', { id: 'H-1' })).rejects.toThrow('Nothing in the chain');
});
