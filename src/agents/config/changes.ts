import { existsSync } from 'node:fs';
import { access, constants, lstat, mkdir, realpath, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { writeFile } from 'atomically';
import * as z from 'zod/mini';
import { hasErrorCode, getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import { getConnectionsDirectory } from '../../protocol/first-call.ts';
import { type Machine, getStateDirectory } from '../machine.ts';
import type { ConfigFile } from '../product.ts';
import { listUserOwnedPaths, addDeskEntries, removeDeskEntries } from './edit.ts';
import { readStateFile, readUtf8File } from './files.ts';

/** A file's whole text before and after. Undefined means that there is no such file. */
export interface FileChange {
  path: string;
  before: string | undefined;
  after: string | undefined;
}

/** What was there before Connect, by path, so that Disconnect takes out no more than was added. */
const receiptsSchema = z.record(z.string(), z.object({ existed: z.boolean(), kept: z.array(z.string()) }));
type Receipts = z.infer<typeof receiptsSchema>;

const getReceiptsPath = (machine: Machine): string =>
  join(getConnectionsDirectory(getStateDirectory(machine)), 'receipts.json');

async function readReceipts(machine: Machine): Promise<Receipts> {
  return (await readStateFile(getReceiptsPath(machine), receiptsSchema)) ?? {};
}

/** Reads a file and works on its text. Any failure names the file. */
export async function inspectConfigFile<T>(
  path: string,
  callback: (text: string | undefined) => T,
): Promise<T> {
  try {
    return callback(await readUtf8File(path));
  } catch (error) {
    const reason = hasErrorCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')
      ? 'it is not UTF-8. Save it as UTF-8'
      : getErrorMessage(error);
    throw new DeskError('invalid', `${path} was left alone: ${reason}, then try again.`);
  }
}

function findExistingAncestor(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : findExistingAncestor(dirname(path));
}

/** A file is replaced through its directory, so both must be writable. A read-only mode also binds root. */
export async function assertWritable(path: string): Promise<void> {
  const existing = findExistingAncestor(path);
  const target = await realpath(existing);
  for (const checked of existing === path ? [target, dirname(target)] : [target]) {
    const stats = await stat(checked);
    // On Windows, a directory's read-only attribute only marks it as customised.
    const isMarkedReadOnly = (stats.mode & 0o222) === 0 && (stats.isFile() || process.platform !== 'win32');
    const isAccessible = await access(checked, constants.W_OK).then(
      () => true,
      () => false,
    );
    if (isAccessible && !isMarkedReadOnly) continue;
    throw new DeskError(
      'forbidden',
      `${path} was left alone: ${checked === path ? 'it' : checked} is read-only. Make it writable and try again. If another tool generates it, make the change there: "handoff-desk connect --dry-run" shows the entries.`,
    );
  }
}

/** A repository's links are not the user's: following one out of it could write into any file. */
export async function assertInsideRepository(root: string, path: string): Promise<void> {
  const existing = findExistingAncestor(path);
  if (!((await realpath(existing)) + sep).startsWith((await realpath(root)) + sep)) {
    throw new DeskError(
      'forbidden',
      `${path} was left alone: it is a link to a place outside the repository.`,
    );
  }
}

export function planAddition(file: ConfigFile): Promise<FileChange> {
  return inspectConfigFile(file.path, (before) => ({
    path: file.path,
    before,
    after: addDeskEntries(file, before ?? ''),
  }));
}

export async function planRemoval(machine: Machine, file: ConfigFile): Promise<FileChange> {
  const receipt = (await readReceipts(machine))[file.path];
  return inspectConfigFile(file.path, (before) => {
    // In a file that was never connected, a rule that allows the desk's tools is the user's own.
    const wasConnected = receipt !== undefined || before?.includes('handoff-desk');
    const after = before && wasConnected ? removeDeskEntries(file, before, receipt?.kept) : before;
    const hasOnlyDeskEntries =
      after !== before && !receipt?.existed && ['', '{}'].includes(after?.trim() ?? '');
    return { path: file.path, before, after: hasOnlyDeskEntries ? undefined : after };
  });
}

/** `fullConfig` is the file with every optional entry, which a later Connect may add. */
export async function saveReceipt(
  machine: Machine,
  fullConfig: ConfigFile,
  before: string | undefined,
): Promise<void> {
  const receipts = await readReceipts(machine);
  const stripped = before && removeDeskEntries(fullConfig, before);
  const isFirst = !receipts[fullConfig.path] || stripped === before;
  if (!isFirst) return;
  receipts[fullConfig.path] = {
    existed: before !== undefined,
    kept: listUserOwnedPaths(fullConfig, before ?? ''),
  };
  await writeFile(getReceiptsPath(machine), JSON.stringify(receipts));
}

export async function deleteReceipt(machine: Machine, path: string): Promise<void> {
  const { [path]: receipt, ...others } = await readReceipts(machine);
  if (receipt) await writeFile(getReceiptsPath(machine), JSON.stringify(others));
}

/** Replaces the file in one step, through any link to it and with its permissions kept. */
async function writeText(path: string, after: string | undefined): Promise<void> {
  if (after !== undefined) {
    await mkdir(dirname(path), { recursive: true });
    return writeFile(path, after);
  }
  if ((await lstat(path)).isSymbolicLink()) return writeFile(path, path.endsWith('.json') ? '{}\n' : '');
  await rm(path);
}

/** Writes all of `changes`, or restores those already written and throws. */
export async function writeFileChanges(changes: FileChange[]): Promise<void> {
  for (const [index, { path, after }] of changes.entries()) {
    try {
      await writeText(path, after);
    } catch (error) {
      for (const written of changes.slice(0, index)) await writeText(written.path, written.before);
      throw new DeskError(
        'storage',
        `${path} could not be written, so nothing was changed: ${getErrorMessage(error)}`,
      );
    }
  }
}

/** Removes the directories between `path` and `base` that are now empty. */
export async function removeEmptyDirectories(path: string, base: string): Promise<void> {
  try {
    for (let directory = dirname(path); directory.startsWith(base + sep); directory = dirname(directory))
      await rmdir(directory);
  } catch {
    // It is not empty.
  }
}
