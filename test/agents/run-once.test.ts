import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { getCurrentMachine } from '../../src/agents/machine.ts';
import { createRunOnceCommand } from '../../src/agents/run-once.ts';

test("a terminal's command starts its agent once, with its arguments, input and exit code", () => {
  const script = 'console.log(process.argv[1], fs.readFileSync(0, "utf8")); process.exitCode = 3';
  const { shellPath, shellArgs } = createRunOnceCommand(getCurrentMachine(), {
    command: process.execPath,
    args: ['-e', script, 'a "b" $HOME'],
  });
  const run = () => spawnSync(shellPath, shellArgs, { input: 'typed', encoding: 'utf8' });
  expect(run()).toMatchObject({ status: 3, stdout: 'a "b" $HOME typed\n' });
  expect(run()).toMatchObject({ status: 0, stdout: '', stderr: '' });
});
