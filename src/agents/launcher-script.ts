import { win32 } from 'node:path';
import { getUserDirectory } from '../protocol/user-directory.ts';
import {
  type Command,
  getSystemProgram,
  type Machine,
  getPathModule,
  toSpawnCommand,
  getStateDirectory,
} from './machine.ts';
import type { Scope } from './product.ts';

const NO_RUNTIME_MESSAGE = 'Handoff Desk has lost its runtime. Open the editor once, or install Node 26.';

export function getLauncherPath(machine: Machine): string {
  const name = machine.platform === 'win32' ? 'handoff-desk.cmd' : 'handoff-desk';
  return getPathModule(machine).join(getStateDirectory(machine), 'bin', name);
}

/** From `~`, which sh, fish, Git Bash and PowerShell all expand: it needs no quotes and names no user. */
function getHomeRelativeLauncherPath(platform: NodeJS.Platform): string {
  return getLauncherPath({ platform, home: '~', env: {} }).replaceAll('\\', '/');
}

/** How an agent starts the bridge. A project's config is committed, so it holds no path of this user's. */
export function createServerCommand(machine: Machine, scope: Scope): Command {
  if (scope === 'user') return toSpawnCommand(machine, getLauncherPath(machine), ['mcp']);
  const line = `${getHomeRelativeLauncherPath(machine.platform)} mcp`;
  return machine.platform === 'win32'
    ? {
        command: getSystemProgram(machine, 'WindowsPowerShell\\v1.0\\powershell.exe'),
        args: ['-NoProfile', '-Command', line],
      }
    : { command: 'sh', args: ['-c', `exec ${line}`] };
}

/** The shell line of a hook. On a machine without the launcher, such as a teammate's, it does nothing. */
export function formatHookCommand(platform: NodeJS.Platform, args: string): string {
  const launcher = getHomeRelativeLauncherPath(platform);
  // Windows agents use Git Bash or PowerShell, which share no syntax for a test. Elsewhere, `exec`
  // makes the agent the hook's parent, which is how a waiting hook sees that the agent has gone.
  return platform === 'win32'
    ? `${launcher} hook ${args}`
    : `test ! -x ${launcher} || exec ${launcher} hook ${args}`;
}

const quoteForShell = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/**
 * A runtime, then where an update puts its successor: remote editors keep each build in a directory named for
 * its commit, and a snap in one named for its revision.
 */
function listPosixCandidates(runtime: string): string[] {
  const successor = runtime
    .replace(/^(\/snap\/[^/]+\/)\d+\//, '$1current/')
    .split(/[0-9a-f]{40}/)
    .map(quoteForShell)
    .join('*');
  return [...new Set([quoteForShell(runtime), successor])];
}

function formatPosixScript(machine: Machine, program: string, runtimes: string[]): string {
  const cli = quoteForShell(
    getPathModule(machine).join(getStateDirectory(machine), 'program', program, 'cli.js'),
  );
  return `#!/bin/sh
# Written by Handoff Desk, which replaces it on every update.
export ELECTRON_RUN_AS_NODE=1
run() { runtime=$1; shift; if [ -x "$runtime" ]; then exec "$runtime" ${cli} "$@"; fi; }
${runtimes
  .flatMap(listPosixCandidates)
  .map((candidate) => `for runtime in ${candidate}; do run "$runtime" "$@"; done`)
  .join('\n')}
run "$(command -v node)" "$@"
[ "$1" = hook ] && exit 0
echo '${NO_RUNTIME_MESSAGE}' >&2
exit 1
`;
}

/** cmd reads a batch file in the console's code page, so the user's name is kept out of it. */
function formatBatchPath(home: string, file: string): string {
  const isInHome = file.toLowerCase().startsWith(`${home.toLowerCase()}\\`);
  const path = isInHome ? win32.relative(win32.join(getUserDirectory('win32', home), 'bin'), file) : file;
  return (isInHome ? '%~dp0' : '') + path.replaceAll('%', '%%');
}

function formatWindowsScript(machine: Machine, program: string, runtimes: string[]): string {
  const paths = runtimes.map((runtime) => formatBatchPath(machine.home, runtime));
  return [
    '@echo off',
    'rem Written by Handoff Desk, which replaces it on every update.',
    'setlocal DisableDelayedExpansion',
    ...(paths.some((path) => /[^ -~]/.test(path))
      ? ['"%SystemRoot%\\System32\\chcp.com" 65001 >nul <nul']
      : []),
    'set ELECTRON_RUN_AS_NODE=1',
    'set "runtime="',
    ...paths.map((path) => `if not defined runtime if exist "${path}" set "runtime=${path}"`),
    'if not defined runtime for %%N in (node.exe) do set "runtime=%%~$PATH:N"',
    'if not defined runtime if "%~1"=="hook" exit /b 0',
    `if not defined runtime (echo ${NO_RUNTIME_MESSAGE} 1>&2 & exit /b 1)`,
    // One line, because cmd reads on from the file after each, and an update may have replaced it by then.
    `"%runtime%" "%~dp0..\\program\\${program}\\cli.js" %* & call exit /b %%errorlevel%%`,
    '',
  ].join('\r\n');
}

/** Runs the installed `program` on the first of `runtimes` that still exists, else on Node from PATH. */
export function formatLauncherScript(machine: Machine, program: string, runtimes: string[]): string {
  return (machine.platform === 'win32' ? formatWindowsScript : formatPosixScript)(machine, program, runtimes);
}
