import { formatList, formatCount } from '../common/text.ts';
import { collectWorktreeFacts } from '../workspace/branches/worktree-facts.ts';
import type { DeskClient } from './client.ts';

/** The work in a lane's own worktree that no view would show once the lane is closed. Undefined if there is none. */
export async function describeUnmergedWork(desk: DeskClient, name: string): Promise<string | undefined> {
  const [lane] = (await desk.list('lanes', { of: name })).items;
  // What is in the main worktree is mixed with the person's own work, and stays in their sight.
  if (!lane || lane.worktree === desk.root) return undefined;
  const [facts] = await collectWorktreeFacts(desk.root, [lane.worktree]);
  if (!facts) return undefined;
  const { base, uncommitted } = facts;
  const parts = [
    base && base.ahead > 0 && `${formatCount(base.ahead, 'commit')} that ${base.name} does not have`,
    uncommitted.length > 0 &&
      `${formatCount(uncommitted.length, 'uncommitted file')} (${formatList(uncommitted, 8)})`,
  ].filter(Boolean);
  if (parts.length === 0) return undefined;
  return `${lane.id} has ${parts.join(' and ')}. That work stays in ${lane.worktree}, but Open Work does not list a closed lane.`;
}
