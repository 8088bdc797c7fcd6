import type { WorktreeLocation } from '../../workspace/checkout.ts';
import { logEvent } from '../events/log.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import { args, laneName, shortText } from '../kernel/fields.ts';
import { getNextRowId } from '../kernel/ids.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { rejectReservedLaneName } from '../lanes/identity.ts';
import { resolveLaneName, findLane } from '../lanes/repository.ts';
import { requireWorktree } from '../lanes/worktree.ts';
import { detachConversations } from './repository.ts';

export function assignLaneWorktree(call: TransactionContext, name: string, location: WorktreeLocation): void {
  const { db, now } = call;
  const lane = findLane(db, name);
  // Woken for the lane's next handoff, they would work in its former worktree, which may be deleted.
  if (lane && lane.worktree !== location.worktree) {
    detachConversations(call, name);
    deleteNews(db, name, ['guidance'], name);
    enqueueNews(call, name, {
      kind: 'guidance',
      subject: name,
      headline: `${name} now works in ${location.worktree}`,
    });
  }
  const columns = { worktree: location.worktree, branch: location.branch ?? null };
  if (lane)
    db.update('lanes', lane.id, { ...columns, status: lane.status === 'closed' ? 'open' : lane.status });
  else
    db.insert('lanes', { id: getNextRowId(db, 'lanes'), name, joined_at: now, last_seen: now, ...columns });
  logEvent(call, 'lane.placed', name, columns.branch);
}

export const placeLaneOperation = defineOperation({
  name: 'place_lane',
  description: 'Say which worktree a lane works in, before its agent starts. It changes nothing in git.',
  access: 'person',
  effect: 'write',
  input: args({ id: laneName, worktree: shortText(4000) }),
  async handle(input, desk) {
    rejectReservedLaneName(input.id);
    const location = await requireWorktree(desk, input.worktree);
    return (call) => {
      const name = resolveLaneName(call.db, input.id);
      assignLaneWorktree(call, name, location);
      return {
        data: { id: name, worktree: location.worktree },
        text: `${name} works in ${location.worktree}.`,
      };
    };
  },
});
