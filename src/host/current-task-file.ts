import fs from 'node:fs';
import { join } from 'node:path';
import { getErrorMessage } from '../common/errors.ts';
import { parseTrustedJson } from '../common/json.ts';
import type { OutputOf } from '../core/api.ts';
import type { Desk } from '../core/desk.ts';
import type { WorkspaceFiles } from './workspace-files.ts';

const FILE_NAME = 'CURRENT_TASK.json';
const DELAY_MS = 300;

/** Keeps CURRENT_TASK.json current for tools that read files, a moment after each change. Returns a function that does so at once. */
export function startCurrentTaskWriter(
  desk: Desk,
  files: WorkspaceFiles,
  warn: (message: string) => void,
): () => Promise<void> {
  const path = join(files.directory, FILE_NAME);
  let timer: NodeJS.Timeout | undefined;
  let pendingWrite = Promise.resolve();

  const writeCurrentTask = async () => {
    const body = await desk.handleRequest({
      operation: 'current_task',
      body: '{}',
      caller: { role: 'person', via: 'host' },
      wants: 'data',
    });
    const snapshot = parseTrustedJson<OutputOf<'current_task'>>(body);
    const stat = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!stat && !snapshot.task) return;
    const text = `${JSON.stringify(snapshot, null, 2)}\n`;
    if (stat?.isFile() && fs.readFileSync(path, 'utf8') === text) return;
    await files.replaceFile(FILE_NAME, (temporaryPath) => fs.promises.writeFile(temporaryPath, text));
  };
  const flush = () => {
    clearTimeout(timer);
    timer = undefined;
    pendingWrite = pendingWrite
      .then(writeCurrentTask)
      .catch((error) => warn(`CURRENT_TASK.json was not written: ${getErrorMessage(error)}`));
    return pendingWrite;
  };
  const scheduleWrite = () => (timer ??= setTimeout(() => void flush(), DELAY_MS).unref());
  desk.signals.on('event', scheduleWrite);
  scheduleWrite();
  return flush;
}
