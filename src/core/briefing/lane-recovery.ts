import { joinLines, limitLines, truncateToLine } from '../../common/text.ts';
import { formatShortDuration } from '../../common/time.ts';
import type { RowId } from '../../protocol/ids.ts';
import { logEvent } from '../events/log.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { findLane } from '../lanes/repository.ts';
import { isTrusted } from '../settings/trust.ts';

// An agent that has lost its context, or has restarted without its lane's name, arrives in a new default lane.

const MAX_LISTED_HANDOFFS = 3;

interface ActiveWork {
  id: RowId<'H'>;
  title: string;
  lane: string;
  product: string | null;
  last_seen: number;
}

/** Whether the lane has never sent, received, recorded, claimed or reviewed anything. */
function isLaneUnused({ db }: TransactionContext, lane: string): boolean {
  const sql = `SELECT EXISTS(SELECT 1 FROM handoffs WHERE receiver=?1)
    OR EXISTS(SELECT 1 FROM events WHERE actor=?1 AND +type NOT LIKE 'lane.%')`;
  return db.number(sql, lane) === 0;
}

/** Active handoffs of lanes in the caller's worktree. Those of its own product come first, the longest silent first. */
function listWorktreeWork({ db, caller, lane, location: place }: TransactionContext): ActiveWork[] {
  return db.all<ActiveWork>(
    `SELECT h.id, title, l.name AS lane, product, last_seen FROM handoffs h CROSS JOIN lanes l ON l.name=receiver
     WHERE h.status='active' AND l.worktree=? ORDER BY product IS NOT ?, last_seen, h.id`,
    findLane(db, lane)?.worktree ?? place.worktree,
    caller.product ?? null,
  );
}

/** For a lane with no work of its own: the active handoffs in its worktree, one of which may be its agent's. */
export function formatWorktreeWork(call: TransactionContext): string | undefined {
  // A lane that the person configured is the agent's own.
  if (call.caller.defaultLane === call.lane || !isLaneUnused(call, call.lane)) return undefined;
  const work = listWorktreeWork(call);
  if (work.length === 0 || !isTrusted(call)) return undefined;
  const lines = work.map(({ id, title, lane, product, last_seen }) => {
    const facts = [product, `last seen ${formatShortDuration(call.now - last_seen)} ago`]
      .filter(Boolean)
      .join(', ');
    return `H-${id} in lane ${lane} (${facts}): ${truncateToLine(title, 60)}`;
  });
  const example = work.length === 1 ? work[0]?.lane : 'NAME';
  return joinLines(
    `Active in this worktree, in other lanes. If you were working on one, call join lane=${example} to get it back:`,
    ...limitLines(lines, MAX_LISTED_HANDOFFS, 'list kind=handoffs status=active'),
  );
}

/**
 * For an agent that has gone back to its lane with active work. The unused lane that its connection arrived in is
 * deleted, so that its later calls need no `lane` and the person sees no empty lane.
 */
export function removeUnusedArrivalLane(call: TransactionContext): void {
  const { db, caller, lane } = call;
  const sql = `SELECT lane FROM connection_lanes WHERE connection=? AND lane<>?`;
  const [arrival, another] = db.column<string>(sql, caller.connection ?? null, lane);
  if (arrival === undefined || another !== undefined || arrival === caller.defaultLane) return;
  // Work that this connection took itself is a subagent's, whose parent still needs its lane.
  const isResuming = db.number(
    `SELECT 1 FROM handoffs WHERE receiver=?1 AND status='active'
       AND taken_at<(SELECT since FROM connection_lanes WHERE connection=?2 AND lane=?3)`,
    lane,
    caller.connection ?? null,
    arrival,
  );
  if (!isResuming || !isLaneUnused(call, arrival)) return;
  db.write('DELETE FROM connection_lanes WHERE connection=? AND lane=?', caller.connection ?? null, arrival);
  const isShared = db.number('SELECT 1 FROM connection_lanes WHERE lane=?', arrival) === 1;
  if (isShared || db.write('DELETE FROM lanes WHERE name=?', arrival) === 0) return;
  db.write('DELETE FROM news WHERE lane=?', arrival);
  db.write('UPDATE OR IGNORE conversations SET lane=? WHERE lane=?', lane, arrival);
  logEvent(call, 'lane.removed', arrival, `its agent went back to ${lane}`);
}
