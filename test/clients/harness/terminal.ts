import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { createScratchDirectory } from '../../support/desk.ts';

export const WAIT_OPTIONS = { timeout: 60_000 };

/** One that has ended and only waits to be reaped does not count. */
export const isRunning = (pid) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());

/** Runs a program in a real terminal, with exactly this environment. The terminal closes with the test. */
export function openTerminal(argv, { cwd, env }) {
  const server = ['-u', '-f', '/dev/null', '-S', join(createScratchDirectory(), 'tmux')];
  const runTmux = (...args) => execFileSync('tmux', [...server, ...args], { env, encoding: 'utf8' });
  const session = ['new-session', '-d', '-x', '200', '-y', '60', '-c', cwd, 'env', '-u', 'TMUX', ...argv];
  runTmux('start-server', ';', 'set', '-g', 'remain-on-exit', 'on', ';', ...session);
  const pid = Number(runTmux('display', '-p', '#{pane_pid}'));
  async function closeTerminal() {
    spawnSync('tmux', [...server, 'kill-server'], { env });
    await vi.waitUntil(() => !isRunning(pid), WAIT_OPTIONS);
  }
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail' && isRunning(pid))
      console.log(readScreen().split('\n').slice(-30).join('\n'));
    await closeTerminal();
  });

  const readScreen = () => runTmux('capture-pane', '-p', '-J', '-S', '-200').replaceAll(/\s+$/gm, '');
  const waitForText = (text) => expect.poll(readScreen).toMatch(text);
  const pressKeys = (...keys) => void runTmux('send-keys', ...keys);
  /** A dialog ignores keys for a moment after it opens. The screen can lag, so repeating `keys` must be harmless. */
  const pressUntil = (keys, hasWorked) =>
    vi.waitUntil(async () => (await hasWorked()) || pressKeys(...keys), { ...WAIT_OPTIONS, interval: 500 });
  // tmux can miss the SIGCHLD of a program that has ended, and then reaps it only at the next one.
  function readExitCode() {
    process.kill(Number(runTmux('display', '-p', '#{pid}')), 'SIGCHLD');
    return runTmux('display', '-p', '#{pane_dead_status}').trim();
  }
  return {
    pid,
    readScreen,
    waitForText,
    pressKeys,
    close: closeTerminal,
    pressUntil,
    /** Pastes a line into the prompt, and submits it. */
    async type(text) {
      // A space ends a slash command's name, so no completion list opens that would take the Enter.
      const line = text.startsWith('/') ? `${text} ` : text;
      const countOccurrences = () => readScreen().split(text).length;
      const before = countOccurrences();
      runTmux('set-buffer', line, ';', 'paste-buffer', '-p');
      // An Enter that is read together with the text counts as part of the paste.
      await expect.poll(countOccurrences).toBeGreaterThan(before);
      pressKeys('Enter');
    },
    /** The title that the program has given its window. */
    getTitle: () => runTmux('display', '-p', '#{pane_title}'),
    /** Kills the program, and waits until tmux has reaped it. Until then it counts as alive to its hooks. */
    async kill() {
      process.kill(pid, 'SIGKILL');
      await vi.waitUntil(() => {
        readExitCode();
        return !existsSync(`/proc/${pid}`);
      }, WAIT_OPTIONS);
    },
    /** Waits for the program to end, and returns its exit code. */
    async waitForExit() {
      await expect.poll(readExitCode).not.toBe('');
      return Number(readExitCode());
    },
  };
}
