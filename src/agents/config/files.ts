import { readFile } from 'node:fs/promises';
import type { z } from 'zod/mini';
import { hasErrorCode } from '../../common/errors.ts';

/** Undefined for a file that does not exist. Bytes that are not UTF-8 throw, as writing back would change them. */
export async function readUtf8File(path: string): Promise<string | undefined> {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await readFile(path));
  } catch (error) {
    if (hasErrorCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

/** Reads a file of our own that can be made again, so a damaged one counts as missing. */
export async function readStateFile<T>(path: string, schema: z.ZodMiniType<T>): Promise<T | undefined> {
  try {
    return schema.parse(JSON.parse(await readFile(path, 'utf8')));
  } catch {
    return undefined;
  }
}
