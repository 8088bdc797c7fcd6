import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import {
  createBrief,
  openTestDesk,
  createTestDesk,
  program,
  createScratchDirectory,
} from '../support/desk.ts';
import { runInTerminal } from '../support/terminal.ts';

const runJsonCommand = async (desk, ...args) => JSON.parse((await desk.cli([...args, '--json'])).stdout);

test("with no terminal, a decision needs the person's token", async () => {
  const desk = createTestDesk();
  await desk.lane('planner')('handoff_send', createBrief(['a', 'b', 'c']));
  const { token } = await runJsonCommand(desk, 'endpoint');
  for (const env of [{}, { HANDOFF_DESK_TOKEN: token }, { HANDOFF_DESK_TOKEN: 'wrong' }])
    expect((await desk.cli(['accept', 'H-1'], { env })).code).toBe(1);
  expect((await desk.cli(['endpoint', '--person'])).code).toBe(1);

  const runAsPerson = async (...args) => (await desk.cli(args, { env: desk.personEnv() })).stdout;
  expect(await runAsPerson('accept', 'h-1')).toBe('H-1 accepted for a.\n');
  expect(await runAsPerson('reject', 'H-2', '--reason', 'No')).toBe('H-2 rejected.\n');
  expect(await runAsPerson('rebrief', 'H-3', '--note', 'Smaller')).toContain('revision 2');
  await desk.lane('a')('handoff_return', { id: 'H-1', status: 'declined', summary: 'Not mine' });
  expect(await runAsPerson('signoff', 'H-1')).toBe('H-1 signed off.\n');
  const listed = await runJsonCommand(desk, 'list', 'handoffs');
  expect(listed.map(({ id, status }) => `${id} ${status}`)).toEqual([
    'H-3 accepted',
    'H-2 rejected',
    'H-1 declined',
  ]);
});

// util-linux's `script` gives a command a terminal.
test.runIf(process.platform === 'linux').each([
  ['H-1', 'y', 'accepted'],
  ['1', 'y', 'accepted'],
  ['H-1', '', 'pending'],
])(
  'on a terminal, accept %s shows the brief and the answer "%s" leaves it %s',
  async (id, answer, status) => {
    const desk = createTestDesk();
    await desk.lane('planner')('handoff_send', createBrief('coder'));
    const terminal = runInTerminal(`accept ${id}`, { cwd: desk.root });
    await terminal.answer('[y/N]', answer);
    expect((await terminal.ended()).shown).toMatch(/Make short links expire[^]*\[y\/N\]/);
    expect((await runJsonCommand(desk, 'show', 'H-1')).status).toBe(status);
  },
);

test("list, show, search and log print for people and for scripts, and an agent's text cannot emit control characters", async () => {
  const desk = createTestDesk();
  const objective = 'Marzipan \u001B[2J\u001B]0;title\u0007 \u202Eevil';
  for (const group of ['a', 'b'])
    await desk.lane('planner')(
      'handoff_send',
      createBrief(
        Array.from({ length: 30 }, (_, n) => group + n),
        { objective },
      ),
    );
  expect(await runJsonCommand(desk, 'list', 'handoffs', '--all')).toHaveLength(60);
  expect(await runJsonCommand(desk, 'list', 'handoffs', '--status', 'done')).toEqual([]);
  expect((await runJsonCommand(desk, 'show', 'h-1')).brief.objective).toBe(objective);
  expect((await runJsonCommand(desk, 'log', 'H-1')).map(({ type }) => type)).toEqual(['handoff.sent']);
  for (const args of [
    ['list', 'handoffs'],
    ['show', 'H-1'],
    ['search', 'marzipan'],
  ]) {
    const { stdout } = await desk.cli(args);
    expect(stdout).toContain('Marzipan');
    for (const control of ['\u001B', '\u0007', '\u202E']) expect(stdout).not.toContain(control);
  }
  expect(await desk.cli(['show', 'H-99'])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('no H-99'),
  });
});

test('serve runs the host in the foreground until it is told to stop', async () => {
  const desk = createTestDesk();
  const host = spawn(process.execPath, [program, 'serve'], { cwd: desk.root });
  onTestFinished(() => void host.kill('SIGKILL'));
  await once(host.stdout, 'data');
  expect((await desk.person.endpoint()).pid).toBe(host.pid);
  expect((await desk.cli(['serve'])).stderr).toContain('already serves this desk');
});

test('a desk that was copied in is read, but hands out no work until it is trusted', async () => {
  const original = createTestDesk();
  await original.person.call('handoff_send', createBrief('coder'));
  await original.stopHost('SIGTERM');
  const root = join(createScratchDirectory(), 'copy');
  cpSync(original.root, root, { recursive: true });
  const copy = openTestDesk(root);
  const coder = copy.lane('coder');
  expect(await coder('list', { kind: 'handoffs' })).toContain('H-1 accepted');
  expect(await coder('wait', { seconds: 0 })).not.toContain('H-1');
  await expect(coder('handoff_take')).rejects.toThrow('until the person trusts it');
  await copy.cli(['trust'], { env: copy.personEnv() });
  expect(await coder('handoff_take')).toMatch(/^H-1 taken/);
});
