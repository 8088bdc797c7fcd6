import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const program = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));

/** The operator's commands, from the built program and without a process for each. */
export async function withTeamAdmin(database, callback) {
  const { TeamAdmin } = await import(new URL('../../../dist/team/main.js', import.meta.url).href);
  return TeamAdmin.use(database, callback);
}

/** The built server on loopback. `log` holds its lines, parsed; those of requests only with `logsRequests`. */
export async function startServer(
  database,
  { args = [], port = 0, env = {}, cwd, logsRequests = true } = {},
) {
  const serve = [program, 'serve', '--database', database, '--listen', `127.0.0.1:${port}`, ...args];
  const child = spawn(process.execPath, serve, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'close');
  const log = [];
  const url = await new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).on('line', (line) => {
      if (!logsRequests && line.includes('"event":"request"')) return;
      log.push(JSON.parse(line));
      if (log.at(-1).event === 'server.listening') resolve(log.at(-1).address);
    });
    void exited.then(() => reject(new Error('The server stopped as it started.')));
  });
  return {
    url,
    log,
    pid: child.pid,
    port: Number(new URL(url).port),
    signal: (name) => child.kill(name),
    /** Returns its exit code. */
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}
