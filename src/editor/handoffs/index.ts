import { formatCount } from '../../common/text.ts';
import { signOffHandoffs } from '../review/sign-off.ts';
import { withUnsentComments } from '../review/unsent-comments.ts';
import { coalesceCalls, delayCalls } from '../shell/coalesce.ts';
import { decideTargets } from '../shell/decisions.ts';
import type { Target } from '../shell/desk.ts';
import type { Feature } from '../shell/feature.ts';
import { askText } from '../shell/prompts.ts';
import { requireSeenRevisions } from '../shell/seen-revisions.ts';
import { filterSelection } from '../shell/targets.ts';
import type { TreeNode } from '../shell/tree-row.ts';
import { DeskTree } from '../shell/tree.ts';
import { loadTotals } from '../status/totals.ts';
import { offerSendBack } from '../workflows/send-back.ts';
import { createArrangementCommands } from './arrangement.ts';
import { loadHandoffGroups } from './groups.ts';
import { watchArrivals } from './notifications.ts';
import { pickHandoff, pickPendingDecision } from './picker.ts';

/** The Handoffs view, its badge and the decisions on its rows. */
export const registerHandoffs: Feature = (shell) => {
  const tree = new DeskTree(shell, 'handoffs', (desk) => loadHandoffGroups(shell, desk), {
    hasPriority: true,
  });
  const { view } = tree;
  watchArrivals(shell, () => view.visible);
  const updateBadge = async () => {
    const { waiting } = await loadTotals(shell.desks);
    view.badge = { value: waiting, tooltip: `${formatCount(waiting, 'item')} waiting for you` };
  };
  shell.context.subscriptions.push(
    shell.desks.onDidChange(delayCalls(coalesceCalls(updateBadge, shell.log), shell.log)),
  );

  async function resolveDecisionTargets(title: string, clicked?: Target, selection?: TreeNode[]) {
    return clicked
      ? filterSelection(['handoff:accept', 'approval:accept'], clicked, selection)
      : [await pickPendingDecision(shell, title)];
  }

  return {
    ...createArrangementCommands(shell, tree),

    async accept(clicked?: Target, selection?: TreeNode[]) {
      const targets = await resolveDecisionTargets('Accept', clicked, selection);
      await requireSeenRevisions(shell, targets);
      await decideTargets(targets, ({ desk, id, revision, node }) =>
        withUnsentComments(desk, 'Accept', () => desk.client.reply('accept', { id, revision, node })),
      );
    },

    async reject(clicked?: Target, selection?: TreeNode[]) {
      const targets = await resolveDecisionTargets('Reject', clicked, selection);
      const title = `Reject ${targets.map(({ id }) => id).join(', ')}`;
      const reason = await askText({ title, prompt: 'Why? The sender reads this.' });
      await decideTargets(targets, ({ desk, id, revision, node }) =>
        desk.client.reply('reject', { id, revision, node, reason }),
      );
      for (const target of targets)
        if (target.node !== undefined) await offerSendBack(shell, target, target.node);
    },

    async signOff(clicked?: Target, selection?: TreeNode[]) {
      await signOffHandoffs(
        clicked
          ? filterSelection(['handoff:signoff'], clicked, selection)
          : [await pickHandoff(shell, 'Sign Off', { group: 'returned' })],
      );
    },
  };
};
