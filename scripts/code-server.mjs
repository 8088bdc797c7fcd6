import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.colorTheme': 'Dark Modern',
  'window.autoDetectColorScheme': false,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.openRepositoryInParentFolders': 'never',
  'remote.autoForwardPorts': false,
};

function waitForAddress(server) {
  return new Promise((resolve, reject) => {
    const output = [];
    for (const input of [server.stdout, server.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (output.length < 100) output.push(line);
        const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line);
        if (address) resolve(address[1]);
      });
    }
    server.on('error', reject);
    server.on('exit', () => reject(new Error(`code-server stopped:\n${output.join('\n')}`)));
  });
}

/** Starts code-server on a free loopback port. Its settings and extensions stay inside `profile`. */
export async function startCodeServer(
  [program, ...entry],
  { profile, vsix, settings = {}, env = process.env, password = '' },
) {
  const dataDirectory = join(profile, 'data');
  mkdirSync(join(dataDirectory, 'User'), { recursive: true });
  writeFileSync(
    join(dataDirectory, 'User', 'settings.json'),
    JSON.stringify({ ...QUIET_SETTINGS, ...settings }),
  );
  const config = join(profile, 'config.yaml');
  writeFileSync(config, password ? `auth: password\npassword: ${password}\n` : 'auth: none\n');

  const args = [...entry, '--config', config, '--user-data-dir', dataDirectory];
  args.push('--extensions-dir', join(profile, 'extensions'));
  // Inside an editor's terminal the first would send the command to that editor. The others would override the config.
  const ownEnv = {
    ...env,
    VSCODE_IPC_HOOK_CLI: undefined,
    PASSWORD: undefined,
    HASHED_PASSWORD: undefined,
    PORT: undefined,
  };
  execFileSync(program, [...args, ...vsix.flatMap((file) => ['--install-extension', file])], { env: ownEnv });

  args.push('--bind-addr', '127.0.0.1:0', '--disable-telemetry', '--disable-update-check');
  args.push('--disable-workspace-trust', '--disable-getting-started-override', '--disable-proxy');
  // A process group of its own, so that stopping it also stops its extension hosts.
  const server = spawn(program, args, { env: ownEnv, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(server, 'exit');
  return {
    url: await waitForAddress(server),
    async stop() {
      if (server.exitCode === null && server.signalCode === null)
        process.kill(-Number(server.pid), 'SIGKILL');
      await exited;
    },
  };
}
