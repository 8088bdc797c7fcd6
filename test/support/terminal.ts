import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { program } from './desk.ts';

/** The built command line on a real terminal, through util-linux's `script`. `command` is read by a shell. */
export function runInTerminal(command, { cwd, env = process.env }) {
  const child = spawn('script', ['-qec', `"$NODE" "$PROGRAM" ${command}`, '/dev/null'], {
    cwd,
    env: { ...env, NODE: process.execPath, PROGRAM: program },
  });
  onTestFinished(() => void child.kill());
  const closed = once(child, 'close');
  let shown = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => (shown += chunk));
  const shows = (text) => expect.poll(() => shown, { timeout: 30_000 }).toContain(text);
  return {
    shows,
    async answer(question, input) {
      await shows(question);
      child.stdin.write(`${input}\n`);
    },
    ended: async () => ({ code: (await closed)[0], shown }),
  };
}
