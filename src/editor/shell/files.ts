import * as vscode from 'vscode';
import type { Desk } from './desk.ts';

const LINE_END = 2 ** 30;

/** The live file for a stored path. Undefined if that leads out of the project. */
export function findLiveFileUri(desk: Desk, worktree: string | null, path: string): vscode.Uri | undefined {
  try {
    return vscode.Uri.file(desk.resolvePath(worktree, path));
  } catch {
    return undefined;
  }
}

export function splitDocumentLines(text: string): string[] {
  return text.split(/\r?\n/);
}

/** Opens a file with these lines, counted from 1, selected and in view. */
export async function showLines(file: vscode.Uri, start?: number | null, end = start): Promise<void> {
  const selection = start && end ? new vscode.Range(start - 1, 0, end - 1, LINE_END) : undefined;
  await vscode.commands.executeCommand('vscode.open', file, { selection });
}
