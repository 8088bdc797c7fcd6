import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { formatLaunchPrompt } from '../../src/agents/launch.ts';
import { DeskClient } from '../../src/client/index.ts';
import { createConversation } from '../agents/hook-runner.ts';
import { createBrief, createTestDesk, program } from '../support/desk.ts';
import { claude, createStalledTranscript } from '../support/transcripts.ts';

function createStalledConversation() {
  const desk = createTestDesk({ 'src/links.ts': 'before\n' });
  desk.write({ 'src/links.ts': 'expiresAt\n', '.env': 'KEY=hunter2' });
  const conversation = claude.save(desk.root, createStalledTranscript(desk.root));
  const runContinue = (...args) => desk.cli(['continue', ...args], { env: desk.personEnv() });
  return { ...desk, conversation, runContinue };
}

test('listing and previewing store nothing', async () => {
  const desk = createStalledConversation();
  expect((await desk.cli(['continue'])).stdout).toMatch(
    /^\w{8} claude, \d+s ago: Make short links expire after 30 days\. \[Usage limit reached\.]\n$/,
  );
  const { stdout } = await desk.cli(['continue', desk.conversation.id.slice(-8).toUpperCase(), '--preview']);
  expect(stdout).toMatch(/uncommitted diff in .*: src\/links\.ts\.\n/);
  expect(stdout).toContain('> Bash: npm test\nFAIL expiry');
  expect(desk.person.deskExists).toBe(false);
});

test('a conversation that the desk started is listed by its work', async () => {
  const desk = createTestDesk();
  for (const id of ['H-2', undefined]) claude.save(desk.root, [claude.asks(formatLaunchPrompt('docs', id))]);
  const { stdout } = await desk.cli(['continue']);
  expect(stdout.match(/(?<=ago: ).*/g).sort()).toEqual(['H-2 in lane docs', 'Lane docs']);
});

test('the other agent gets a short brief, the diff, and the conversation to search', async () => {
  const desk = createStalledConversation();
  const transcript = readFileSync(desk.conversation.path, 'utf8');
  const preview = JSON.parse((await desk.cli(['continue', '--preview', '--json'])).stdout);
  const { stdout } = await desk.runContinue('last', '--in', 'Codex', '--boundaries', 'No migrations.');
  expect(stdout).toContain('H-1 continues in codex. The conversation is A-1.');
  expect(stdout).toContain('handoff_take with id H-1 and lane codex');

  const codex = desk.lane('codex');
  const taken = await codex('handoff_take', { id: 'H-1' });
  expect(taken).toContain('Objective: Make short links expire after 30 days.');
  expect(taken).toContain('Boundaries: No migrations.');
  expect(taken).not.toMatch(/zebra42|files may differ|report with review/);
  expect(await codex('search', { query: 'zebra42', within: 'H-1' })).toContain('got 302 for slug zebra42');
  const diff = await codex('get', { id: 'D-1', key: '*' });
  expect(diff).toContain('+expiresAt');
  expect(diff).not.toContain('hunter2');
  expect((await desk.person.call('artifact_text', { id: 'A-1' })).content).toBe(preview.text);
  expect(readFileSync(desk.conversation.path, 'utf8')).toBe(transcript);
  expect((await desk.cli(['continue', '--preview'])).stdout).toContain(
    'codex already continues this conversation',
  );
});

test('a handoff that the conversation holds moves, and still returns to its sender', async () => {
  const desk = createStalledConversation();
  const planner = desk.lane('planner');
  await planner('handoff_send', createBrief('coder'));
  await desk.person.call('accept', { id: 'H-1' });
  const caller = { defaultLane: 'coder', conversation: desk.conversation.id };
  const coder = new DeskClient({ cwd: desk.root, role: 'agent', program, caller });
  await coder.text('handoff_take', {});
  await coder.text('claim', { paths: ['src'] });
  await desk.lane('codex')('join');

  expect((await desk.runContinue('--in', 'codex')).stdout).toContain('H-1 continues in codex-2.');
  expect(await coder.text('wait', { seconds: 0 })).toContain('STOP work on H-1: it was moved to codex-2');
  expect((await desk.person.list('claims')).items).toEqual([]);
  const codex = desk.lane('codex-2');
  expect(await codex('handoff_take')).toMatch(
    /Keep the old links working[^]*Objective: Make short links expire\.\n/,
  );
  await codex('handoff_return', { id: 'H-1', status: 'done', summary: 'Expired links answer 410.' });
  expect(await planner('wait', { seconds: 0 })).toContain('Expired links answer 410.');
});

test('only the person can continue a conversation, and only one of this repository', async () => {
  const desk = createStalledConversation();
  expect((await desk.cli(['continue', '--in', 'codex'])).stderr).toContain('Only the person');
  await expect(desk.lane('coder')('continue_work', {})).rejects.toThrow('Only the person');
  expect((await desk.runContinue('nonesuch', '--in', 'codex')).stderr).toContain(
    'names no recent conversation',
  );
  expect((await desk.runContinue('last', '--in', 'codx')).stderr).toContain('There is no agent named');
  expect((await desk.person.list('handoffs')).items).toEqual([]);
});

test('a conversation that never used the desk is told once, by its hook, that the work has moved', async () => {
  const desk = createTestDesk();
  const [first, bystander] = [createConversation(desk), createConversation(desk)];
  claude.save(desk.root, createStalledTranscript(desk.root), { id: first.id });
  await desk.cli(['continue', '--in', 'codex'], { env: desk.personEnv() });
  expect(await first.hook('Stop')).toBe('');
  expect(await first.hook('UserPromptSubmit')).toContain(
    'has moved. The person gave it to lane codex as H-1',
  );
  expect([await first.step(), await bystander.hook('UserPromptSubmit')]).toEqual(['', '']);
  expect((await desk.person.list('lanes')).items).toMatchObject([{ id: 'codex' }]);
});

test('of two conversations in one lane, each is continued with its own handoff', async () => {
  const desk = createTestDesk();
  const [first, second] = [createConversation(desk), createConversation(desk)];
  for (const conversation of [first, second]) {
    await desk.person.call('handoff_send', createBrief('claude'));
    await conversation.call('handoff_take');
  }
  claude.save(desk.root, createStalledTranscript(desk.root), { id: first.id });
  const { stdout } = await desk.cli(['continue', '--in', 'codex'], { env: desk.personEnv() });
  expect(stdout).toContain('H-1 continues in codex.');
  expect(await desk.person.get('handoffs', 'H-2')).toMatchObject({ status: 'active', to: 'claude' });
});

test("an agent's last words come from its stop hook, and stay out of the desk", async () => {
  const desk = createTestDesk();
  const agent = createConversation(desk);
  await agent.call('record', { kind: 'note', text: 'An earlier note.' });
  await agent.hook('Stop', { last_assistant_message: 'Shall I drop the zebra table?' });
  expect((await desk.cli(['open-work'])).stdout).toMatch(/Last words, .*: Shall I drop the zebra table\?/);
  expect(JSON.stringify(await desk.person.call('open_work', {}))).not.toContain('zebra');
});

test('a second continuation attaches the current edits, and the return covers the work of every agent', async () => {
  const desk = createStalledConversation();
  await desk.runContinue('last', '--in', 'codex');
  await desk.lane('codex')('handoff_take');
  desk.write({ 'src/second.ts': 'second\n' });
  const { revision } = await desk.person.get('handoffs', 'H-1');
  const continuation = {
    conversation: 'second',
    agent: 'Codex',
    transcript: 'Stalled.',
    worktree: desk.root,
  };
  await desk.person.call('continue_work', {
    ...createBrief('gemini'),
    ...continuation,
    held: 'H-1',
    revision,
  });
  const gemini = desk.lane('gemini');
  expect((await gemini('handoff_take')).match(/^Changes D-\d.*?,/gm)).toEqual([
    'Changes D-2 left uncommitted by the previous agent: 2 files +2 -1,',
  ]);
  desk.write({ 'src/third.ts': 'third\n' });
  await gemini('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  expect((await desk.person.get('changes', 'D-3')).files.map(({ path }) => path)).toEqual([
    'src/links.ts',
    'src/second.ts',
    'src/third.ts',
  ]);
});

test('a handoff that was sent with changes keeps them beside those of a continuation', async () => {
  const desk = createStalledConversation();
  await desk.lane('planner')('handoff_send', createBrief('coder', { changes: 'HEAD' }));
  await desk.person.call('accept', { id: 'H-1' });
  await desk.lane('coder')('handoff_take');
  desk.write({ 'src/second.ts': 'second\n' });
  const continuation = { conversation: 'first', agent: 'Codex', transcript: 'Stalled.', worktree: desk.root };
  await desk.person.call('continue_work', {
    ...createBrief('gemini'),
    ...continuation,
    held: 'H-1',
    revision: 1,
  });
  const gemini = desk.lane('gemini');
  expect(await gemini('handoff_take')).toMatch(
    /Changes D-1 by planner: 1 file[^]*Changes D-2 left uncommitted/,
  );
  await gemini('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  expect((await desk.person.get('changes', 'D-3')).files).toMatchObject([{ path: 'src/second.ts' }]);
});
