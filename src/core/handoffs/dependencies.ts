import { DeskError } from '../../protocol/errors.ts';
import type { HandoffId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { findLane } from '../lanes/repository.ts';
import { formatHandoffId, requireHandoff } from './repository.ts';
import type { Handoff } from './repository.ts';
import { holdIfReserved } from './reservations.ts';

// Ordering by `after`: a handoff can be taken once everything that it comes after is done.

const UNFINISHED_SQL =
  "FROM handoff_after a CROSS JOIN handoffs e ON e.id=a.earlier WHERE e.status<>'done' AND a.handoff";

export function listUnfinishedDependencies(
  db: Transaction,
  handoff: Pick<Handoff, 'id'>,
): { id: string; status: string }[] {
  return db.all(`SELECT 'H-'||e.id AS id, e.status ${UNFINISHED_SQL}=?`, handoff.id);
}

export function listDependencies(db: Transaction, handoff: Pick<Handoff, 'id'>): string[] {
  return db.column("SELECT 'H-'||earlier FROM handoff_after WHERE handoff=?", handoff.id);
}

/** What any agent of a lane can take now, oldest first. */
export function listReadyHandoffs(db: Transaction, lane: string, limit: number): Handoff[] {
  return db.all<Handoff>(
    `SELECT * FROM handoffs h WHERE receiver=? AND status='accepted' AND NOT EXISTS(SELECT 1 ${UNFINISHED_SQL}=h.id)
     AND id NOT IN (SELECT id FROM reservations) ORDER BY id LIMIT ?`,
    lane,
    limit,
  );
}

export function listDependents(db: Transaction, handoff: Handoff): Handoff[] {
  return db.all<Handoff>(
    `SELECT h.* FROM handoff_after a CROSS JOIN handoffs h ON h.id=a.handoff
     WHERE a.earlier=? AND h.status IN ('pending','accepted')`,
    handoff.id,
  );
}

export function addDependencies(db: Transaction, handoff: Pick<Handoff, 'id'>, after: HandoffId[]): void {
  for (const id of after) {
    const earlier = requireHandoff(db, id);
    if (earlier.status === 'cancelled') {
      throw new DeskError('conflict', `${id} is cancelled and will never be done. Leave it out of after.`);
    }
    const createsCycle = db.number(
      `WITH RECURSIVE chain(id) AS (SELECT ?1 UNION SELECT earlier FROM handoff_after JOIN chain ON handoff=chain.id)
       SELECT count(*) FROM chain WHERE id=?2`,
      earlier.id,
      handoff.id,
    );
    if (createsCycle)
      throw new DeskError(
        'conflict',
        `${id} cannot come before ${formatHandoffId(handoff)}, which it waits for. Leave it out of after.`,
      );
    db.insert('handoff_after', { handoff: handoff.id, earlier: earlier.id });
  }
}

function isTakeable(db: Transaction, handoff: Handoff): boolean {
  if (handoff.status !== 'accepted' || listUnfinishedDependencies(db, handoff).length > 0) return false;
  return findLane(db, handoff.receiver)?.status !== 'paused';
}

/** After an undo: while the decision stood, a lane may have been paused or an earlier handoff finished. */
export function reconcileReadyNews(call: TransactionContext, handoff: Handoff): void {
  for (const candidate of [handoff, ...listDependents(call.db, handoff)]) {
    const hasNews =
      call.db.number("SELECT 1 FROM news WHERE subject=? AND kind='ready'", formatHandoffId(candidate)) === 1;
    if (hasNews !== isTakeable(call.db, candidate)) announceIfReady(call, candidate);
  }
}

/** Updates the receiver's `ready` news, which exists exactly while the handoff can be taken. */
export function announceIfReady(call: TransactionContext, handoff: Handoff): void {
  const id = formatHandoffId(handoff);
  deleteNews(call.db, id, ['ready']);
  if (!isTakeable(call.db, handoff) || holdIfReserved(call, handoff)) return;
  const revised = handoff.revision > 1 ? ` (revision ${handoff.revision})` : '';
  enqueueNews(call, handoff.receiver, {
    kind: 'ready',
    subject: id,
    headline: `${id} from ${formatLaneName(handoff.sender)} is accepted and ready${revised}`,
    text: `${handoff.title}\nStart it: handoff_take id=${id}`,
  });
}
