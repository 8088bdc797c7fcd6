import fs from 'node:fs';
import { DeskAddress } from '../client/address.ts';
import { reportToParent, createFailureReport } from '../client/launch.ts';
import { hasErrorCode } from '../common/errors.ts';
import { Host } from './host.ts';
import { parseIdleTimeoutMs } from './idle-timer.ts';

const MAX_LOG_BYTES = 2 ** 20;

function createFileLogger(file: string): (message: string) => void {
  return (message) => {
    try {
      if ((fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES)
        fs.renameSync(file, `${file}.old`);
      fs.appendFileSync(file, `${new Date().toISOString()} [${process.pid}] ${message}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not stop the host.
    }
  };
}

export function stopOnSignals(host: Host): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.once(signal, () => void host.stop(`Got ${signal}.`));
}

/** The host as a client starts it: in the background, with a log file, until it has been idle for a while. */
export async function runDetachedHost(root: string, takeOver: boolean): Promise<never> {
  const log = createFileLogger(new DeskAddress(root).logFile);
  process.on('uncaughtExceptionMonitor', (error) => log(error.stack ?? error.message));
  try {
    const host = new Host({ root, idleMs: parseIdleTimeoutMs(), takeOver, log });
    const started = await host.start();
    stopOnSignals(host);
    await reportToParent({});
    if ('stopped' in started) await started.stopped;
  } catch (error) {
    // Having lost a race to another host is no failure: the parent looks for the host again.
    await reportToParent(hasErrorCode(error, 'moved') ? {} : createFailureReport(error));
  }
  process.exit(0);
}
