// Builds the extension and opens the demo in VS Code, or failing that in code-server.
import { execFileSync, execSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installCodeServer, OLDEST_VSCODE } from './code-server-install.mjs';
import { startCodeServer } from './code-server.mjs';
import { findProgram } from './programs.mjs';

const checkout = fileURLToPath(new URL('..', import.meta.url));

const NO_EDITOR = `No editor was found. Install one of these, then run "npm start" again:
- VS Code ${OLDEST_VSCODE} or later, with "code" on PATH: https://code.visualstudio.com
- code-server: https://coder.com/docs/code-server/install
- micromamba or conda, with which this script installs code-server by itself`;

function buildAndRunDemo(script) {
  console.log('Building the extension and playing the demo…');
  execSync(`npm run --silent ${script}`, { cwd: checkout, stdio: ['ignore', 'ignore', 'inherit'] });
  const stdout = execFileSync(process.execPath, [join(checkout, 'dist', 'cli.js'), 'demo'], {
    encoding: 'utf8',
  });
  return stdout.trim().split('\n').at(-1);
}

/** As a development window, which installs nothing into the user's profile. */
function openInCode(code) {
  const demo = buildAndRunDemo('build');
  const command = [code, '--new-window', `--extensionDevelopmentPath=${checkout}`, demo];
  const [program, ...args] = code.endsWith('.cmd') ? ['cmd.exe', '/d', '/c', 'call', ...command] : command;
  execFileSync(program, args, { stdio: 'inherit' });
  console.log(`The demo in ${demo} is opening in VS Code. Trust the folder when it asks.`);
}

/** code-server gives a shell to whoever reaches it, so it has a password. This link signs in with it. */
async function createSignInLink(url, password, destination) {
  const body = new URLSearchParams({ password });
  const login = await fetch(`${url}/login`, { method: 'POST', body, redirect: 'manual' });
  // A cookie belongs to a host, whatever the port.
  const headers = { 'set-cookie': login.headers.getSetCookie(), location: destination };
  const redirectServer = createServer((request, response) =>
    (request.url === `/${password}` ? response.writeHead(302, headers) : response.writeHead(404)).end(),
  );
  await once(redirectServer.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${redirectServer.address().port}/${password}`;
}

async function openInBrowser(codeServer) {
  const directory = buildAndRunDemo('package');
  const profile = mkdtempSync(join(tmpdir(), 'handoff-desk-editor-'));
  const password = randomUUID();
  const server = await startCodeServer(codeServer, {
    profile,
    vsix: [join(checkout, 'handoff-desk.vsix')],
    password,
  });
  async function stopServer() {
    await server.stop();
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
    process.exit();
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void stopServer());

  const page = `${server.url}/?${new URLSearchParams({ folder: directory }).toString()}`;
  const link = await createSignInLink(server.url, password, page);
  console.log(
    `\nThe demo is at ${link}\nThat signs you in to ${page} (password ${password}).\nPress Ctrl+C to stop.`,
  );
  const opener = findProgram(process.platform === 'darwin' ? 'open' : 'xdg-open');
  if (opener) spawn(opener, [link], { stdio: 'ignore', detached: true }).unref();
}

function findCodeServer() {
  const onPath = findProgram('code-server');
  return installCodeServer(OLDEST_VSCODE) ?? (onPath && [onPath]);
}

const code = findProgram('code');
const codeServer = !code && findCodeServer();
if (code) openInCode(code);
else if (codeServer) await openInBrowser(codeServer);
else {
  console.error(NO_EDITOR);
  process.exitCode = 1;
}
