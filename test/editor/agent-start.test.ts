import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { writeTree } from '../agents/connect-target.ts';
import { createBrief } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';

// A stand-in for Claude Code that notes how it was started. test/clients runs the real one on the same command.
const STUB_AGENT =
  '#!/bin/sh\necho "${PWD##*/}|$ELECTRON_RUN_AS_NODE|$*" | tee -a "$HOME/started"\nexec tee -a "$HOME/typed"\n';

const editor = await openEditor(
  { 'README.md': '# Shop\n' },
  {
    async before(desk) {
      writeTree(process.env['HOME'], { '.local/bin/claude': STUB_AGENT });
      await desk.cli(['connect', 'claude', '--yes']);
      await desk.cli(['connect', 'claude', '--yes', '--scope', 'project']);
    },
  },
);
const { desk, page } = editor;
const getHomePath = (path) => join(editor.env.HOME, path);
afterAll(() => {
  for (const path of ['.local/bin', '.claude', '.claude.json', 'started', 'typed'])
    rmSync(getHomePath(path), { recursive: true, force: true });
});
await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);

const [handoffs, lanes] = [editor.view('Handoffs'), editor.view('Lanes')];
const readStarts = () =>
  existsSync(getHomePath('started')) ? readFileSync(getHomePath('started'), 'utf8').trim().split('\n') : [];
const readStartedIds = () =>
  readStarts()
    .map((line) => /H-\d+/.exec(line)[0])
    .sort();
const sendBrief = (to, objective, overrides = {}) =>
  desk.lane('planner')('handoff_send', createBrief(to, { objective, ...overrides }));
const getActiveTerminal = () => editor.evaluate((vscode) => vscode.window.activeTerminal?.name);
const closeTerminals = () => editor.run('workbench.action.terminal.killAll');
const returnHandoff = (lane, id) =>
  desk.lane(lane)('handoff_return', { id, status: 'done', summary: 'Done.' });

test("Accept and Start asks once for a selection, and opens each agent in its lane's worktree", async () => {
  desk.git('worktree', 'add', '--quiet', '-b', 'api', desk.path('../api-tree'));
  const older = await desk.agent('api', { cwd: desk.path('../api-tree') });
  await older('join');
  await sendBrief('api', 'Add the route.');
  await sendBrief('ui', 'Add the button.');
  // The rule by which the Python extensions activate an environment in a new terminal.
  await editor.evaluate((vscode) => {
    vscode.window.onDidOpenTerminal(
      (terminal) => terminal.creationOptions.hideFromUser || terminal.sendText('source .venv/bin/activate'),
    );
  });
  await handoffs.click('Add the route');
  await handoffs.click('Add the button', { modifiers: ['Control'] });
  await handoffs.menu('Add the button', /^Accept and Start$/);
  await editor.quickInput.getByText('Copy a prompt').waitFor();
  await editor.screenshot('start-choice');
  await editor.pick('Claude Code');

  const formatPrompt = (id, lane) =>
    `Call the handoffs MCP tool handoff_take with id ${id} and lane ${lane}, then do what its reply says.`;
  await expect
    .poll(() => readStarts().sort())
    .toEqual([`api-tree||${formatPrompt('H-1', 'api')}`, `my shop||${formatPrompt('H-2', 'ui')}`]);
  await expect(older('handoff_take', { id: 'H-1' })).rejects.toThrow('reserved for a fresh agent');
  await handoffs.click('Add the button');
  await editor.webview().getByText('A fresh agent is starting on this').waitFor();
  expect(await editor.webview().getByRole('button', { name: 'Start Agent' }).count()).toBe(0);
  await editor.screenshot('start-terminals');

  await desk.lane('ui')('handoff_take', { id: 'H-2' });
  const entries = editor.webview().getByRole('region', { name: 'Timeline' }).locator('li > div');
  await expect
    .poll(() => entries.allInnerTexts())
    .toEqual([expect.stringContaining('sent it'), 'You accepted it', 'ui took it']);
  await editor.run('workbench.action.closeAllEditors');
});

test("a lane's row reveals its terminal, and closing that frees the handoff", async () => {
  await lanes.inline(/^api/, 'Show Terminal');
  await expect.poll(getActiveTerminal).toBe('api · H-1 · Claude Code');
  await editor.evaluate((vscode) => vscode.window.activeTerminal.sendText('first input'));
  await expect.poll(() => readFileSync(getHomePath('typed'), 'utf8')).toBe('first input\n');
  await closeTerminals();
  await expect.poll(() => desk.lane('api')('handoff_take')).toContain('H-1 taken');
  await Promise.all([returnHandoff('api', 'H-1'), returnHandoff('ui', 'H-2')]);
});

test('the choice is remembered, and work that comes after other work starts when that is done', async () => {
  await desk.person.call('handoff_send', createBrief(['db']));
  await sendBrief('ui', 'Show the date.', { after: 'H-3' });
  await handoffs.click('Show the date');
  await editor
    .webview()
    .getByRole('button', { name: /Accept and Start$/ })
    .click();
  await editor.notification('starts when H-3 is done').waitFor();
  expect(readStartedIds()).not.toContain('H-4');
  await desk.lane('db')('handoff_take');
  await returnHandoff('db', 'H-3');
  await expect.poll(readStartedIds).toContain('H-4');
  await desk.lane('ui')('handoff_take', { id: 'H-4' });
});

test('a lane starts by itself on accept, up to the limit of running agents', async () => {
  await editor.start('handoffDesk.startAutomatically');
  await editor.pick(/^api/);
  await lanes.row('starts by itself').waitFor();
  for (const objective of ['One.', 'Two.', 'Three.'])
    await desk.person.call('handoff_send', createBrief(['api'], { objective }));
  await expect.poll(readStartedIds).toEqual(['H-1', 'H-2', 'H-4', 'H-5', 'H-6']);
  await returnHandoff('ui', 'H-4');
  await expect.poll(readStartedIds).toContain('H-7');
  const { items } = await desk.person.list('events', { limit: 3 });
  expect(items.map(({ type }) => type).slice(0, 2)).toEqual(['reservation.made', 'handoff.returned']);
  await editor.start('handoffDesk.stopStartingAutomatically');
  await editor.pick(/^api/);
  await lanes.row('starts by itself').waitFor({ state: 'hidden' });
});

test('for any other agent it copies one line', async () => {
  await sendBrief('other', 'Write the page.');
  await editor.start('handoffDesk.acceptAndStart');
  await editor.pick('Write the page');
  await editor.pick('Copy a prompt');
  await expect
    .poll(() => editor.evaluate((vscode) => vscode.env.clipboard.readText()))
    .toMatch(/^Call .* H-8 and lane other,.*says\.$/);
});

test('Copilot chat sees one server beside .mcp.json, and is offered Continue in Chat', async () => {
  const listJoinTools = () =>
    editor.evaluate(async (vscode) => {
      await vscode.commands.executeCommand('workbench.mcp.startServer', '*');
      return vscode.lm.tools.map(({ name }) => name).filter((name) => name.endsWith('_join'));
    });
  await expect.poll(listJoinTools).toHaveLength(1);

  const chat = await desk.agent(undefined, { product: 'Visual Studio Code' });
  expect(await chat('handoff_send', createBrief('db', { objective: 'Drop it all.' }))).toContain(
    'H-9 sent by copilot ',
  );
  await desk.person.call('reject', { id: 'H-9', reason: 'No.' });
  const offer = editor.notification('For copilot: H-9 was rejected');
  await offer.waitFor();
  await editor.screenshot('continue-in-chat');
  await offer.getByRole('button', { name: 'Continue in Chat' }).click();
  await page
    .locator('.interactive-session')
    .getByText(/wait.with.lane.copilot/)
    .first()
    .waitFor();
  await editor.screenshot('continue-in-chat-open');
  expect(await listJoinTools()).toHaveLength(1);
});

test("a reload restarts no agent, and a lane's row still reveals its terminal", async () => {
  const before = readStartedIds();
  await editor.reload();
  await editor.run('workbench.view.extension.handoffDesk');
  await expect
    .poll(async () => {
      await lanes.row(/^ui/).locator('.label-name').click();
      return getActiveTerminal();
    })
    .toBe('ui · H-4 · Claude Code');
  await editor.evaluate((vscode) => vscode.window.activeTerminal.sendText('still running'));
  await expect.poll(() => readFileSync(getHomePath('typed'), 'utf8')).toBe('first input\nstill running\n');
  expect(readStartedIds()).toEqual(before);
  await closeTerminals();
});
