import { mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { requireAgent } from '../../../src/agents/index.ts';
import { writeTree } from '../../agents/connect-target.ts';
import { createTestDesk, createScratchDirectory } from '../../support/desk.ts';
import { startScriptedModel } from './model.ts';
import { PROGRAMS } from './programs.ts';
import { isRunning, openTerminal, WAIT_OPTIONS } from './terminal.ts';

/** A directory for PATH that holds the agents and Node, and nothing else of this machine's. */
function createProgramDirectory() {
  const directory = createScratchDirectory();
  for (const [name, { path }] of Object.entries({ ...PROGRAMS, node: { path: process.execPath } }))
    symlinkSync(path, join(directory, name));
  return directory;
}

/**
 * `createTestDesk`, with real agent programs that only `connect` has told about it. They live in the test file's own
 * home directory, so a file's tests run one after another.
 */
export async function createDeskWithAgents(products, files = {}, { connect = true, worktrees = [] } = {}) {
  const home = homedir();
  expect(home, 'a fresh home').toContain(process.env['TEST_SCRATCH']);
  for (const name of readdirSync(home).filter((entry) => /^\.(claude|codex|copilot|gemini)/.test(entry)))
    rmSync(join(home, name), { recursive: true, maxRetries: 10 });

  const desk = createTestDesk(files);
  onTestFinished(async () => {
    for (const pid of products.flatMap((product) => PROGRAMS[product].listDaemonPids?.(home) ?? [])) {
      if (isRunning(pid)) process.kill(pid, 'SIGKILL');
      await vi.waitUntil(() => !isRunning(pid), WAIT_OPTIONS);
    }
    // A hook that still waits would start the host again after the test.
    const countWaitingLanes = async () =>
      (await desk.person.list('lanes', { status: 'waiting' })).items.length;
    if (desk.person.deskExists)
      await vi.waitUntil(async () => (await countWaitingLanes()) === 0, WAIT_OPTIONS);
  });
  const worktree = (name) => join(desk.root, '..', name);
  for (const name of worktrees) desk.git('worktree', 'add', '--quiet', '-b', name, worktree(name));
  for (const product of products)
    writeTree(home, PROGRAMS[product].files([desk.root, ...worktrees.map(worktree)]));
  const temporary = join(createScratchDirectory(), 'tmp');
  mkdirSync(temporary);
  const baseEnv = {
    HOME: home,
    PATH: `${createProgramDirectory()}:/usr/bin:/bin`,
    TMPDIR: temporary,
    SHELL: '/bin/sh',
    LANG: 'C.UTF-8',
    DO_NOT_TRACK: '1',
    HANDOFF_DESK_IDLE_SECONDS: '30',
  };
  if (connect) {
    const connected = await desk.cli(['connect', ...products, '--yes', '--pre-approve']);
    expect(connected).toMatchObject({ code: 0 });
  }

  /**
   * Starts a program in a terminal, on a model of its own. Give it a `prompt`, or a `launch` from
   * `createLaunchCommand` or `createResumeCommand`. A `headless` one ends with its turn. A `piped` one sees no terminal.
   */
  async function startAgent(
    product,
    {
      prompt = 'Go.',
      launch,
      headless = false,
      piped = false,
      cwd = desk.root,
      flags = [],
      env: extraEnv = {},
    } = {},
  ) {
    const program = PROGRAMS[product];
    const model = await startScriptedModel(() => terminal.readScreen());
    const args =
      launch?.args ?? (headless ? program.headless(prompt) : requireAgent(product).startArgs(prompt));
    const proxy = { HTTPS_PROXY: model.url, HTTP_PROXY: model.url, NO_PROXY: '127.0.0.1,localhost' };
    // Some programs, such as curl and git, read only the lower-case names.
    const lowerCase = Object.fromEntries(Object.entries(proxy).map(([name, to]) => [name.toLowerCase(), to]));
    const env = { ...baseEnv, ...proxy, ...lowerCase, ...program.env(model.url), ...extraEnv };
    program.prepare?.(home, model.url);
    const terminal = openTerminal(
      [
        ...(piped ? ['bash', '-c', 'exec "$@" < <(cat) > >(cat)', 'bash'] : []),
        product,
        ...args,
        ...(program.flags ?? []),
        ...flags,
      ],
      { cwd, env },
    );
    if (!headless) await program.approveHooks?.(terminal, home);
    const type = (text) => (program.type ? program.type(terminal, text) : terminal.type(text));
    return { ...model, ...terminal, type };
  }

  return {
    ...desk,
    home,
    worktree,
    start: startAgent,
    machine: { platform: process.platform, home, env: baseEnv },
  };
}
