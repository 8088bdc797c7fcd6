import { execFile } from 'node:child_process';
import { listInheritedMarkers } from '../../agents/shell.ts';
import { getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { Shell } from './feature.ts';

/** Runs the bundled command line on the editor's own runtime, and returns its stdout. */
export function runBundledCli(
  { program }: Shell,
  args: string[],
  { cwd, mayFail = false }: { cwd?: string; mayFail?: boolean } = {},
): Promise<string> {
  const env: NodeJS.ProcessEnv = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
  // This runs at the person's request, whoever started the editor.
  for (const name of listInheritedMarkers(env)) delete env[name];
  const options = { cwd, env };
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [program, ...args], options, (error, stdout, stderr) => {
      if (!error || (mayFail && stdout)) resolve(stdout);
      else reject(new DeskError('unavailable', stderr || getErrorMessage(error)));
    });
  });
}
