import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createCondaEnvironment, installIntoCache } from './conda.mjs';

/** conda-forge has no build of this version, so the makers' npm package gets the Node that it was released for. */
function installFromNpm(conda, prefix, version) {
  createCondaEnvironment(conda, prefix, 'nodejs=24');
  const env = {
    ...process.env,
    PATH: `${join(prefix, 'bin')}${delimiter}${process.env.PATH}`,
    npm_config_nodedir: prefix,
    npm_config_local_prefix: undefined,
    CPATH: join(prefix, 'include'),
  };
  const runNpm = (directory, ...args) =>
    execFileSync(join(prefix, 'bin', 'npm'), [...args, '--no-audit', '--no-fund', '--loglevel=error'], {
      cwd: join(prefix, directory),
      env,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  writeFileSync(join(prefix, 'package.json'), '{}');
  // The package's own install script would also build and download modules that the tests do not use.
  runNpm('.', 'install', '--ignore-scripts', `code-server@${version}`);
  runNpm('.', 'rebuild', 'argon2');
  const vscode = 'node_modules/code-server/lib/vscode';
  runNpm(vscode, 'install', '--omit=dev', '--ignore-scripts');
  runNpm(vscode, 'rebuild', '@vscode/spdlog', '@vscode/native-watchdog', 'node-pty');
  runNpm(`${vscode}/extensions`, 'install', '--omit=dev');
}

/** By the version of VS Code inside. The oldest supported one installs in seconds, the current one in minutes. */
const RELEASES = {
  1.114: {
    version: '4.114.0',
    packageDirectory: 'share/code-server',
    install: (conda, prefix, version) => createCondaEnvironment(conda, prefix, `code-server=${version}`),
  },
  1.139: { version: '4.139.1', packageDirectory: 'node_modules/code-server', install: installFromNpm },
};

export const OLDEST_VSCODE = '1.114';
export const CURRENT_VSCODE = '1.139';

/** The editor's Node and its entry script, installed into the user's cache if need be. Undefined without conda. */
export function installCodeServer(vscodeVersion) {
  const release = RELEASES[vscodeVersion];
  if (!release)
    throw new Error(`VS Code ${vscodeVersion} is not one of ${Object.keys(RELEASES).join(', ')}.`);
  const prefix = installIntoCache(`code-server-${release.version}`, (conda, directory) =>
    release.install(conda, directory, release.version),
  );
  if (!prefix) return undefined;
  // The package's own wrapper splits arguments at spaces and takes whichever `node` is on PATH.
  return [join(prefix, 'bin', 'node'), join(prefix, release.packageDirectory, 'out', 'node', 'entry.js')];
}
