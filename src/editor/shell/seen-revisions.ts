import * as vscode from 'vscode';
import type { Desk, Target } from './desk.ts';
import type { Shell } from './feature.ts';
import { showMessage } from './prompts.ts';
import { openItem } from './targets.ts';

/** The revision of each item that a page of this window last showed. */
const seenRevisions = new WeakMap<Desk, Map<string, number>>();

export const getSeenRevision = ({ desk, id }: Target): number | undefined => seenRevisions.get(desk)?.get(id);

export function setSeenRevision({ desk, id }: Target, revision: number): void {
  seenRevisions.set(desk, (seenRevisions.get(desk) ?? new Map()).set(id, revision));
}

/**
 * A row or a picker cannot show what a revision changed. If one of `targets` has a revision that no page has shown,
 * this opens its page and cancels the command. A run's revision only counts its gates, whose rows show the question.
 */
export async function requireSeenRevisions(shell: Shell, targets: Target[]): Promise<void> {
  const unseen = targets.find(
    (target) => !target.id.startsWith('X-') && (target.revision ?? 1) > (getSeenRevision(target) ?? 1),
  );
  if (!unseen) return;
  await openItem(shell, unseen);
  showMessage(`${unseen.id} was revised, so nothing was accepted. Read what changed, then decide.`);
  throw new vscode.CancellationError();
}
