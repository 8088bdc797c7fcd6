import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { probeHost } from '../../src/client/probe.ts';
import { program, createScratchDirectory } from '../support/desk.ts';

/** Fifty, unless KILLS asks for more. Above that, every other test is as thorough as it can be too. */
export const KILL_COUNT = Number(process.env['KILLS'] ?? 50);

/** What answers on the desk's port, if it proves to be that desk's host. It may still be recovering. */
export async function findHost({ root }) {
  const address = new DeskAddress(root);
  const { port } = address.readPort();
  const health = port && (await probeHost(port, address.readToken('agent')));
  return health && health.isOurs ? { ...health, port } : undefined;
}

export function isProcessRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** `serve` as a child of the test. `wrapper` is a command to start it with, and `preload` a module beside this one. */
export function spawnHost({ root }, { wrapper = [], preload = '', env = {}, cli = program } = {}) {
  const imports = preload ? ['--import', new URL(preload, import.meta.url).href] : [];
  const [command, ...args] = [...wrapper, process.execPath, ...imports, cli, 'serve'];
  const child = spawn(command, args, { cwd: root, env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const host = { child, output: '', exited: once(child, 'close') };
  const isServing = new Promise((resolve) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (chunk) => (host.output += chunk).includes('Serving') && resolve(true));
    void host.exited.then(() => resolve(false));
  });
  return Object.assign(host, { isServing });
}

export async function startHost(desk, options = {}) {
  const host = spawnHost(desk, options);
  if (!(await host.isServing)) throw new Error(host.output);
  return host;
}

/** Builds this program as its next release would be: a higher version, with one more migration. Returns its path. */
export function buildNextRelease(format, migration) {
  const directory = createScratchDirectory();
  const project = fileURLToPath(new URL('../..', import.meta.url));
  for (const name of ['src', 'scripts', 'package.json', 'tsconfig.json', 'esbuild.config.mjs'])
    fs.cpSync(join(project, name), join(directory, name), { recursive: true });
  fs.symlinkSync(join(project, 'node_modules'), join(directory, 'node_modules'), 'junction');
  const editFile = (name, from, to) =>
    fs.writeFileSync(join(directory, name), fs.readFileSync(join(directory, name), 'utf8').replace(from, to));
  editFile('package.json', /"version": "[^"]*/, '"version": "1000.0.0');
  editFile(
    'src/core/concepts.ts',
    'const DECLARED_CONCEPTS = [',
    `$&${JSON.stringify({ schema: { [format]: migration } })},`,
  );
  execFileSync(process.execPath, ['esbuild.config.mjs'], { cwd: directory });
  return join(directory, 'dist', 'cli.js');
}
