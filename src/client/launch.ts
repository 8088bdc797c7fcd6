import { spawn } from 'node:child_process';
import { hasErrorCode, getErrorMessage } from '../common/errors.ts';
import { THRESHOLD_VARIABLES } from '../protocol/caller.ts';
import { DeskError } from '../protocol/errors.ts';
import type { LaunchReport } from '../protocol/host.ts';
import { DeskAddress } from './address.ts';

// These describe the agent that happens to start the host, and must not apply to other callers.
const CALLER_VARIABLES = ['HANDOFF_DESK_LANE', 'HANDOFF_DESK_TOKEN', ...Object.values(THRESHOLD_VARIABLES)];

/** Starts a host that outlives this process. `program` is the path of `cli.js`. */
export function launchHost(address: DeskAddress, program: string, takeOver = false): Promise<void> {
  // On Windows, clients end a server with `taskkill /T`, which follows parent ids even to detached processes.
  // So the host's parent there is a relay, which exits as soon as the host is serving.
  const command = process.platform === 'win32' ? 'relay-host' : 'host';
  return spawnDetached(address, [program, command, address.root, ...(takeOver ? ['--take-over'] : [])]);
}

/** Starts the host with `hostArgs`, and passes its report on to this process's parent. */
export async function relayHost(program: string, hostArgs: string[]): Promise<void> {
  try {
    await spawnDetached(new DeskAddress(hostArgs[0] ?? ''), [program, 'host', ...hostArgs]);
    await reportToParent({});
  } catch (error) {
    // The parent treats an exit without a report as a host that stopped, and retries.
    if (!hasErrorCode(error, 'moved')) await reportToParent(createFailureReport(error));
  }
}

export function createFailureReport(error: unknown): LaunchReport {
  const code = hasErrorCode(error, 'owned_elsewhere') ? 'owned_elsewhere' : 'unavailable';
  return { error: getErrorMessage(error), code };
}

export function reportToParent(report: LaunchReport): Promise<void> {
  return new Promise((resolve) => (process.connected ? process.send?.(report, () => resolve()) : resolve()));
}

function spawnDetached(address: DeskAddress, args: string[]): Promise<void> {
  // In the editor this runtime is Electron, which then behaves as plain Node.
  const env: NodeJS.ProcessEnv = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
  for (const name of CALLER_VARIABLES) delete env[name];
  address.ensureDirectory();
  const child = spawn(process.execPath, args, {
    // Not the repository, which Windows could then neither move nor delete.
    cwd: address.directory,
    env,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  return new Promise<void>((resolve, reject) => {
    child.on('message', ({ error, code = 'unavailable' }: LaunchReport) =>
      error ? reject(new DeskError(code, error)) : resolve(),
    );
    child.on('disconnect', () =>
      reject(new DeskError('moved', `The host stopped while starting. See ${address.logFile}.`)),
    );
    child.on('error', (error) =>
      reject(new DeskError('unavailable', `The host could not be started: ${error.message}`)),
    );
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}
