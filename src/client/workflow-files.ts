import { readFile, stat } from 'node:fs/promises';
import type { Definition } from '../core/api.ts';
import { DeskError } from '../protocol/errors.ts';

const MAX_FILE_BYTES = 4 * 2 ** 20;

/** The text of a definition, for the desk to check. */
export async function readWorkflowFile(file: string): Promise<string> {
  const stats = await stat(file).catch(() => undefined);
  if (!stats || stats.isDirectory()) throw new DeskError('not_found', `There is no file ${file}.`);
  if (stats.size > MAX_FILE_BYTES) throw new DeskError('too_large', `${file} is too large to be a workflow.`);
  const { decodeText } = await import('../common/decode.ts');
  const text = decodeText(await readFile(file));
  if (text.trim() === '') throw new DeskError('invalid', `${file} is empty.`);
  return text;
}

export function formatWorkflowFile(definition: Definition): string {
  return `${JSON.stringify(definition, null, 2)}\n`;
}
