// The main job from end to end, in one window, from the packaged extension.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterAll, expect, test } from 'vitest';
import { getLauncherPath } from '../../src/agents/launcher-script.ts';
import { createBrief, createToolCaller } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';

const editor = await openEditor({
  'src/links.ts': 'const one = 1;\nconst two = 2;\nconst three = 3;\nconst four = 4;\n',
});
const { desk } = editor;
const [handoffs, lanes, findings] = ['Handoffs', 'Lanes', 'Findings'].map((title) => editor.view(title));
const readRows = async (view) => (await view.text()).replaceAll(/ · \d+ tokens · AGE/g, '');
const getHomePath = (path) => join(editor.env.HOME, path);
const clients = [];
let planner, coder, reviewer;

afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  for (const path of ['.claude', '.claude.json']) rmSync(getHomePath(path), { recursive: true, force: true });
});

/** Starts the server exactly as Claude Code's config says. */
async function connectAsClaude(lane) {
  const { command, args } = JSON.parse(readFileSync(getHomePath('.claude.json'), 'utf8')).mcpServers.handoffs;
  const client = new Client({ name: 'claude-code', version: '1' });
  clients.push(client);
  await client.connect(new StdioClientTransport({ command, args, cwd: desk.root, env: editor.env }));
  const call = createToolCaller(client);
  await call('join', { lane, role: `the ${lane}` });
  return call;
}

test('the person connects Claude Code, and its lanes appear', async () => {
  await handoffs.pane.getByRole('button', { name: 'Connect Agents' }).click();
  await editor.pick('Claude Code');
  await editor.quickInput.getByRole('button', { name: 'OK' }).click();
  await editor.pick('Write these changes');
  await editor.notification('Connected Claude Code').waitFor();
  planner = await connectAsClaude('planner');
  coder = await connectAsClaude('coder');
  await expect
    .poll(() => lanes.text())
    .toMatch(/^planner \| working · the planner · claude · main.*\ncoder \| working/);
});

test('a brief appears with a badge, and one click opens its file at its lines', async () => {
  await planner('handoff_send', createBrief('coder', { artifacts: ['src/links.ts:2-3'] }));
  await expect
    .poll(() => readRows(handoffs))
    .toMatch(/^Needs review \| 1\n {2}planner → coder \| Make short links expire.\n {4}src\/links.ts:2-3/);
  await expect.poll(editor.badge).toBe(1);
  await editor.page.locator('.statusbar').getByText('1 to review').waitFor();
  await handoffs.click('src/links.ts');
  await expect
    .poll(() => editor.activeEditor())
    .toMatchObject({ path: desk.path('src/links.ts'), lines: [2, 3] });
});

test('the person re-briefs it, and the waiting coder takes the new revision and returns', async () => {
  const woken = coder('wait', { seconds: 50 });
  await expect.poll(() => lanes.text()).toContain('coder | waiting');
  await editor.run('notifications.clearAll');
  await handoffs.inline('Make short', 'Re-brief');
  await editor
    .webview()
    .getByRole('textbox', { name: 'Boundaries' })
    .fill('No new dependencies.\nKeep the API.');
  await editor.webview().getByRole('textbox', { name: 'Note' }).fill('Mind the callers.');
  await editor.webview().getByRole('button', { name: 'Send Re-brief' }).click();
  expect(await woken).toContain('H-1');
  expect(await coder('handoff_take')).toMatch(/revision 2[^]*Keep the API\./);
  await expect.poll(() => lanes.text()).toContain('\n  Make short links expire. | H-1');
  await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Links last thirty days.' });
  await editor.webview().getByText('Links last thirty days.').waitFor();
  await expect.poll(() => readRows(handoffs)).toMatch(/^Returned \| 1/);
});

test('a reviewer reports a finding, and one click opens its line', async () => {
  reviewer = await connectAsClaude('reviewer');
  await reviewer('review', {
    subject: 'H-1',
    findings: [{ severity: 'high', title: 'Off by one', file: 'src/links.ts', line: 4 }],
  });
  await findings.click('Off by one');
  await expect
    .poll(() => editor.activeEditor())
    .toMatchObject({ path: desk.path('src/links.ts'), lines: [4, 4] });
});

test('a second handoff is rejected, and its sender reads the reason', async () => {
  await planner('handoff_send', createBrief('coder', { objective: 'Rewrite it all.' }));
  await handoffs.inline('Rewrite it all', 'Reject');
  await editor.answer('Reject H-2', 'Too much at once.');
  await expect.poll(() => planner('wait', { seconds: 1 })).toContain('Reason: Too much at once.');
});

test("VS Code's own MCP client completes a handoff with no set-up", async () => {
  await editor.run('workbench.mcp.startServer', '*');
  const listToolNames = () => editor.evaluate((vscode) => vscode.lm.tools.map(({ name }) => name));
  await expect.poll(listToolNames).toContain('mcp_handoffs_handoff_send');
  const invokeTool = (tool, input) =>
    editor.evaluate(
      async (vscode, name, options) => (await vscode.lm.invokeTool(name, options)).content[0].value,
      `mcp_handoffs_${tool}`,
      { input },
    );
  async function confirmTool(tool, input) {
    const reply = invokeTool(tool, input);
    await editor.dialog.getByRole('button', { name: /^(Yes|Allow)/ }).click();
    return reply;
  }
  expect(await invokeTool('get', { id: 'H-1' })).toContain('Links last thirty days.');

  await desk.person.call('handoff_send', createBrief('GitHub Copilot', { objective: 'Name the module.' }));
  expect(await confirmTool('handoff_take', {})).toMatch(/^H-3 taken by copilot/);
  await confirmTool('handoff_return', { id: 'H-3', status: 'done', summary: 'It is called links.' });
  expect(await desk.person.text('get', { id: 'H-3' })).toContain('It is called links.');
  expect((await desk.person.list('lanes')).items).toContainEqual(
    expect.objectContaining({ id: 'copilot', product: 'copilot-chat' }),
  );
  await handoffs.inline('Name the module', /^Sign Off$/);
});

test('after a reload and kill -9 of the host, everything is still there and work goes on', async () => {
  await handoffs.click('Make short');
  await editor.webview().getByText('Links last thirty days.').waitFor();
  // The Agent Host starts a server without resolving it, so the launcher must be there before any start.
  const launcher = getLauncherPath({ platform: process.platform, home: editor.env.HOME, env: editor.env });
  rmSync(launcher);
  await editor.reload();
  await expect.poll(() => existsSync(launcher)).toBe(true);
  await editor.webview().getByText('Links last thirty days.').waitFor();
  const { pid } = await desk.person.endpoint();
  await desk.stopHost('SIGKILL');

  await planner('handoff_send', createBrief('docs', { objective: 'Write it up.' }));
  expect((await desk.person.endpoint()).pid).not.toBe(pid);
  await handoffs.toggle('History');
  await expect.poll(() => readRows(handoffs)).toBe(`Needs review | 1
  planner → docs | Write it up.
Returned | 1
  planner → coder | Make short links expire.
History | 2
  you → copilot | Name the module.
  planner → coder | rejected · Rewrite it all.`);
  await expect.poll(() => findings.text()).toContain('Off by one');
  await expect.poll(editor.badge).toBe(2);
});

test('a second window, on a linked worktree, shares the desk', async () => {
  const worktree = join(mkdtempSync(join(desk.root, '..', 'other-')), 'feature');
  desk.git('worktree', 'add', '--quiet', worktree);
  const second = await editor.openAnother(worktree);
  await second.view('Handoffs').inline('Write it up', 'Accept');
  await handoffs.row('Queued').waitFor();
  await handoffs.inline('Make short', /^Sign Off$/);
  for (const window of [editor, second]) {
    await expect
      .poll(() => readRows(window.view('Handoffs')))
      .toMatch(/^Queued \| 1\n.*Write it up.\nHistory \| 3/);
    await expect.poll(window.badge).toBe(0);
  }
  await second.close();
});
