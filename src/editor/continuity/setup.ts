import { basename } from 'node:path';
import * as vscode from 'vscode';
import { requireConfirmation } from '../shell/prompts.ts';

/** The setting has machine scope, so no repository can name a command. It is one command, or one per repository. */
export function getSetupCommand(root: string): string | undefined {
  const setting: unknown = vscode.workspace.getConfiguration('handoffDesk').get('worktrees.setup');
  const commandsByRepository = new Map(
    setting instanceof Object ? Object.entries(setting) : [['*', setting]],
  );
  const command: unknown =
    commandsByRepository.get(root) ??
    commandsByRepository.get(basename(root)) ??
    commandsByRepository.get('*');
  return typeof command === 'string' && command.trim() ? command : undefined;
}

/** Returns the exit code, or undefined when the task was stopped. */
async function runTask(task: vscode.Task): Promise<number | undefined> {
  const listeners: vscode.Disposable[] = [];
  const isOwnTask = ({ execution }: vscode.TaskEndEvent) =>
    execution.task.definition['worktree'] === task.definition['worktree'];
  const ended = new Promise<number | undefined>((resolve) => {
    listeners.push(
      vscode.tasks.onDidEndTaskProcess((event) => isOwnTask(event) && resolve(event.exitCode)),
      vscode.tasks.onDidEndTask((event) => isOwnTask(event) && resolve(undefined)),
    );
  });
  try {
    await vscode.tasks.executeTask(task);
    return await ended;
  } finally {
    vscode.Disposable.from(...listeners).dispose();
  }
}

/** Runs the user's own line in their shell, where they can watch it. Nothing from a desk becomes part of it. */
export async function runSetupCommand(command: string, worktree: string, source: string): Promise<void> {
  const execution = new vscode.ShellExecution(command, {
    cwd: worktree,
    env: { HANDOFF_DESK_SOURCE: source },
  });
  const name = `Set up ${basename(worktree)}`;
  // The editor tells tasks apart by their definition, and would not run two alike side by side.
  const definition = { type: 'handoffDesk.setup', worktree };
  const task = new vscode.Task(definition, vscode.TaskScope.Workspace, name, 'Handoff Desk', execution);
  task.presentationOptions = { panel: vscode.TaskPanelKind.New, showReuseMessage: false };
  const exitCode = await runTask(task);
  if (exitCode === 0) return;
  const outcome = exitCode === undefined ? 'was stopped' : `failed with exit code ${exitCode}`;
  const detail = `Its output is in the terminal. If you cancel, the lane keeps ${worktree} and its handoff waits.`;
  await requireConfirmation(`The set-up command ${outcome}. Start the agent anyway?`, detail, 'Start Anyway');
}
