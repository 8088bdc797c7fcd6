import { formatNumber } from '../../common/text.ts';
import { MASKED_EVENT } from '../../protocol/masks.ts';
import type { Target } from '../shell/desk.ts';
import type { DeskChange } from '../shell/desks.ts';
import type { Feature } from '../shell/feature.ts';
import { extendPagedList } from '../shell/pagination.ts';
import { askChoice, askText, requireConfirmation, showMessage } from '../shell/prompts.ts';
import { resolveCommandDesk, openItem, resolveUsedDesk } from '../shell/targets.ts';

/** An agent reads this in its reply. The person's own text is saved by commands that show no reply. */
function reportMasking({ desk, event }: DeskChange): void {
  if (event?.type !== MASKED_EVENT || event.via !== 'editor') return;
  if (event.member === (desk.client.team?.member.name ?? null))
    showMessage(`A credential was masked, and is not stored: ${event.detail}.`);
}

/** Commands that belong to no one view. */
export const registerGeneral: Feature = (shell) => {
  shell.context.subscriptions.push(shell.desks.onDidChange(reportMasking));
  return {
    open: (target: Target) => openItem(shell, target),
    showMore: extendPagedList,
    showLog: () => shell.log.show(),

    async setBudgets(argument?: Target) {
      const desk = await resolveCommandDesk(shell, 'Set Token Budgets', argument);
      const { budgets } = await desk.getOverview();
      const choices = (['brief', 'return'] as const).map((value) => ({
        label: `A ${value}`,
        description: `${formatNumber(budgets[value])} tokens`,
        value,
      }));
      const budgetKind = await askChoice('Set Token Budgets', choices);
      const input = await askText({
        title: `Tokens for a ${budgetKind}`,
        prompt:
          'From 200 to 100,000. What goes over moves whole into an artifact, which the reader can pull.',
        value: String(budgets[budgetKind]),
      });
      showMessage(
        (await desk.client.reply('budgets_set', { [budgetKind]: input.replace(/[,_\s](?=\d{3}\b)/g, '') }))
          .text,
      );
    },

    async trust(argument?: Target) {
      const desk = await resolveUsedDesk(shell, 'Trust Desk', argument);
      if ((await desk.client.call('overview', {})).isTrusted)
        return showMessage(`The desk in ${desk.name} is trusted already.`);
      await requireConfirmation(
        `Trust the desk in ${desk.name}?`,
        'It was cloned, copied in or imported. Once you trust it, your agents can take its queued briefs, and its rules and schedules run. Read them first if you do not know who wrote them.',
        'Trust',
      );
      await desk.client.call('trust', {});
    },
  };
};
