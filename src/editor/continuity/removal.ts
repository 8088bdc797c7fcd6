import * as vscode from 'vscode';
import { describeWorktreeRemoval, formatDeletions, removeMergedWorktree } from '../../merge/index.ts';
import type { Merge } from '../../merge/index.ts';
import { removeBidiOverrides } from '../../webview/shared/labels.ts';
import { getReportViewer } from '../agents/reports.ts';
import { listLaneTerminals } from '../agents/terminals.ts';
import { prefixDeskName } from '../shell/desk-scope.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { formatTitle, showMessage } from '../shell/prompts.ts';
import { sanitizeLine } from '../shell/text.ts';

/** A native dialog does not scroll, so a longer list opens in a tab. */
const MAX_DIALOG_LINES = 15;

const DELETE = 'Delete and Remove';

async function confirmDeletions(shell: Shell, question: string, deletions: string[]): Promise<boolean> {
  const detail = removeBidiOverrides(formatDeletions(deletions));
  const { window } = vscode;
  if (deletions.length <= MAX_DIALOG_LINES)
    return (
      (await window.showWarningMessage(formatTitle(question), { modal: true, detail }, DELETE)) === DELETE
    );
  const closeTab = await getReportViewer(shell)('Deleted with the worktree.txt', `${detail}\n`);
  // Not modal, so that the person can scroll through the tab.
  const message = `${question} That permanently deletes the ${deletions.length} items in the open tab.`;
  const answer = await window.showWarningMessage(sanitizeLine(prefixDeskName(message), 900), DELETE, 'Keep');
  await closeTab();
  return answer === DELETE;
}

/** Reports a merge's `outcome`, and offers to remove its worktree. */
export async function offerRemoval(shell: Shell, desk: Desk, merge: Merge, outcome: string): Promise<void> {
  const offer = await describeWorktreeRemoval(desk.client, merge);
  if (!offer.canRemove) return showMessage(`${outcome} ${offer.text}`);
  const question = sanitizeLine(
    prefixDeskName(`${outcome} ${offer.text} Its lanes and their terminals close.`),
    900,
  );
  const answer = await vscode.window.showInformationMessage(question, 'Remove Worktree', 'Keep');
  if (answer !== 'Remove Worktree') return;
  // The notification may have been open for hours.
  const { canRemove, text, deletions } = await describeWorktreeRemoval(desk.client, merge);
  if (!canRemove) return showMessage(text);
  if (deletions.length > 0 && !(await confirmDeletions(shell, text, deletions))) return;
  const closeTerminals = (lanes: string[]) => {
    for (const terminal of lanes.flatMap((lane) => listLaneTerminals(shell, desk, lane))) terminal.dispose();
  };
  showMessage(await removeMergedWorktree(desk.client, merge, deletions, closeTerminals));
}
