import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, test } from 'vitest';
import { readTree, writeTree } from '../agents/connect-target.ts';
import { createBrief, createTestDesk, createScratchDirectory, createToolCaller } from '../support/desk.ts';

test('connect shows its changes, writes them with --yes, and the server that it wrote reaches the desk', async () => {
  const desk = createTestDesk();
  const refused = await desk.cli(['connect', 'claude']);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--yes') });
  expect(refused.stdout).toContain('"handoffs": {');
  expect(readTree(homedir())).toEqual({});

  expect((await desk.cli(['connect', 'Claude Code', '--yes'])).stdout).toContain('Restart it');
  const { command, args } = JSON.parse(readFileSync(join(homedir(), '.claude.json'), 'utf8')).mcpServers
    .handoffs;
  const client = new Client({ name: 'claude-code', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, cwd: desk.root }));
  expect(await createToolCaller(client)('handoff_send', createBrief('coder'))).toMatch(/^H-1 sent by claude/);
  await client.close();
  expect((await desk.cli(['connect', 'claude'])).stdout).toMatch(/^Claude Code is connected\.\n/);

  expect((await desk.cli(['disconnect', 'claude'])).code).toBe(0);
  expect(readTree(homedir())).toEqual({});
});

test('with no name it connects the agents that are installed, as programs or as extensions', async () => {
  const home = createScratchDirectory();
  const gemini = process.platform === 'win32' ? 'gemini.cmd' : 'gemini';
  writeTree(home, {
    [`bin/${gemini}`]: '',
    '.vscode-server/extensions/openai.chatgpt-1.2.0/package.json': '',
  });
  const env = { HOME: home, USERPROFILE: home, PATH: join(home, 'bin') };
  const { stdout } = await createTestDesk().cli(['connect', '--yes'], { env });
  expect(stdout).toContain('Codex is connected');
  expect(stdout).toContain('Gemini CLI is connected');
  expect(stdout).not.toContain('Cursor');
});

test('an unknown agent is refused, with the names that are known', async () => {
  const { code, stderr } = await createTestDesk().cli(['connect', 'cluade', '--yes']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('claude, codex, copilot, gemini, cursor')]);
});

test("a bridge that Cursor starts in the home directory uses the workspace folder's desk", async () => {
  const desk = createTestDesk();
  const cases = [
    [homedir(), desk.root],
    [homedir(), `~/${relative(homedir(), desk.root)}`],
    // Cursor's command-line agent starts it in the workspace, and need not expand the placeholder.
    [desk.root, '${workspaceFolder}'],
  ];
  for (const [index, [cwd, workspace]] of cases.entries()) {
    const cursor = await desk.agent('cursor', { cwd, env: { HANDOFF_DESK_WORKSPACE: workspace } });
    const objective = `Write page ${index}.`;
    await cursor('handoff_send', createBrief('coder', { objective }));
    expect((await desk.person.list('handoffs')).items[0].objective).toBe(objective);
  }
});
