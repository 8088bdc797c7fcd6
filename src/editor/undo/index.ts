import { DeskError } from '../../client/index.ts';
import { formatRelativeTime, joinLabels } from '../../webview/shared/labels.ts';
import type { DecisionRef } from '../shell/decisions.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { askChoice, showMessage } from '../shell/prompts.ts';

async function pickDecision({ desks }: Shell): Promise<DecisionRef> {
  const perDesk = desks.inUse.map(async (desk) =>
    (await desk.client.call('undo_list', {})).items.map(({ decision, summary, createdAt }) => ({
      label: summary,
      description: joinLabels(formatRelativeTime(createdAt), desk.qualifier),
      createdAt,
      value: { desk, decision },
    })),
  );
  const choices = (await Promise.all(perDesk)).flat().toSorted((a, b) => b.createdAt - a.createdAt);
  if (choices.length === 0) throw new DeskError('not_found', 'No decision can be undone.');
  return askChoice('Undo Decision', choices);
}

/** Undo, from a decision's notification or from the palette. */
export const registerUndo: Feature = (shell) => ({
  async undoDecision(...args: Partial<DecisionRef>[]) {
    // A view's title menu passes its focused row, which names no decision.
    const refs = args.flatMap((ref) =>
      ref?.desk && ref.decision ? [{ desk: ref.desk, decision: ref.decision }] : [],
    );
    if (refs.length === 0) refs.push(await pickDecision(shell));
    const undone: string[] = [];
    const errors: unknown[] = [];
    // Latest first, since a decision may have changed the rows of the one before.
    for (const { desk, decision } of refs.toSorted((a, b) => b.decision - a.decision)) {
      await desk.client.call('undo', { decision }).then(
        ({ summary }) => undone.push(summary),
        (error) => errors.push(error),
      );
    }
    if (undone.length > 0) showMessage(`Undone: ${undone.join(' ')}`);
    if (errors.length > 0) throw errors[0];
  },
});
