import { DeskError, type InputOf } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { isWorkingLane } from '../../protocol/lanes.ts';
import { DEFAULT_RULE_DEPTH } from '../../protocol/limits.ts';
import { pickHandoff } from '../handoffs/picker.ts';
import { withUnsentComments } from '../review/unsent-comments.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Feature } from '../shell/feature.ts';
import { toMenuTags } from '../shell/menu-tags.ts';
import { askChoice, type Choice } from '../shell/prompts.ts';
import { requireSeenRevisions } from '../shell/seen-revisions.ts';
import { resolveUsedDesk } from '../shell/targets.ts';
import { createGroupRows, type TreeRow, formatTooltip } from '../shell/tree-row.ts';

const listRules = async (desk: Desk) => (await listAllItems(desk.client, 'rules')).toReversed();

/** Rules accept briefs unattended, so the Handoffs view always lists them. */
export async function loadRuleRows(desk: Desk): Promise<TreeRow[]> {
  const rows = (await listRules(desk)).map(
    ({ id, covers, maxDepth, acceptedCount, allowedActions }): TreeRow => ({
      key: id,
      label: `Accept ${covers}`,
      description:
        acceptedCount >= maxDepth
          ? `${maxDepth} in a row: the next waits for you`
          : `up to ${maxDepth} in a row`,
      icon: ['zap'],
      tooltip: formatTooltip(
        `${id} accepts ${covers}`,
        `After ${maxDepth} handoffs in a row, the next waits for you. Accepting that one starts the count again.`,
        ['Accepted so far', String(acceptedCount)],
      ),
      item: { id },
      tags: toMenuTags('rule', allowedActions),
    }),
  );
  return createGroupRows('Rules', rows.length, rows);
}

/** Commands that add and remove rules for automatic acceptance. */
export const registerRules: Feature = (shell) => ({
  async acceptAutomatically(clicked?: Target) {
    const { desk, id, revision } = clicked ?? (await pickHandoff(shell, 'Accept Automatically'));
    const { from, to, task, allowedActions } = await desk.client.get('handoffs', id);
    const canAccept = allowedActions.includes('accept');
    const detail = `${canAccept ? `Accepts ${id} now, then` : 'Accepts'} up to ${DEFAULT_RULE_DEPTH} in a row before one waits for you.`;
    const choices: Choice<InputOf<'rule_add'>>[] = [];
    if (isWorkingLane(from))
      choices.push({ label: `Always accept ${from} → ${to}`, detail, value: { from, to } });
    if (task)
      choices.push({
        label: "Accept this task's follow-ups",
        description: `until ${task} closes`,
        detail,
        value: { task },
      });
    if (choices.length === 0)
      throw new DeskError('invalid', `${id} is not from a lane and has no task, so no rule follows from it.`);
    if (canAccept) await requireSeenRevisions(shell, [{ desk, id, revision }]);
    const rule = await askChoice('Accept Automatically', choices);
    if (canAccept)
      await withUnsentComments(desk, 'Accept', () => desk.client.call('accept', { id, revision }));
    await desk.client.call('rule_add', rule);
  },

  async removeRule(clicked?: Target) {
    const desk = await resolveUsedDesk(shell, 'Remove Rule', clicked);
    const choices = (await listRules(desk)).map(({ id, covers }) => ({
      label: `Accept ${covers}`,
      value: id,
    }));
    if (choices.length === 0)
      throw new DeskError('not_found', 'There are no rules. Every brief waits for you.');
    await desk.client.call('rule_remove', { id: clicked?.id ?? (await askChoice('Remove Rule', choices)) });
  },
});
