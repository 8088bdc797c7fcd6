// Prompts. Dismissing one throws a CancellationError, which ends the command without a message.
import * as vscode from 'vscode';
import { setScopeDesk, prefixDeskName } from './desk-scope.ts';
import { sanitizeLine } from './text.ts';

export function requireAnswer<Answer>(answer: Answer | undefined): Answer {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}

/** The sanitized title of a picker or a dialog, with the name of the command's desk. */
export const formatTitle = (title: string): string => sanitizeLine(prefixDeskName(title));

interface TextQuestion {
  title: string;
  prompt: string;
  value?: string;
  optional?: boolean;
}

export async function askText({ title, prompt, value, optional }: TextQuestion): Promise<string> {
  const text = await vscode.window.showInputBox({
    title: formatTitle(title),
    prompt: sanitizeLine(prompt, 600),
    value,
    ignoreFocusOut: true,
    validateInput: (input) => (optional || input.trim() ? undefined : 'Write a few words, or press Escape.'),
  });
  return requireAnswer(text).trim();
}

export interface Choice<Value> extends vscode.QuickPickItem {
  value: Value;
}

/** The choice with its text sanitized. Give it an icon through `iconPath`. */
export function sanitizeChoice<Item extends vscode.QuickPickItem>(choice: Item): Item {
  const { label, description, detail } = choice;
  return {
    ...choice,
    label: sanitizeLine(label),
    description: description && sanitizeLine(description),
    detail: detail && sanitizeLine(detail, 300),
  };
}

export async function askChoice<Value>(title: string, choices: Choice<Value>[]): Promise<Value> {
  // A page or a terminal that opens meanwhile takes the focus, and must not take the question with it.
  const options = {
    title: formatTitle(title),
    matchOnDescription: true,
    matchOnDetail: true,
    ignoreFocusOut: true,
  };
  const { value } = requireAnswer(await vscode.window.showQuickPick(choices.map(sanitizeChoice), options));
  setScopeDesk(value);
  return value;
}

export async function requireConfirmation(question: string, detail: string, button: string): Promise<void> {
  requireAnswer(
    await vscode.window.showWarningMessage(formatTitle(question), { modal: true, detail }, button),
  );
}

export function showMessage(message: string): void {
  void vscode.window.showInformationMessage(sanitizeLine(prefixDeskName(message), 600));
}

const PROGRESS_DELAY_MS = 500;

/**
 * Shows a notification while slow work runs. Quick work gets none: the editor shows at most three toasts in 800 ms,
 * and would drop the one with the result.
 */
export async function withProgress<Result>(
  title: string,
  task: (onProgress: (fraction: number) => void) => Promise<Result>,
): Promise<Result> {
  const options = { location: vscode.ProgressLocation.Notification, title: formatTitle(title) };
  let progress: vscode.Progress<{ increment: number }> | undefined;
  let reportedFraction = 0;
  const result = task((fraction) => {
    if (!progress) return;
    progress.report({ increment: (fraction - reportedFraction) * 100 });
    reportedFraction = fraction;
  });
  const timer = setTimeout(() => {
    void vscode.window.withProgress(options, (shown) => {
      progress = shown;
      return Promise.allSettled([result]);
    });
  }, PROGRESS_DELAY_MS);
  return result.finally(() => clearTimeout(timer));
}
