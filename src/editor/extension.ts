import * as vscode from 'vscode';
import { FEATURES } from './features.ts';
import { registerCommands } from './shell/commands.ts';
import { Desks } from './shell/desks.ts';
import type { Shell } from './shell/feature.ts';

/** Registers everything and waits for nothing. Views fill in when their desk answers. */
export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Handoff Desk', { log: true });
  const program = context.asAbsolutePath('dist/cli.js');
  const desks = new Desks(program, log, context.secrets);
  const shell: Shell = { context, log, desks, program, openers: new Map(), needsReview: [] };
  context.subscriptions.push(
    log,
    desks,
    vscode.workspace.onDidChangeWorkspaceFolders(() => desks.syncFolders()),
  );
  desks.syncFolders();
  for (const feature of FEATURES) registerCommands(shell, feature(shell) ?? {});
}
