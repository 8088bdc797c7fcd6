import fs from 'node:fs';
import { hasErrorCode } from './errors.ts';

/** Returns an empty array if `directory` does not exist. */
export function listDirectory(directory: string): string[] {
  try {
    return fs.readdirSync(directory);
  } catch (error) {
    if (hasErrorCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

/** The numbers of the files named `PREFIX-N` in a directory, lowest first. */
export function listFileNumbers(directory: string, prefix: string): number[] {
  const pattern = new RegExp(`^${prefix}-(\\d+)$`);
  return listDirectory(directory)
    .flatMap((name) => pattern.exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b);
}

/** Makes a new or renamed file's name survive a power cut. Windows has no such call and needs none. */
export function syncDirectory(directory: string): void {
  if (process.platform === 'win32') return;
  const fd = fs.openSync(directory, 'r');
  try {
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}
