import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { syncDirectory } from '../../common/directories.ts';
import { hasErrorCode } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';

const MAX_RENAME_ATTEMPTS = 8;

/** Does not create the parent, which would recreate a moved or deleted repository as an empty directory. */
export function ensureDirectory(directory: string): void {
  try {
    fs.mkdirSync(directory);
    syncDirectory(dirname(directory));
  } catch (error) {
    if (!hasErrorCode(error, 'EEXIST')) throw error;
    rejectSymlink(directory);
  }
}

/** A cloned repository could point a link anywhere on the disk. */
export function rejectSymlink(path: string): void {
  if (fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new DeskError('unavailable', `${path} is a symbolic link. Remove it, or put the real thing there.`);
  }
}

export function ensureDeskDirectory(directory: string): void {
  ensureDirectory(directory);
  const ignoreFile = join(directory, '.gitignore');
  if (!fs.lstatSync(ignoreFile, { throwIfNoEntry: false })?.size) fs.writeFileSync(ignoreFile, '*\n');
}

export function readFileNoFollow(path: string): Buffer {
  rejectSymlink(path);
  return fs.readFileSync(path);
}

export async function writeFileDurably(path: string, bytes: Uint8Array): Promise<void> {
  const file = await fs.promises.open(path, 'wx');
  try {
    await file.writeFile(bytes);
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Windows refuses a rename while a scanner or a viewer has the target open. */
export async function renameWithRetry(from: string, to: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await fs.promises.rename(from, to);
    } catch (error) {
      if (attempt === MAX_RENAME_ATTEMPTS || !hasErrorCode(error, 'EPERM', 'EBUSY', 'EACCES')) throw error;
      await sleep(25 * attempt);
    }
  }
}

export function computeChecksum(...parts: (string | Uint8Array)[]): string {
  const hash = createHash('sha1');
  for (const part of parts) hash.update(part);
  return hash.digest('hex').slice(0, 8);
}

/** Copies a damaged file to a name that is never read or pruned. Returns a sentence with that name. */
export function quarantineFile(path: string): string {
  try {
    const name = `damaged-${computeChecksum(fs.readFileSync(path))}-${basename(path)}`;
    const copy = join(dirname(path), name);
    if (!fs.existsSync(copy)) fs.copyFileSync(path, copy, fs.constants.COPYFILE_EXCL);
    return `It is kept as ${name}.`;
  } catch (error) {
    if (!isUnwritableError(error)) throw error;
    return 'It stays where it is.';
  }
}

export function ignoreUnwritableError(write: () => unknown): void {
  try {
    write();
  } catch (error) {
    if (!isUnwritableError(error)) throw error;
  }
}

export function isUnwritableError(error: unknown): boolean {
  return hasErrorCode(error, 'ENOSPC', 'EDQUOT', 'EROFS', 'EACCES', 'EPERM', 'EFBIG');
}
