// Runs the real agent programs' tests with no way out to the network. Arguments go to vitest.

import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { CURRENT_VSCODE, installCodeServer } from '../../scripts/code-server-install.mjs';

const resolvePath = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const canRun = (command, ...args) => spawnSync(command, args, { stdio: 'ignore' }).status === 0;

function exitWithError(message) {
  console.error(message);
  process.exit(1);
}

function installAgents() {
  const lock = readFileSync(resolvePath('package-lock.json'), 'utf8');
  const stamp = resolvePath('node_modules/.installed-lock');
  if (canRun('cmp', '-s', stamp, resolvePath('package-lock.json'))) return;
  // Each program comes built in a package for this platform, so no install script is needed.
  const args = ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  if (spawnSync('npm', args, { cwd: resolvePath('.'), stdio: 'inherit' }).status !== 0)
    exitWithError('npm ci failed.');
  writeFileSync(stamp, lock);
}

/** A network namespace that has only loopback: root's, or else one inside a user namespace. */
function getIsolationPrefix() {
  const loopbackUp = ['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'];
  const supported = [['--net'], ['--net', '--map-root-user']]
    .map((flags) => ['unshare', ...flags, ...loopbackUp])
    .find((prefix) => canRun(...prefix, 'true'));
  if (!supported)
    console.warn('No network namespace is allowed here. The agents get a proxy that refuses all.');
  return supported ?? [];
}

if (!canRun('tmux', '-V')) exitWithError('These tests type into real terminals. Install tmux.');
installAgents();
const [, editorEntry] =
  installCodeServer(CURRENT_VSCODE) ?? exitWithError('Install micromamba or conda, to fetch VS Code.');
const vitest = [process.execPath, resolvePath('../../node_modules/vitest/vitest.mjs'), 'run'];
const [command, ...args] = [...getIsolationPrefix(), ...vitest, '--config', resolvePath('vitest.config.mjs')];
const { status } = spawnSync(command, [...args, ...process.argv.slice(2)], {
  cwd: resolvePath('../..'),
  env: { ...process.env, EDITOR_ENTRY: editorEntry },
  stdio: 'inherit',
});
process.exit(status ?? 1);
