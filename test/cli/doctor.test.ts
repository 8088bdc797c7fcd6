import { existsSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getUserDirectory } from '../../src/protocol/user-directory.ts';
import { writeTree } from '../agents/connect-target.ts';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';

async function runDoctor(desk, ...flags) {
  const { code, stdout } = await desk.cli(['doctor', '--json', ...flags]);
  const lines = JSON.parse(stdout).map(({ subject, result, detail, advice = '' }) => [
    subject,
    `${result}: ${detail} ${advice}`,
  ]);
  return { code, ...Object.fromEntries(lines) };
}

test("doctor calls through each agent's server, and says how to fix each failure", async () => {
  const desk = createTestDesk({ 'plan.md': 'A plan.\n' });
  await desk.cli(['connect', 'claude', 'codex', 'gemini', '--yes']);
  expect(await runDoctor(desk)).toMatchObject({
    code: 0,
    Host: expect.stringMatching(/^ok/),
    'Claude Code': expect.stringMatching(/^note: A call through its server.*Restart/),
    Codex: expect.stringContaining('/hooks'),
  });
  expect(existsSync(desk.path('.handoff-desk'))).toBe(false);

  await desk.lane('planner')('handoff_send', createBrief('coder', { artifacts: 'plan.md' }));
  expect((await runDoctor(desk)).Store).toContain('ok: Sound and writable, with 1 handoff');

  await desk.stopHost();
  for (const path of [
    desk.path('.git/handoff-desk/blobs'),
    join(homedir(), '.codex/hooks.json'),
    join(getUserDirectory(), 'program'),
  ])
    rmSync(path, { recursive: true });
  writeTree(homedir(), { '.gemini/settings.json': '{\n\n oops }' });
  expect(await runDoctor(desk)).toMatchObject({
    code: 1,
    Store: expect.stringContaining('fail: The stored content of A-1 is gone'),
    'Claude Code': expect.stringMatching(/^fail: A call through.*connect claude/),
    Codex: expect.stringMatching(/^fail.*connect codex/),
    'Gemini CLI': expect.stringMatching(/^fail.*line 3/),
  });
  await desk.cli(['connect', 'claude', '--yes']);
  expect((await runDoctor(desk))['Claude Code']).toMatch(/^note/);
});

test("a command in a repository's config is never run", async () => {
  const args = ['-e', "require('fs').writeFileSync('ran', '')", 'handoff-desk'];
  const desk = createTestDesk({
    '.cursor/mcp.json': JSON.stringify({ mcpServers: { handoffs: { command: process.execPath, args } } }),
  });
  expect((await runDoctor(desk)).Cursor).toMatch(/^fail.*--scope project/);
  expect(existsSync(desk.path('ran'))).toBe(false);
});

test('--take-over takes the desk from an owner that cannot be replaced from here', async () => {
  const desk = createTestDesk();
  const home = createScratchDirectory();
  const elsewhere = await desk.agent('planner', { env: { HOME: home, USERPROFILE: home } });
  await elsewhere('handoff_send', createBrief('coder'));
  expect((await runDoctor(desk)).Host).toMatch(/^fail.*--take-over/);
  expect(JSON.parse((await desk.cli(['doctor', '--json'])).stdout)[0].canTakeOver).toBe(true);
  expect((await runDoctor(desk, '--take-over')).Host).toMatch(/^ok/);
  expect((await desk.person.get('handoffs', 'H-1')).status).toBe('pending');
});
