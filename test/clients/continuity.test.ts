import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { requireAgent, createResumeCommand, createLaunchCommand } from '../../src/agents/index.ts';
import { createBrief } from '../support/desk.ts';
import { setGitIdentity, createLaneWorktree, readRepositoryFile } from '../support/worktrees.ts';
import { createDeskWithAgents } from './harness/index.ts';

const FILES = { 'links.js': 'const days = 0;\n' };
const describeInstalled = (product) => ({ agent: requireAgent(product), program: product });
const formatPatch = (lines) => `apply_patch <<'EOF'\n*** Begin Patch\n${lines}\n*** End Patch\nEOF`;
const runJson = async (desk, ...args) =>
  JSON.parse((await desk.cli([...args, '--json'], { env: desk.personEnv() })).stdout);
/** With no approval to wait for. Claude Code offers its task list only to some models. */
const CLAUDE_FLAGS = ['--allowedTools=Edit,Write,Bash', '--model=claude-sonnet-4-5'];

test('Claude Code hits its limit, Codex carries on, and Claude Code is told when it comes back', async () => {
  const desk = await createDeskWithAgents(['claude', 'codex'], FILES);
  const claude = await desk.start('claude', {
    prompt: 'Make links expire.',
    headless: true,
    flags: CLAUDE_FLAGS,
  });
  await claude.callOwnTool('ToolSearch', { query: 'select:TaskCreate,TaskUpdate' });
  for (const subject of ['Store the days', 'Answer 410'])
    await claude.callOwnTool('TaskCreate', { subject, description: '-' });
  await claude.callOwnTool('Read', { file_path: desk.path('links.js') });
  await claude.callOwnTool('Edit', { file_path: desk.path('links.js'), old_string: '0', new_string: '30' });
  await claude.callOwnTool('TaskUpdate', { taskId: '1', status: 'completed' });
  await claude.callOwnTool('Bash', { command: 'echo zebra$((6 * 7))' });
  await claude.endTurn('The days are stored.');
  await claude.waitForExit();
  const continued = await desk.start('claude', {
    launch: { args: ['-p', '--continue', 'Keep old links working.'] },
  });
  await continued.hitLimit();
  await continued.waitForExit();
  expect(desk.person.deskExists).toBe(false);

  const [listed] = await runJson(desk, 'continue');
  expect(listed).toMatchObject({
    title: 'Make links expire.',
    stoppedBy: expect.stringContaining('Quota exceeded'),
  });
  const { id, to } = await runJson(desk, 'continue', listed.id, '--in', 'codex');
  const codex = await desk.start('codex', {
    launch: createLaunchCommand(desk.machine, describeInstalled('codex'), to, id),
  });
  const taken = await codex.call('handoff_take', { id, lane: to });
  expect(taken).toContain(
    'Make links expire.\n\nLater the person asked, in this order:\n- Keep old links working.\n',
  );
  expect(taken).toContain('- [x] Store the days\n- [ ] Answer 410');
  expect(taken).toContain('Its last message:\nThe days are stored.\n\nFiles that it edited: links.js');
  expect(await codex.call('search', { query: 'zebra42', within: id })).toContain('A-1');
  expect(await codex.call('get', { id: 'D-1', key: 'links.js' })).toContain('+const days = 30;');
  // The program's own prompts are in its transcript, and are no part of the conversation.
  expect((await desk.person.call('artifact_text', { id: 'A-1' })).content).not.toContain('system-reminder');

  const resumedAgent = await desk.start('claude', {
    launch: { args: ['-p', '--resume', listed.id, 'Go on.'] },
  });
  await resumedAgent.waitForRequest();
  expect(resumedAgent.requests[0].whole).toContain(
    'has moved. The person gave it to lane codex as H-1, which is now active',
  );
});

test('Codex hits its limit on a handoff, which moves to Claude Code', async () => {
  const desk = await createDeskWithAgents(['claude', 'codex'], FILES);
  await desk.person.call('handoff_send', createBrief('coder'));
  const flags = ['--sandbox=workspace-write', '-c', 'tools.update_plan.enabled=true'];
  const codex = await desk.start('codex', { prompt: 'Take your handoff.', headless: true, flags });
  await codex.call('handoff_take', { lane: 'coder' });
  await codex.callOwnTool('update_plan', { plan: [{ step: 'Answer 410', status: 'in_progress' }] });
  await codex.callOwnTool('exec_command', { cmd: formatPatch('*** Add File: expiry.js\n+export {};') });
  await codex.hitLimit();
  await codex.waitForText(/usage limit/);
  // Until it has gone, it holds the conversation and nothing can resume that.
  await codex.close();

  const preview = await runJson(desk, 'continue', 'codex', '--preview');
  expect(preview).toMatchObject({ held: { id: 'H-1' }, uncommitted: ['expiry.js'] });
  expect(preview.brief.note).toMatch(/usage limit[^]*- \[ ] Answer 410 \(begun\)[^]*edited: expiry\.js/);
  expect(preview.text).not.toContain('environment_context');
  const { id, to } = await runJson(desk, 'continue', 'codex', '--in', 'claude');
  const claude = await desk.start('claude', { headless: true });
  expect(await claude.call('handoff_take', { id, lane: to })).toContain(
    'Objective: Make short links expire.',
  );

  const args = ['exec', '--dangerously-bypass-hook-trust', 'resume', preview.conversation.id, 'Go on.'];
  const resumedAgent = await desk.start('codex', { launch: { args }, headless: true });
  await resumedAgent.waitForRequest();
  expect(resumedAgent.requests[0].whole).toContain('The person gave it to lane claude as H-1');
});

test('an agent in a new worktree is resumed, resolves a conflict from a fresh start, and is merged', async () => {
  const desk = setGitIdentity(await createDeskWithAgents(['claude'], FILES));
  const api = await createLaneWorktree(desk, 'api');
  await desk.person.call('handoff_send', createBrief('api'));
  const startClaude = (launch) =>
    desk.start('claude', { launch, cwd: api.root, flags: ['--allowedTools=Bash'] });
  const first = await startClaude(
    createLaunchCommand(desk.machine, describeInstalled('claude'), 'api', 'H-1'),
  );
  await first.call('handoff_take', { id: 'H-1', lane: 'api' });
  await first.callOwnTool('Bash', { command: 'echo "const days = 30;" > links.js' });
  await first.endTurn('Pausing.');
  expect(await first.waitForRequest()).toContain('H-1 is still active');
  await first.endTurn('Is 30 days right?');
  await first.waitForText('Is 30 days right?');
  await expect
    .poll(async () => (await runJson(desk, 'open-work'))[0].lastWords?.text)
    .toBe('Is 30 days right?');
  await first.close();

  desk.write({ 'links.js': 'const days = 7;\n' });
  desk.commit('Over the weekend');
  const [lane] = await runJson(desk, 'open-work');
  expect(lane).toMatchObject({
    distance: 'main has moved on by 1 commit',
    git: { uncommitted: ['links.js'] },
  });
  const resumed = await startClaude(
    createResumeCommand(desk.machine, describeInstalled('claude'), lane.conversation),
  );
  await resumed.waitForText('Is 30 days right?');
  await resumed.type('Yes, finish.');
  await resumed.call('handoff_return', { id: 'H-1', lane: 'api', status: 'done', summary: '30 days.' });
  await resumed.close();
  const runMerge = () => desk.cli(['merge', 'H-1', '--remove-worktree'], { env: desk.personEnv() });
  expect((await runMerge()).stdout).toContain('main is as it was');

  const fresh = await startClaude(createLaunchCommand(desk.machine, describeInstalled('claude'), 'api'));
  expect(await fresh.call('join', { lane: 'api' })).toContain('Ready for handoff_take: H-1');
  expect(await fresh.call('handoff_take', { id: 'H-1' })).toContain('conflicts with main in:\n- links.js');
  await fresh.callOwnTool('Bash', { command: 'git merge --strategy-option=ours --no-edit main' });
  await fresh.call('handoff_return', { id: 'H-1', status: 'done', summary: 'Merged main.' });
  await fresh.close();
  expect((await runMerge()).code).toBe(0);
  expect([readRepositoryFile(desk, 'links.js'), existsSync(api.root)]).toEqual(['const days = 30;\n', false]);
});
