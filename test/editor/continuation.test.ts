import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { writeTree } from '../agents/connect-target.ts';
import { createConversation } from '../agents/hook-runner.ts';
import { createBrief } from '../support/desk.ts';
import { openRepository } from '../support/repository.ts';
import { claude, createStalledTranscript } from '../support/transcripts.ts';
import { getRepositoryFingerprint, setGitIdentity, readRepositoryFile } from '../support/worktrees.ts';
import { openEditor } from './harness/index.ts';

// Stand-ins that note how they were started. test/clients runs the real programs on the same commands.
const STUB_AGENT = '#!/bin/sh\necho "${0##*/}|${PWD##*/}|$*" | tee -a "$HOME/started"\nexec cat\n';
const FILES = { 'src/links.ts': 'before\n', '.gitignore': '.env\nset-up\n', '.worktreeinclude': '.env\n' };

const editor = await openEditor(FILES, {
  async before(desk) {
    writeTree(process.env['HOME'], { '.local/bin/claude': STUB_AGENT, '.local/bin/codex': STUB_AGENT });
    await desk.cli(['connect', 'claude', 'codex', '--yes']);
  },
});
const { desk } = editor;
const getHomePath = (path) => join(editor.env.HOME, path);
const setSetupCommand = (command) =>
  editor.evaluate(
    (vscode, value) =>
      vscode.workspace.getConfiguration('handoffDesk').update('worktrees.setup', value ?? undefined, true),
    command,
  );
// Kill All Terminals does not return once a task has ended in one.
const closeTerminals = () =>
  editor.evaluate(({ window }) => window.terminals.forEach((terminal) => terminal.dispose()));
afterAll(async () => {
  await setSetupCommand(null);
  await closeTerminals();
  for (const path of ['.local/bin', '.claude', '.claude.json', '.codex', 'started'])
    rmSync(getHomePath(path), { recursive: true, force: true });
});

const [handoffs, lanes] = [editor.view('Handoffs'), editor.view('Lanes')];
const readLastStart = () =>
  existsSync(getHomePath('started'))
    ? readFileSync(getHomePath('started'), 'utf8').trim().split('\n').at(-1)
    : '';
const getButton = (name) => editor.webview().getByRole('button', { name });
async function resetWindow() {
  await closeTerminals();
  for (const command of ['closeAllEditors', 'closePanel']) await editor.run(`workbench.action.${command}`);
  await editor.run('notifications.clearAll');
}

test('Continue In… drafts from a conversation that never used the desk, and starts the other agent', async () => {
  const first = createConversation(desk);
  claude.save(desk.root, createStalledTranscript(desk.root), { id: first.id });
  desk.write({ 'src/links.ts': 'expiresAt\n' });
  await editor.start('handoffDesk.continueIn');
  await editor.pick('Usage limit reached.');
  await getButton('Continue in Codex').waitFor();
  expect(await editor.webview().getByLabel('Where the work stands').inputValue()).toContain(
    '- [ ] Answer 410',
  );
  await editor.screenshot('continue-draft');
  await editor.webview().getByLabel('Boundaries').fill('No migrations.');
  await editor.webview().locator('body:not(.waiting)').waitFor();
  await editor.reloadAtOnce();
  await editor.start('handoffDesk.continueIn');
  await editor.pick('has your draft');
  await expect.poll(() => editor.webview().getByLabel('Boundaries').inputValue()).toBe('No migrations.');
  await editor.reload();
  await expect.poll(() => editor.webview().getByLabel('Boundaries').inputValue()).toBe('No migrations.');
  await getButton(/^Read all/).click();
  await expect.poll(async () => (await editor.activeEditor()).text).toContain('zebra42');
  const { text: shown } = await editor.activeEditor();
  expect(desk.person.deskExists).toBe(false);

  await editor.run('workbench.action.closeActiveEditor');
  await getButton('Continue in Codex').click();
  await expect.poll(readLastStart).toMatch(/^codex\|my shop\|.*handoff_take with id H-1 and lane codex,/);
  expect(await desk.lane('codex')('handoff_take', { id: 'H-1' })).toContain('Boundaries: No migrations.');
  expect((await desk.person.call('artifact_text', { id: 'A-1' })).content).toBe(shown);
  expect(await first.hook('UserPromptSubmit')).toContain('has moved');
  await resetWindow();
});

test('a lane that turns limited is offered it', async () => {
  const agent = createConversation(desk);
  claude.save(desk.root, [claude.asks('Write the release notes.'), claude.hitsLimit()], { id: agent.id });
  await agent.call('join', { lane: 'writer' });
  await agent.hook('StopFailure', { error: 'rate_limit' });
  await editor.notification('writer has hit its usage limit').getByText('Continue In…').click();
  await editor.webview().getByRole('heading', { name: 'Write the release notes.' }).waitFor();
  await getButton('Discard').click();
  await editor.page.locator('.tab').filter({ hasText: 'Continue:' }).waitFor({ state: 'detached' });
  expect((await desk.person.list('handoffs')).items).toHaveLength(1);
});

const api = openRepository(join(`${desk.root}.worktrees`, 'api'));

test('Accept and Start in New Worktree carries changes, copies included files and runs the set-up', async () => {
  for (const view of ['Findings', 'Tasks']) await editor.view(view).collapse();
  await setSetupCommand({ 'my shop': 'cat .env > set-up', '*': 'false' });
  desk.write({ '.env': 'PORT=1\n' });
  const before = getRepositoryFingerprint(desk);
  await desk.lane('planner')('handoff_send', createBrief('api', { objective: 'Add the route.' }));
  await handoffs.menu('planner → api', 'Accept and Start in New Worktree');
  await editor.pick(/^Claude Code/);
  await editor.quickInput.getByText('Carry them over').waitFor();
  await editor.screenshot('worktree-carry');
  await editor.pick('Carry them over');
  await expect.poll(readLastStart).toMatch(/^claude\|api\|.*H-2 and lane api,/);
  expect([readRepositoryFile(api, 'src/links.ts'), readRepositoryFile(api, 'set-up')]).toEqual([
    'expiresAt\n',
    'PORT=1\n',
  ]);
  expect(getRepositoryFingerprint(desk)).toEqual(before);
});

test('Open Work shows where each lane stands, and resumes it or starts it afresh', async () => {
  const agent = createConversation({ root: api.root });
  await agent.call('handoff_take', { id: 'H-2', lane: 'api' });
  await agent.hook('Stop', { last_assistant_message: 'The route is in. Should it need a **login**?' });
  await agent.hook('SessionEnd');
  await resetWindow();
  await lanes.titleAction('Show Open Work');
  const card = editor.webview().getByRole('region', { name: 'api' });
  await card.getByText('Should it need a **login**?').waitFor();
  await card.getByRole('button', { name: 'src/links.ts' }).waitFor();
  desk.git('commit', '--quiet', '--allow-empty', '--message', 'Over the weekend');
  await card.getByText('main has moved on by 1 commit').waitFor();
  await editor.screenshot('open-work');

  await card.getByRole('button', { name: 'Resume Conversation' }).click();
  await expect.poll(readLastStart).toBe(`claude|api|--resume ${agent.id}`);
  await card.getByRole('button', { name: 'Start Fresh' }).click();
  await expect.poll(readLastStart).toMatch(/^claude\|api\|.*join with lane api,/);
  await resetWindow();
});

test('after a failed set-up, nothing starts unless the person says so', async () => {
  await setSetupCommand('exit 3');
  await desk.lane('planner')('handoff_send', createBrief('ui'));
  await handoffs.menu('planner → ui', 'Accept and Start in New Worktree');
  await editor.pick(/^Codex/);
  await editor.pick('Start from the last commit');
  await editor.dialog.getByText('failed with exit code 3').waitFor();
  expect(readLastStart()).not.toContain('H-3');
  await editor.dialog.getByRole('button', { name: 'Start Anyway' }).click();
  await expect.poll(readLastStart).toMatch(/^codex\|ui\|.*H-3/);
  expect(readFileSync(join(`${desk.root}.worktrees`, 'ui', 'src/links.ts'), 'utf8')).toBe('before\n');
});

test("removing a merged worktree closes its lane's terminal, and no other", async () => {
  const listTerminals = () => editor.evaluate(({ window }) => window.terminals.map(({ name }) => name));
  const ui = openRepository(join(`${desk.root}.worktrees`, 'ui'));
  const agent = desk.lane('ui', { cwd: ui.root });
  await agent('handoff_take', { id: 'H-3' });
  ui.write({ 'src/button.ts': 'export {};\n' });
  await agent('handoff_return', { id: 'H-3', status: 'done', summary: 'The button is in.' });
  setGitIdentity(desk).commit('Keep mine');
  await editor.evaluate(({ window }) => void window.createTerminal('mine'));
  expect(await listTerminals()).toContain('ui · H-3 · Codex');

  await handoffs.inline('planner → ui', 'Sign Off and Merge');
  await editor.dialog.getByRole('button', { name: 'Sign Off and Merge' }).click();
  await editor.notification('their terminals close').getByText('Remove Worktree').click();
  await editor.dialog.getByText('.env (ignored)').waitFor();
  await editor.dialog.getByRole('button', { name: 'Delete and Remove' }).click();
  await editor.notification('Removed').waitFor();
  await expect.poll(listTerminals).not.toContain('ui · H-3 · Codex');
  expect(await listTerminals()).toContain('mine');
  await resetWindow();
});

test("the page of a limited agent's handoff leads to Continue In…", async () => {
  const agent = createConversation(desk);
  claude.save(desk.root, [claude.asks('Translate the page.'), claude.hitsLimit()], { id: agent.id });
  await desk.person.call('handoff_send', createBrief(['french'], { objective: 'Translate the page.' }));
  await agent.call('handoff_take', { lane: 'french' });
  await agent.hook('StopFailure', { error: 'rate_limit' });
  await handoffs.click('you → french');
  await editor.webview().getByText('The agent of french has hit its usage limit.').waitFor();
  await editor.screenshot('review-limited');
  await getButton('Continue in another agent').click();
  await editor.page.locator('.tab').filter({ hasText: 'Continue:' }).waitFor();
  await getButton('Continue in Codex').waitFor();
});

test('Open Work reaches every handoff of lanes that have not joined', async () => {
  await resetWindow();
  await desk.person.call(
    'handoff_send',
    createBrief(Array.from({ length: 22 }, (_, index) => `absent${index}`)),
  );
  await lanes.titleAction('Show Open Work');
  await getButton(/^Show \d+ More/).waitFor();
  await editor.screenshot('open-work-unassigned');
  await getButton(/^Show \d+ More/).click();
  await editor.webview().getByText('for absent0', { exact: true }).waitFor();
});
