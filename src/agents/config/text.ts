import { DeskError } from '../../protocol/errors.ts';

export const detectLineEnding = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

export const spliceText = (text: string, from: number, to: number, inserted = ''): string =>
  text.slice(0, from) + inserted + text.slice(to);

/** Whether a server or hook in someone's config runs Handoff Desk. */
export const isDeskCommand = (value: unknown): boolean =>
  /handoff-desk(\.cmd)?[" ]/.test(JSON.stringify(value));

export const isDeskHook = (value: unknown): boolean =>
  /handoff-desk(\.cmd)?(\\"|')? hook /.test(JSON.stringify(value));

export const createNameTakenError = (path: string[]): DeskError =>
  new DeskError('conflict', `${path.join('.')} is another program's server. Rename or remove it`);

/** Adds lines at the end, after a blank one. `removeBlock` undoes it to the byte. */
export function appendBlock(text: string, block: string): string {
  const eol = detectLineEnding(text);
  const lines = block.replaceAll('\n', eol);
  if (text === '') return lines + eol;
  return text.endsWith('\n') ? text + eol + lines + eol : text + eol + eol + lines;
}

/** Removes the lines from `from` to `to`, with the blank line before them. */
export function removeBlock(text: string, from: number, to: number): string {
  const before = text.slice(0, from);
  const after = text.slice(to);
  if (after === '') return before.replace(/(\r?\n){1,2}$/, '');
  return before.replace(/(?<=\n)\r?\n$/, '') + after.replace(/^\r?\n/, '');
}
