import { lstatSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync, chmodSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import {
  requireAgent,
  AGENTS,
  applyConnect,
  readAgentConnection,
  applyDisconnect,
  planConnect,
  formatChangePreview,
} from '../../src/agents/index.ts';
import { getStateDirectory } from '../../src/agents/machine.ts';
import { clearFirstCallFlag } from '../../src/protocol/first-call.ts';
import { createTestTarget, readTree, writeTree } from './connect-target.ts';

const [claude, codex, gemini] = ['claude', 'codex', 'gemini'].map(requireAgent);
const allOptions = { preApprove: true, instructions: true };
const posixOnly = test.skipIf(process.platform === 'win32');

const USED_HOME = {
  '.claude.json': '{\n  "numStartups": 3,\n  "mcpServers": {}\n}',
  '.claude/settings.json':
    '{\n\t"permissions": { "allow": ["mcp__handoffs"] },\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t{ "hooks": [{ "type": "command", "command": "say done" }] }\n\t\t]\n\t}\n}\n',
  '.codex/config.toml': '# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.other] # keep\r\ncommand = "other"',
  '.copilot/mcp-config.json': '{"mcpServers":{"other":{"command":"other","env":{"KEY":"k"}}}}',
  '.gemini/settings.json':
    '\uFEFF{\r\n    // why\r\n    "mcpServers": {\r\n        "other": { "command": "other" }, // note, with a comma\r\n    },\r\n    "theme": "dark" // last\r\n}\r\n',
  '.cursor/hooks.json': '{ "version": 1, "hooks": {} }\n',
};

describe.each([
  ['an empty home', {}, {}],
  ['a used home', USED_HOME, { 'AGENTS.md': '# Rules\n\nBe kind.' }],
])('in %s', (_, homeFiles, rootFiles) => {
  test.each(['user', 'project'])(
    '%s scope is idempotent, and disconnect restores every byte',
    async (scope) => {
      const target = createTestTarget(homeFiles, rootFiles);
      const plan = await planConnect(target, AGENTS, { ...allOptions, scope });
      expect(readTree(target.machine.home)).toEqual(homeFiles);

      expect(await applyConnect(target, AGENTS, { ...allOptions, scope })).toEqual({ ...plan, problems: [] });
      for (const agent of AGENTS)
        expect(await readAgentConnection(target, agent)).toMatchObject({ state: 'restart-needed', scope });
      expect(await applyConnect(target, AGENTS, { ...allOptions, scope })).toMatchObject({
        changes: [],
        problems: [],
      });
      expect(JSON.stringify(readTree(target.root))).not.toContain('Neil');

      expect((await applyDisconnect(target, AGENTS)).problems).toEqual([]);
      expect(readTree(target.machine.home)).toEqual(homeFiles);
      expect(readTree(target.root)).toEqual(rootFiles);
    },
  );
});

test('a connection needs a restart until the first call, and is outdated when a part goes missing', async () => {
  const target = createTestTarget();
  expect(await readAgentConnection(target, claude)).toEqual({ state: 'disconnected' });
  await applyConnect(target, [claude]);
  clearFirstCallFlag('claude', getStateDirectory(target.machine));
  await applyConnect(target, [claude]);
  expect((await readAgentConnection(target, claude)).state).toBe('connected');
  rmSync(join(target.machine.home, '.claude/settings.json'));
  expect((await readAgentConnection(target, claude)).state).toBe('outdated');
});

test.each([
  ['claude', '.claude/settings.json', '{\n  "a": 1\n  "b": 2\n}', /settings\.json was left alone: line 3 /],
  ['claude', '.claude/settings.json', '{ "hooks": [] }', /hooks should be an object/],
  [
    'claude',
    '.claude.json',
    '{ "mcpServers": { "handoffs": { "command": "x" } } }',
    /another program's server/,
  ],
  ['claude', '.claude.json', Buffer.from('\uFEFF{}', 'utf16le'), /not UTF-8/],
  ['codex', '.codex/config.toml', 'a = 1\nb = = 2\n', /config\.toml was left alone: line 2 /],
  ['codex', '.codex/config.toml', 'mcp_servers = { a = { command = "a" } }\n', /written inline/],
])('%s is left wholly alone when %s cannot be edited (%#)', async (name, file, text, message) => {
  const target = createTestTarget({ [file]: text });
  const before = readTree(target.machine.home);
  const { problems } = await applyConnect(target, [requireAgent(name), gemini]);
  expect(problems).toEqual([{ agent: requireAgent(name), message: expect.stringMatching(message) }]);
  expect(readTree(target.machine.home)).toEqual({ ...before, '.gemini/settings.json': expect.any(String) });
});

test('what the user and Codex add after Connect survives another Connect, and the rest survives Disconnect', async () => {
  const target = createTestTarget();
  const path = join(target.machine.home, '.codex/config.toml');
  await applyConnect(target, [codex]);
  const later = '\n# trusted\n[projects."/a"]\ntrust_level = "trusted"\n';
  writeFileSync(path, `${readFileSync(path, 'utf8')}${later}\n[mcp_servers.handoffs.env]\nA = "b"\n`);

  await applyConnect(target, [codex], { preApprove: true });
  expect(parse(readFileSync(path, 'utf8')).mcp_servers.handoffs).toMatchObject({
    env: { A: 'b' },
    default_tools_approval_mode: 'approve',
  });
  await applyDisconnect(target, [codex]);
  expect(readFileSync(path, 'utf8').trim()).toBe(later.trim());
});

test('the AGENTS.md section stays until the last agent is disconnected', async () => {
  const target = createTestTarget();
  await applyConnect(target, [claude, codex], allOptions);
  await applyDisconnect(target, [claude]);
  expect(readTree(target.root)['AGENTS.md']).toContain('handoff_send');
  await applyDisconnect(target, [codex]);
  expect(readTree(target.root)).toEqual({});
});

test("the preview shows what is added and no other server's secrets", async () => {
  const config = JSON.stringify({ mcpServers: { other: { env: { KEY: 'secret' } } } }, null, 2);
  const preview = formatChangePreview(
    (await planConnect(createTestTarget({ '.claude.json': config }), [claude])).changes,
  );
  expect(preview).toContain('+    "handoffs": {');
  expect(preview).not.toContain('secret');
});

posixOnly('a linked config stays a link and keeps its permissions', async () => {
  const target = createTestTarget({ 'dotfiles/claude.json': '{}' });
  const [real, link] = ['dotfiles/claude.json', '.claude.json'].map((name) =>
    join(target.machine.home, name),
  );
  chmodSync(real, 0o600);
  symlinkSync(real, link);
  await applyConnect(target, [claude]);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(statSync(real).mode & 0o777).toBe(0o600);
  expect(readFileSync(real, 'utf8')).toContain('handoffs');
});

posixOnly("a repository's link to a file outside it is not followed", async () => {
  const target = createTestTarget();
  writeTree(target.directory, { outside: 'mine\n' });
  symlinkSync(join(target.directory, 'outside'), join(target.root, 'AGENTS.md'));
  const { problems } = await applyConnect(target, [], allOptions);
  expect(problems[0].message).toMatch(/outside the repository/);
  expect(readFileSync(join(target.directory, 'outside'), 'utf8')).toBe('mine\n');
});

posixOnly.each([
  ['the file', 'store/settings.json', 0o444],
  ["the link target's directory", 'store', 0o555],
])('when %s is read-only, it is named, and only the other agents change', async (_, readOnly, mode) => {
  const target = createTestTarget({ 'store/settings.json': '{}\n', '.claude/other': '' });
  const resolveInHome = (path) => join(target.machine.home, path);
  symlinkSync(resolveInHome('store/settings.json'), resolveInHome('.claude/settings.json'));
  chmodSync(resolveInHome(readOnly), mode);
  const [plan, outcome] = [
    await planConnect(target, [claude, gemini]),
    await applyConnect(target, [claude, gemini]),
  ];
  chmodSync(resolveInHome(readOnly), 0o755);
  const message = expect.stringContaining(
    `${resolveInHome('.claude/settings.json')} was left alone: ${resolveInHome(readOnly)} is read-only`,
  );
  for (const { problems } of [plan, outcome]) expect(problems).toEqual([{ agent: claude, message }]);
  expect(formatChangePreview(plan.blockedChanges)).toContain('hook claude Stop');
  expect(Object.keys(readTree(target.machine.home)).sort()).toEqual([
    '.claude/other',
    '.gemini/settings.json',
    'store/settings.json',
  ]);
});

posixOnly.each([[{}], [{ '.claude.json': '{ "numStartups": 3 }' }]])(
  "a write that fails restores the agent's other files (%#)",
  async (files) => {
    const target = createTestTarget(files);
    symlinkSync(join(target.directory, 'unmounted/claude'), join(target.machine.home, '.claude'));
    const { problems } = await applyConnect(target, [claude]);
    expect(problems[0].message).toContain('settings.json could not be written, so nothing was changed');
    expect(readTree(target.machine.home)).toEqual(files);
  },
);

test("Cursor is told to pass the workspace folder, beside the user's own variables", async () => {
  const handoffs = { command: '/old/handoff-desk', env: { HANDOFF_DESK_LANE: 'ui' } };
  const target = createTestTarget({ '.cursor/mcp.json': JSON.stringify({ mcpServers: { handoffs } }) });
  await applyConnect(target, [requireAgent('cursor')]);
  expect(JSON.parse(readTree(target.machine.home)['.cursor/mcp.json']).mcpServers.handoffs.env).toEqual({
    HANDOFF_DESK_LANE: 'ui',
    HANDOFF_DESK_WORKSPACE: '${workspaceFolder}',
  });
});
