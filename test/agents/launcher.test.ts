import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatHookCommand, getLauncherPath, createServerCommand } from '../../src/agents/launcher-script.ts';
import { installLauncher, refreshLauncher } from '../../src/agents/launcher.ts';
import { toSpawnCommand } from '../../src/agents/machine.ts';
import { createTestTarget, formatStubProgram, writeTree } from './connect-target.ts';

const posixOnly = test.skipIf(process.platform === 'win32');

function runCommand({ machine }, { command, args }, PATH = machine.home) {
  const env = {
    HOME: machine.home,
    USERPROFILE: machine.home,
    PATH: process.platform === 'win32' ? process.env.PATH : PATH,
  };
  return spawnSync(command, args, { env, encoding: 'utf8' });
}
const runLauncher = (target, ...args) =>
  runCommand(target, toSpawnCommand(target.machine, getLauncherPath(target.machine), args));

test('the launcher runs without node on PATH, after the extension directory has gone', async () => {
  const target = createTestTarget();
  await installLauncher(target.machine, target);
  rmSync(target.programDirectory, { recursive: true });
  expect(JSON.parse(runLauncher(target, 'mcp', 'a b').stdout)).toEqual(['first', 'mcp', 'a b']);
  for (const scope of ['user', 'project']) {
    expect(JSON.parse(runCommand(target, createServerCommand(target.machine, scope), '/bin').stdout)).toEqual(
      ['first', 'mcp'],
    );
  }
});

test('a refresh installs nothing new, upgrades and never downgrades', async () => {
  const target = createTestTarget();
  await refreshLauncher(target.machine, target);
  expect(existsSync(getLauncherPath(target.machine))).toBe(false);

  await Promise.all([1, 2].map(() => installLauncher(target.machine, { ...target, version: '1.9.0' })));
  for (const [version, runs] of [
    ['1.10.0', '1.10.0'],
    ['1.2.0', '1.10.0'],
  ]) {
    writeTree(target.programDirectory, { 'cli.js': formatStubProgram(version) });
    await refreshLauncher(target.machine, { ...target, version });
    expect(JSON.parse(runLauncher(target).stdout)).toEqual([runs]);
  }
});

posixOnly(
  "it follows an editor update to the new build's runtime, and with none a hook stays silent",
  async () => {
    const target = createTestTarget();
    const [oldBuild, newBuild] = ['a', 'b'].map((digit) =>
      join(target.directory, `Stable-${digit.repeat(40)}`),
    );
    mkdirSync(oldBuild);
    symlinkSync(process.execPath, join(oldBuild, 'node'));
    await installLauncher(target.machine, { ...target, runtime: join(oldBuild, 'node') });

    renameSync(oldBuild, newBuild);
    expect(JSON.parse(runLauncher(target).stdout)).toEqual(['first']);

    const elsewhere = join(target.directory, 'elsewhere');
    renameSync(newBuild, elsewhere);
    expect(runCommand(target, { command: getLauncherPath(target.machine), args: [] }, elsewhere).status).toBe(
      0,
    );
    expect(runLauncher(target, 'hook')).toMatchObject({ status: 0, stdout: '', stderr: '' });
    expect(runLauncher(target, 'mcp')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Open the editor'),
    });
  },
);

posixOnly("a hook's line does nothing on a machine without the launcher", async () => {
  const target = createTestTarget();
  const line = { command: '/bin/sh', args: ['-c', formatHookCommand(process.platform, 'claude Stop')] };
  expect(runCommand(target, line)).toMatchObject({ status: 0, stdout: '', stderr: '' });
  await installLauncher(target.machine, target);
  expect(JSON.parse(runCommand(target, line).stdout)).toEqual(['first', 'hook', 'claude', 'Stop']);
});
