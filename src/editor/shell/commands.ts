import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import { runInDeskScope, prefixDeskName } from './desk-scope.ts';
import type { Commands, Shell } from './feature.ts';
import { validateRowArguments } from './row-guard.ts';
import { sanitizeLine } from './text.ts';

export function getCommandId(name: string): string {
  return `handoffDesk.${name}`;
}

export async function runCommand(name: string, ...args: unknown[]): Promise<void> {
  await vscode.commands.executeCommand(getCommandId(name), ...args);
}

/** Shows a refusal as it is, and anything unexpected with a way to the log. */
export async function showError({ log }: Shell, error: unknown): Promise<void> {
  log.error(error instanceof Error ? error : String(error));
  const buttons = error instanceof DeskError ? [] : ['Show Log'];
  if (
    await vscode.window.showErrorMessage(
      sanitizeLine(prefixDeskName(getErrorMessage(error)), 600),
      ...buttons,
    )
  )
    log.show();
}

/** Sets a context key, for `when` clauses. */
export function setContext(name: string, value: unknown): void {
  void vscode.commands.executeCommand('setContext', getCommandId(name), value);
}

export function registerCommands(shell: Shell, commands: Commands): void {
  for (const [name, command] of Object.entries(commands)) {
    const runGuarded = async (...args: never[]) => {
      try {
        validateRowArguments(shell.context.extension, getCommandId(name), args);
        return await command(...args);
      } catch (error) {
        // Dismissing a prompt is not an error.
        if (error instanceof vscode.CancellationError) return undefined;
        void showError(shell, error);
        return undefined;
      }
    };
    const runScoped = (...args: never[]) => runInDeskScope(args[0], () => runGuarded(...args));
    shell.context.subscriptions.push(vscode.commands.registerCommand(getCommandId(name), runScoped));
  }
}
