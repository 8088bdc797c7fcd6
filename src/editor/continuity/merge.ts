import * as vscode from 'vscode';
import {
  describeMerge,
  getCommitSubject,
  prepareMerge,
  signOffAndMerge,
  UnreviewedChangesError,
} from '../../merge/index.ts';
import type { Merge } from '../../merge/index.ts';
import { removeBidiOverrides } from '../../webview/shared/labels.ts';
import { openLatestRound } from '../changes/index.ts';
import { showError } from '../shell/commands.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import {
  requireAnswer,
  askText,
  requireConfirmation,
  formatTitle,
  showMessage,
  withProgress,
} from '../shell/prompts.ts';
import { openItem } from '../shell/targets.ts';
import { offerRemoval } from './removal.ts';

const EDIT_MESSAGE = 'Edit Message…';
const REVIEW_BRANCH = 'Review Whole Branch';

/** Returns the merge with the commit message that the person has confirmed. Undefined to review its branch. */
async function confirmMerge(merge: Merge): Promise<Merge | undefined> {
  const { question, steps } = describeMerge(merge);
  const { conflicts, method, canReviewLeftOut } = merge.plan;
  const mergeLabel = merge.works.some(({ allowedActions }) => allowedActions.includes('signoff'))
    ? 'Sign Off and Merge'
    : 'Merge';
  const buttons = [
    conflicts.length > 0 ? 'Re-brief' : mergeLabel,
    ...(method === 'none' ? [] : [EDIT_MESSAGE]),
    ...(canReviewLeftOut ? [REVIEW_BRANCH] : []),
  ];
  const options = { modal: true, detail: removeBidiOverrides(steps) };
  const answer = requireAnswer(
    await vscode.window.showWarningMessage(formatTitle(question), options, ...buttons),
  );
  if (answer === REVIEW_BRANCH) return undefined;
  if (answer !== EDIT_MESSAGE) return merge;
  const message = await askText({
    title: 'Commit Message',
    prompt: 'For the commits that this merge makes.',
    value: getCommitSubject(merge),
  });
  return confirmMerge({ ...merge, message });
}

async function recaptureChanges(
  shell: Shell,
  { desk, id: handoff }: Target,
  scope: 'new' | 'branch',
): Promise<void> {
  const { id, previous, counts } = await withProgress(`Capturing the changes of ${handoff}`, () =>
    desk.client.call('changes_recapture', { id: handoff, scope }),
  );
  await openItem(shell, { desk, id: handoff });
  if (previous) await openLatestRound({ desk, id }, previous);
  else if (counts.files > 0) await openItem(shell, { desk, id });
}

async function runMerge(shell: Shell, { desk, id }: Target): Promise<void> {
  const { client } = desk;
  const merge = await confirmMerge(
    await withProgress(`Trying the merge of ${id}`, () => prepareMerge(client, id)),
  );
  if (!merge) return recaptureChanges(shell, { desk, id }, 'branch');
  const { status, text } = await withProgress(`Merging ${id}`, () => signOffAndMerge(client, merge));
  if (status === 'conflict') return showMessage(text);
  // The person may never answer, and the merge is done.
  offerRemoval(shell, desk, merge, text).catch((error) => showError(shell, error));
}

export async function mergeHandoff(shell: Shell, target: Target): Promise<void> {
  try {
    await runMerge(shell, target);
  } catch (error) {
    if (!(error instanceof UnreviewedChangesError)) throw error;
    const { handoff, message, scope } = error;
    const button = scope === 'new' ? 'Review New Changes' : REVIEW_BRANCH;
    await requireConfirmation(
      `${handoff} has changes that you have not reviewed.`,
      removeBidiOverrides(message),
      button,
    );
    await recaptureChanges(shell, { desk: target.desk, id: handoff }, scope);
  }
}
