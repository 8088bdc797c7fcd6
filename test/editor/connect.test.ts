import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterAll, expect, test } from 'vitest';
import { writeTree } from '../agents/connect-target.ts';
import { createBrief, createToolCaller } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';

const editor = await openEditor({ 'README.md': '# Shop\n' });
const { desk, page } = editor;
const getHomePath = (path) => join(editor.env.HOME, path);
const readClipboard = () => editor.evaluate((vscode) => vscode.env.clipboard.readText());
const pressOk = () => editor.quickInput.getByRole('button', { name: 'OK' }).click();

// Every test file's window has the same home directory.
function clearHome() {
  for (const path of ['.local/bin', '.claude', '.claude.json', '.gemini'])
    rmSync(getHomePath(path), { recursive: true, force: true });
}
clearHome();
afterAll(clearHome);
await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);

test('Connect Agents shows what it writes, and "restart needed" until the first call', async () => {
  writeTree(editor.env.HOME, {
    '.local/bin/claude': '',
    '.local/bin/gemini': '',
    '.gemini/settings.json': '{\n  oops\n}',
  });
  await editor.view('Handoffs').pane.getByRole('button', { name: 'Connect Agents' }).click();
  await editor.pick('Choose agents and options');
  await editor.quickInput.getByText('installed · its config cannot be read').waitFor();
  await editor.screenshot('connect-agents');
  await page.keyboard.press('Escape');
  await editor.quickInput.waitFor({ state: 'hidden' });

  // The first time, it takes the button and one yes.
  await editor.view('Handoffs').pane.getByRole('button', { name: 'Connect Agents' }).click();
  await expect.poll(async () => (await editor.activeEditor()).text).toContain('+    "handoffs": {');
  expect(existsSync(getHomePath('.claude.json'))).toBe(false);
  await editor.screenshot('connect-preview');
  await editor.pick('Write these changes to 2 files');
  await editor.notification('settings.json was left alone: line 2').waitFor();
  const restart = page.locator('.statusbar').getByText('Claude Code: restart needed');
  await restart.waitFor();
  await editor.screenshot('connect-restart');

  const { command, args } = JSON.parse(readFileSync(getHomePath('.claude.json'), 'utf8')).mcpServers.handoffs;
  const client = new Client({ name: 'claude-code', version: '1' });
  const env = { ...editor.env, PATH: getHomePath('.local/bin') };
  await client.connect(new StdioClientTransport({ command, args, cwd: desk.root, env }));
  await createToolCaller(client)('handoff_send', createBrief('coder'));
  await client.close();
  await restart.waitFor({ state: 'hidden' });
  await editor.notification('Claude Code reached the desk').getByText('Copy a First Prompt').click();
  await expect.poll(readClipboard).toContain('handoffs tools');
});

test('Disconnect Agents takes it out again', async () => {
  await editor.start('handoffDesk.disconnectAgents');
  await editor.pick('Claude Code');
  await pressOk();
  await editor.pick('Write these changes');
  await editor.notification('Disconnected Claude Code').waitFor();
  expect(['.claude.json', '.claude'].filter((path) => existsSync(getHomePath(path)))).toEqual([]);
});

test("Copy Endpoint gives a URL with the agents' token, which cannot decide", async () => {
  await editor.start('handoffDesk.copyEndpoint');
  await editor.pick('URL and token');
  await expect.poll(readClipboard).toContain('Bearer');
  const { url, headers } = JSON.parse(await readClipboard()).mcpServers.handoffs;
  const post = (name) =>
    fetch(new URL(`/api/${name}`, url), { method: 'POST', headers, body: '{"id":"H-1"}' });
  expect([(await post('get')).status, (await post('accept')).status]).toEqual([200, 403]);
});

test('Doctor shows its checks', async () => {
  await editor.run('handoffDesk.doctor');
  const { text } = await editor.activeEditor();
  expect(text).toMatch(/ok +Host +Process[^]*ok +Store +Sound[^]*FAIL +Gemini CLI .*line 2/);
  await editor.screenshot('doctor');
});
