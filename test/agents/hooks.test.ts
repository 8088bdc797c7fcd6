import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { probeHost } from '../../src/client/probe.ts';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { createConversation, runHook, EMPTY_HOOK_RESULT, fetchLaneStatus } from './hook-runner.ts';

async function createDeskWithCoder() {
  const desk = createTestDesk();
  await desk.person.call('handoff_send', createBrief(['coder']));
  const coder = createConversation(desk);
  await coder.call('handoff_take', { id: 'H-1' });
  return { desk, coder };
}

test('with no desk, or in a conversation that never used it, a hook adds and starts nothing', async () => {
  const desk = createTestDesk();
  const unrelated = createConversation(desk);
  expect(await createConversation(desk, { HANDOFF_DESK_LANE: 'coder' }).run('SessionStart')).toEqual(
    EMPTY_HOOK_RESULT,
  );
  expect(existsSync(desk.path('.handoff-desk'))).toBe(false);

  await desk.person.call('handoff_send', createBrief(['claude']));
  await desk.stopHost();
  for (const event of ['SessionStart', 'PostToolUse', 'Stop', 'idle'])
    expect(await unrelated.run(event)).toEqual(EMPTY_HOOK_RESULT);
  expect(await probeHost(new DeskAddress(desk.root).readPort().port, undefined)).toBeUndefined();
});

test('bad input never breaks the agent', async () => {
  const { desk, coder } = await createDeskWithCoder();
  const malformed = {
    session_id: coder.id,
    tool_name: 'handoffs',
    tool_response: 7,
    transcript_path: desk.root,
  };
  for (const input of [
    '',
    '{',
    'null',
    '{"session_id":"../x","tool_name":"handoffs","cwd":"/gone"}',
    malformed,
  ])
    expect(await runHook(['claude', 'PostToolUse'], input, { cwd: desk.root })).toEqual(EMPTY_HOOK_RESULT);
  for (const args of [[], ['nobody', 'Stop'], ['claude', 'NoSuchEvent']])
    expect(await runHook(args, { session_id: coder.id }, { cwd: desk.root })).toEqual(EMPTY_HOOK_RESULT);
});

test('news comes between steps, once, wherever the agent has moved and after the host has died', async () => {
  const { desk, coder } = await createDeskWithCoder();
  expect(await coder.step()).toBe('');
  await desk.person.call('rebrief', { id: 'H-1', note: 'Use UTC.' });
  await desk.stopHost();
  expect(await coder.step({ agent_id: 'a-subagent' })).toBe('');
  expect(await coder.step({ timestamp: 'as Copilot sends it' })).toBe('');
  expect(await coder.step({ cwd: createScratchDirectory() })).toContain('Use UTC.');
  expect(await coder.step()).toBe('');
  // The hook has delivered the revision, so the return counts against it.
  await coder.call('handoff_return', { id: 'H-1', status: 'done', summary: 'In UTC.' });
  expect((await desk.person.get('handoffs', 'H-1')).status).toBe('done');
});

test.each([
  ['two lanes', 'api'],
  ['one lane', 'coder'],
])('two conversations in one directory, as %s, each get only their own news', async (_, lane) => {
  const { desk, coder } = await createDeskWithCoder();
  await desk.person.call('handoff_send', createBrief([lane], { objective: 'Add an API.' }));
  const other = createConversation(desk);
  await other.call('handoff_take', { id: 'H-2', lane });
  await desk.person.call('rebrief', { id: 'H-1', note: 'Use UTC.' });
  expect(await other.step()).toBe('');
  expect(await other.hook('Stop')).not.toContain('H-1');
  expect(await coder.step()).toContain('Use UTC.');
});

test('at start and after a compaction, an agent with a lane gets its join text', async () => {
  const { desk, coder } = await createDeskWithCoder();
  const briefing = /coder joined[^]*Your current brief, H-1/;
  expect(await coder.hook('SessionStart', { source: 'compact' })).toMatch(briefing);
  expect(await coder.step()).toBe('');
  expect(await createConversation(desk, { HANDOFF_DESK_LANE: 'Coder ' }).hook('SessionStart')).toMatch(
    briefing,
  );
});

test('a stop with work left is answered once for each reason, and not while the person is asked', async () => {
  const { desk, coder } = await createDeskWithCoder();
  expect(await coder.hook('Stop')).toContain('H-1 is still active');
  expect(await coder.hook('Stop')).toBe('');

  await desk.person.call('handoff_send', createBrief(['coder'], { objective: 'Add an API.' }));
  await coder.call('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  expect(await coder.hook('Stop')).toContain('H-2 is accepted and waits');
  expect(await coder.hook('Stop')).toBe('');

  await coder.call('handoff_take');
  await coder.call('record', { kind: 'blocker', text: 'Which version?' });
  expect(await coder.hook('Stop')).toBe('');
});

test('the lane shows needs you, limited and ended, until someone works as it again', async () => {
  const { desk, coder } = await createDeskWithCoder();
  for (const [event, fields, status] of [
    ['Notification', {}, 'needs-you'],
    ['PostToolUse', {}, 'working'],
    ['StopFailure', { error: 'server_error' }, 'working'],
    ['StopFailure', { error: 'rate_limit' }, 'limited'],
    ['SessionEnd', {}, 'limited'],
    ['UserPromptSubmit', {}, 'working'],
    ['SessionEnd', {}, 'ended'],
  ]) {
    await coder.hook(event, fields);
    expect([event, await fetchLaneStatus(desk, 'coder')]).toEqual([event, status]);
  }
  await desk.lane('coder')('join');
  expect(await fetchLaneStatus(desk, 'coder')).toBe('working');
});

test('real token use feeds the advisory, and a context that has shrunk gets the join text', async () => {
  const { desk, coder } = await createDeskWithCoder();
  const path = join(createScratchDirectory(), 'transcript.jsonl');
  const formatUsage = (tokens) =>
    JSON.stringify({ message: { usage: { input_tokens: 5, cache_read_input_tokens: tokens } } });
  writeFileSync(
    path,
    `${'x'.repeat(500_000)}\n${formatUsage(10)}\n${formatUsage(90_000)}\n{"message":{"usage":{"input_tok`,
  );
  await coder.step({ transcript_path: path });
  const [lane] = (await desk.person.list('lanes')).items;
  expect(lane.compaction.advice).toContain('90,005 tokens, past 70,000');

  writeFileSync(path, formatUsage(9000));
  expect(await coder.step({ transcript_path: path })).toMatch(/^(?![^]*Compaction)[^]*Your current brief/);
});

test("Cursor's hooks, in the form that its docs give", async () => {
  const desk = createTestDesk();
  await desk.person.call('handoff_send', createBrief(['cursor']));
  const reply = await (await desk.agent(undefined, { product: 'cursor-vscode' }))('handoff_take');
  const hook = async (event, fields) => {
    const input = JSON.stringify({ conversation_id: 'c-1', workspace_roots: [desk.root], ...fields });
    return (await runHook(['cursor', event], `\uFEFF${input}`, { cwd: createScratchDirectory() })).stdout;
  };
  const tool_output = JSON.stringify({ content: [{ type: 'text', text: reply }] });
  await hook('postToolUse', { tool_name: 'MCP:handoff_take', tool_output });
  expect(await hook('stop', { status: 'aborted' })).toBe('');
  expect(JSON.parse(await hook('stop', { status: 'completed' })).followup_message).toContain('H-1 is still');
  await hook('preCompact', {});
  expect(JSON.parse(await hook('postToolUse', { tool_name: 'Shell' })).additional_context).toContain(
    'cursor joined',
  );
});
