import * as vscode from 'vscode';
import type { ReviewAction, ReviewModel } from '../../webview/review/model.ts';
import { openChangedFile, openLatestRound } from '../changes/index.ts';
import { canContinueProduct } from '../continuity/usage-limits.ts';
import { pickHandoff } from '../handoffs/picker.ts';
import { isFromOwnBranch } from '../handoffs/tree-items.ts';
import { runCommand } from '../shell/commands.ts';
import type { Target } from '../shell/desk.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { PagePanel } from '../shell/pages.ts';
import { openItem } from '../shell/targets.ts';
import { findNextToReview } from './next.ts';
import { confirmChainSignOff } from './sign-off.ts';
import { withUnsentComments } from './unsent-comments.ts';

async function loadReviewModel({ desk, id }: Target): Promise<ReviewModel> {
  const [handoff, evidence, lanes, { budgets, handoffs }, undoable] = await Promise.all([
    desk.client.get('handoffs', id),
    desk.client.call('evidence', { id }),
    desk.listLaneNames(),
    desk.getOverview(),
    desk.client.call('undo_list', { id }),
  ]);
  const receiver = await desk.findLane(handoff.to);
  const isWaiting = handoff.stage === 'review' || handoff.stage === 'returned';
  return {
    handoff,
    ...evidence,
    budgets,
    undoable: undoable.items[0] ?? null,
    lanes,
    // Removing a merged worktree moves its lanes out.
    isOnOwnBranch:
      isFromOwnBranch(desk, handoff) && (isWaiting || receiver?.worktree === handoff.returnedFrom),
    receiverStatus: receiver?.status ?? null,
    canContinue: canContinueProduct(receiver?.product ?? null),
    othersWaiting: handoffs.review + handoffs.returned - Number(isWaiting),
  };
}

async function handleReviewAction(
  shell: Shell,
  action: ReviewAction,
  { desk, id }: Target,
): Promise<unknown> {
  switch (action.type) {
    case 'open':
      return openItem(shell, { desk, id: action.id, line: action.line });
    case 'compare':
      return runCommand('compareArtifact', { desk, id: action.id });
    case 'openFile':
      return openChangedFile({ desk, id: action.id, line: action.line }, action.path, action.side);
    case 'openRound':
      return openLatestRound({ desk, id: action.id }, action.earlier);
    case 'deleteComment':
      return desk.client.call('comment_change', { id: action.id });
    case 'continue':
      return runCommand('continueLane', { desk, id: action.lane });
    case 'fix':
      return runCommand('handOffFindings', desk, action.ids);
    case 'command':
      return runCommand(action.name, { desk, id, revision: action.revision });
    case 'signoff':
      return withUnsentComments(desk, 'Sign Off', () =>
        desk.client.call('signoff', { id, revision: action.revision }),
      );
    case 'accept':
      return withUnsentComments(desk, 'Accept', () =>
        desk.client.call('accept', { id, revision: action.revision }),
      );
    case 'rebrief':
    case 'reject':
    case 'undo': {
      const { type, ...decision } = action;
      return desk.client.call(type, { id, ...decision });
    }
  }
}

/** The page on which the person judges one handoff. */
export const registerReview: Feature = (shell) => {
  const page = new PagePanel<ReviewModel, ReviewAction>(shell, {
    name: 'review',
    title: ({ handoff }) => `${handoff.id} ${handoff.objective}`,
    load: loadReviewModel,
    keepsDrafts: true,
    handleAction: (action, target) => handleReviewAction(shell, action, target),
  });
  shell.openers.set('H', (target) => page.show(target));
  return {
    rebrief: async (target?: Target) =>
      page.show(target ?? (await pickHandoff(shell, 'Re-brief')), 'rebrief'),
    signOffChain: async (target?: Target) =>
      confirmChainSignOff(target ?? (await pickHandoff(shell, 'Sign Off Chain', { group: 'returned' }))),
    async reviewNext() {
      const next = await findNextToReview(shell, page.visibleTarget);
      if (next) page.show(next, 'review');
      else vscode.window.setStatusBarMessage('$(check) No handoff waits for you', 4000);
    },
  };
};
