// A click on a row's button runs its command only if the row is unambiguous and the click is not a repeat.
import * as vscode from 'vscode';
import { DeskError } from '../../protocol/errors.ts';
import { hasRowJustMoved, SETTLE_MS } from './row-positions.ts';

interface MenuItem {
  command?: string;
  when?: string;
  group?: string;
}

interface Manifest {
  contributes: { menus: Record<'view/item/context' | 'commandPalette', MenuItem[]> };
}

let lastClick = { id: '', path: '', time: -Infinity };

/** Ends the second half of a double click quietly, and refuses a click on a row that has just moved. */
function validateInlineClick(id: string, path: string): void {
  const time = performance.now();
  if (lastClick.id === id && lastClick.path === path && time - lastClick.time < SETTLE_MS)
    throw new vscode.CancellationError();
  if (hasRowJustMoved(path))
    throw new DeskError('conflict', 'That row moved as you clicked. Nothing was done. Try again.');
  lastClick = { id, path, time };
}

/** Checks the arguments of the command `id`. The manifest says which commands take rows. */
export function validateRowArguments(
  extension: vscode.Extension<unknown>,
  id: string,
  args: unknown[],
): void {
  const { menus }: Manifest['contributes'] = extension.packageJSON.contributes;
  const rowItems = menus['view/item/context'].filter(({ command }) => command === id);
  if (args.length === 0 || rowItems.length === 0) return;
  const [clicked, selection] = args;
  // In place of a row that has gone or is being redrawn, the editor passes undefined. A command that the palette
  // offers can do without a row: it asks which item is meant.
  const isLost =
    clicked === undefined
      ? menus.commandPalette.some(({ command, when }) => command === id && when === 'false')
      : Array.isArray(selection) && selection.includes(undefined);
  if (isLost)
    throw new DeskError('conflict', 'That row changed as you clicked. Nothing was done. Try again.');
  const path = clicked instanceof Object && 'row' in clicked && 'path' in clicked && clicked.path;
  if (typeof path === 'string' && rowItems.some(({ group }) => group?.startsWith('inline')))
    validateInlineClick(id, path);
}
