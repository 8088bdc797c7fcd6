import { afterEach, expect, test, vi } from 'vitest';
import { detectAgentShell } from '../../src/agents/shell.ts';
import { createCommandLine } from '../../src/cli/run.ts';
import { createBrief, createTestDesk, program } from '../support/desk.ts';
import { runInTerminal } from '../support/terminal.ts';

const REFUSAL = 'Only the person can do this, and nothing was changed. Leave it to them.';
const CLAUDE = { CLAUDECODE: '1', CLAUDE_CODE_CHILD_SESSION: '1', CLAUDE_CODE_ENTRYPOINT: 'cli' };

afterEach(() => vi.unstubAllEnvs());

test.each([
  [CLAUDE, 'claude'],
  [{ CLAUDECODE: '1' }, 'claude'],
  [{ ...CLAUDE, TERM_PROGRAM: 'vscode', CLAUDE_CODE_SSE_PORT: '1' }, 'claude'],
  [{ CODEX_THREAD_ID: 'a', CLAUDECODE: '1', TERM_PROGRAM: 'vscode' }, 'codex'],
  [{ COPILOT_CLI: '1' }, 'copilot'],
  [{ COPILOT_AGENT: '1' }, 'copilot'],
  [{ GEMINI_CLI: '1' }, 'gemini'],
  [{ CURSOR_AGENT: '1' }, 'cursor'],
  [{ AI_AGENT: 'other' }, undefined],
  [{ HANDOFF_DESK_LANE: 'api' }, undefined],
])("%j is an agent's shell", (env, product) => {
  expect(detectAgentShell(env)).toEqual(expect.objectContaining(product ? { product } : {}));
  expect(detectAgentShell(env)).toBeDefined();
});

test.each([
  { CLAUDECODE: '', HANDOFF_DESK_LANE: '' },
  { CLAUDECODE: '1', CLAUDE_CODE_SSE_PORT: '1', TERM_PROGRAM: 'vscode' },
  { CODEX_HOME: '/x', GEMINI_CLI_IDE_SERVER_PORT: '1', CURSOR_TRACE_ID: 'a', COPILOT_HOME: '/x' },
])("%j is the person's shell", (env) => expect(detectAgentShell(env)).toBeUndefined());

function listLeafCommands(command, path = []) {
  if (command.commands.length === 0) return [{ command, path }];
  return command.commands.flatMap((child) => listLeafCommands(child, [...path, child.name()]));
}

test("in an agent's shell, only reading and set-up commands reach their action", async () => {
  vi.stubEnv('CODEX_THREAD_ID', 'a');
  const desk = createTestDesk();
  await desk.lane('planner')('join');
  vi.spyOn(process, 'cwd').mockReturnValue(desk.root);
  const cli = createCommandLine({ program });
  const allowed = [];
  for (const { command, path } of listLeafCommands(cli)) {
    const args = command.registeredArguments.filter(({ required }) => required).map(() => 'x');
    const flags = command.options.filter(({ mandatory }) => mandatory).flatMap(({ long }) => [long, 'x']);
    command.action(() => void allowed.push(path.join(' ')));
    await cli
      .parseAsync([...path, ...args, ...flags], { from: 'user' })
      .catch((error) => expect(error.message).toBe(REFUSAL));
  }
  vi.restoreAllMocks();
  expect(allowed.sort((a, b) => a.localeCompare(b)).join(', ')).toBe(
    'connect, demo, doctor, endpoint, hook, list, log, mcp, rules list, search, serve, show, team status, ' +
      'workflow check, workflow save, workflow schema, workflow template',
  );
});

test("neither a terminal nor the person's token lets an agent's shell decide", async () => {
  const desk = createTestDesk();
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  const env = { ...CLAUDE, ...desk.personEnv() };
  for (const command of [
    'accept H-1',
    'endpoint --person',
    'doctor --take-over',
    'connect claude --yes --pre-approve',
  ]) {
    expect(await desk.cli(command.split(' '), { env })).toEqual({
      code: 1,
      stdout: '',
      stderr: `${REFUSAL}\n`,
    });
    const terminal = runInTerminal(command, { cwd: desk.root, env: { ...process.env, ...CLAUDE } });
    expect(await terminal.ended()).toEqual({ code: 1, shown: `${REFUSAL}\r\n` });
  }
  // An agent that sets no marker has no terminal either, and gets no more of a hint.
  expect((await desk.cli(['accept', 'H-1'])).stderr).toBe(`${REFUSAL}\n`);
  expect((await desk.person.get('handoffs', 'H-1')).status).toBe('pending');
});

test("an agent's shell reads what its lane may read", async () => {
  const desk = createTestDesk();
  await desk.lane('planner')('handoff_send', createBrief('coder', { objective: 'Drop the marzipan table.' }));
  const read = async (env, ...args) => {
    const { stdout, stderr } = await desk.cli(args, { env });
    return stdout + stderr;
  };
  const coder = { ...CLAUDE, ...desk.personEnv(), HANDOFF_DESK_LANE: 'coder' };
  for (const args of [
    ['show', 'H-1'],
    ['list', 'handoffs'],
    ['search', 'drop'],
  ]) {
    const [persons, coders] = await Promise.all([{}, coder].map((env) => read(env, ...args, '--json')));
    expect([persons.includes('marzipan'), coders.includes('marzipan')], args[0]).toEqual([true, false]);
  }
  const details = async (env) =>
    JSON.parse(await read(env, 'log', 'H-1', '--json')).map(({ detail }) => detail);
  expect([await details({}), await details(coder)]).toEqual([[expect.any(String)], [null]]);
  expect((await read(coder, 'show', 'H-1')).trim()).toBe(
    await desk
      .lane('coder')('get', { id: 'H-1' })
      .catch(({ message }) => message),
  );
  expect(await read({ HANDOFF_DESK_LANE: 'planner' }, 'show', 'H-1')).toContain('marzipan');
  expect((await desk.person.list('lanes')).items.map(({ id }) => id)).toEqual(['planner']);
  await desk.person.call('accept', { id: 'H-1' });
  expect(await read(coder, 'show', 'H-1')).toContain('marzipan');
});
