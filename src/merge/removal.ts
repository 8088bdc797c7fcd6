import type { DeskClient } from '../client/client.ts';
import type { OpenLane } from '../core/api.ts';
import type { MergePlan } from '../workspace/branches/merge-plan.ts';
import { takeRemovalInventory } from '../workspace/branches/removal-inventory.ts';
import { checkWorktreeRemoval, removeWorktree } from '../workspace/branches/worktree-removal.ts';
import { tryExecGit } from '../workspace/git.ts';
import { readCurrentBranch, listWorktrees, resolveLocation } from '../workspace/location.ts';
import type { Merge } from './merge.ts';

export interface RemovalOffer {
  canRemove: boolean;
  /** The question, or why the worktree stays. Empty for the main worktree. */
  text: string;
  /** What exists only in the worktree. The person must see all of it before they answer. */
  deletions: string[];
}

export async function listLanesInWorktree(desk: DeskClient, worktree: string) {
  return (await desk.call('open_work', {})).items.filter((lane) => lane.worktree === worktree);
}

const formatKeepReason = (reason: string): string => `The worktree stays, because ${reason}.`;

function findOpenHandoff(lanes: OpenLane[]): string | undefined {
  const [open] = lanes.flatMap(({ work }) => work);
  return open && `${open.to} still has ${open.id} there`;
}

export function formatDeletions(deletions: string[]): string {
  // One line each, whatever a file's name contains.
  const lines = deletions.map((deletion) => `  ${deletion.replaceAll('\n', '\\n')}`);
  return ['Removing the worktree permanently deletes:', ...lines].join('\n');
}

/** Before a merge: what removing the worktree afterwards would delete. Undefined for the main worktree. */
export async function previewDeletions({ plan }: Merge): Promise<string[] | undefined> {
  return plan.worktree === plan.root ? undefined : (await takeRemovalInventory(plan.worktree)).deletions;
}

/** After a merge: the question whether to remove the worktree, or the reason why it stays. */
export async function describeWorktreeRemoval(desk: DeskClient, { plan }: Merge): Promise<RemovalOffer> {
  const { root, worktree, target } = plan;
  if (worktree === root) return { canRemove: false, text: '', deletions: [] };
  const openHandoff = findOpenHandoff(await listLanesInWorktree(desk, worktree));
  if (openHandoff) return { canRemove: false, text: formatKeepReason(openHandoff), deletions: [] };
  const check = await checkWorktreeRemoval(root, worktree, target.name);
  return check.canRemove
    ? { canRemove: true, text: `Remove the worktree ${worktree}?`, deletions: check.deletions }
    : { canRemove: false, text: formatKeepReason(check.reason), deletions: [] };
}

/** Where the lanes of a removed worktree go. A bare repository has no main worktree, and may have no other. */
async function findFallbackWorktree({ root, target }: MergePlan): Promise<string | undefined> {
  if ((await tryExecGit(root, ['rev-parse', '--is-inside-work-tree'])) === 'true') return root;
  const linked = listWorktrees(root).slice(1);
  return linked.find((worktree) => readCurrentBranch(resolveLocation(worktree)) === target.name) ?? linked[0];
}

/** Its lanes close with it, unless a brief for one still waits for review. Returns the outcome as a sentence. */
export async function removeMergedWorktree(
  desk: DeskClient,
  { plan }: Merge,
  acceptedDeletions: string[],
  beforeRemoving?: (lanes: string[]) => void,
): Promise<string> {
  const { root, worktree, target } = plan;
  const lanes = await listLanesInWorktree(desk, worktree);
  const openHandoff = findOpenHandoff(lanes);
  if (openHandoff) return formatKeepReason(openHandoff);
  beforeRemoving?.(lanes.map(({ id }) => id));
  const reason = await removeWorktree(root, worktree, target.name, acceptedDeletions);
  if (reason) return formatKeepReason(reason);
  const fallback = await findFallbackWorktree(plan);
  for (const { id } of lanes) {
    if (fallback) await desk.call('place_lane', { id, worktree: fallback });
    const { items } = await desk.list('handoffs', { of: id, status: 'pending' });
    if (!items.some(({ to }) => to === id)) await desk.call('lane_close', { name: id });
  }
  return `Removed ${worktree}.`;
}
