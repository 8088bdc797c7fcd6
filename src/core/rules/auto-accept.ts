import type { Transaction } from '../../store/transaction.ts';
import { logEvent } from '../events/log.ts';
import { acceptHandoff } from '../handoffs/decisions.ts';
import { formatHandoffId, STAGES } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { deleteNews } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { actAsDesk } from '../kernel/system-actor.ts';
import { hasUnsentComments } from '../reviews/comments.ts';
import { isTrusted } from '../settings/trust.ts';
import { COVERS_HANDOFF_SQL, toRuleRow } from './repository.ts';
import type { Rule } from './repository.ts';

const getDepth = (db: Transaction, handoff: number) =>
  db.number('SELECT depth FROM rule_depths WHERE handoff=?', handoff);

/**
 * How many acceptances by rule have led here since the person last decided. A brief follows from the newest
 * handoff that its sender took or got back, whatever it names as its parent, and a revision follows from itself.
 * This bounds a loop through several rules, each of which is under its own cap.
 */
function getInheritedDepth(db: Transaction, { id, sender }: Handoff): number {
  const taken = db.number(
    'SELECT id FROM handoffs WHERE receiver=? AND taken_at IS NOT NULL ORDER BY taken_at DESC LIMIT 1',
    sender,
  );
  const sql =
    'SELECT id FROM handoffs WHERE sender=? AND stage=? AND returned_at IS NOT NULL ORDER BY id DESC LIMIT 1';
  const newest = Math.max(taken, ...STAGES.map((stage) => db.number(sql, sender, stage)));
  return Math.max(getDepth(db, id), getDepth(db, newest));
}

/** A rule never undoes what the person rejected or wrote, and never passes over their unsent comments. */
function hasPersonObjected(db: Transaction, handoff: Handoff): boolean {
  if (hasUnsentComments(db, handoff.id)) return true;
  const sql = `SELECT 1 FROM events WHERE subject=? AND +actor='person'
    AND +type IN ('handoff.rejected','handoff.revision_rejected','handoff.rebriefed') LIMIT 1`;
  return db.number(sql, formatHandoffId(handoff)) === 1;
}

/** Accepts a brief or a proposed revision that a rule covers. `notice` tells its sender of the cap. */
export function applyRules(
  call: TransactionContext,
  handoff: Handoff,
): { handoff: Handoff; notice?: string } {
  const { db } = call;
  const scope = [handoff.sender, handoff.receiver, handoff.task];
  const rule = db.first<Rule>(
    `SELECT * FROM rules WHERE ${COVERS_HANDOFF_SQL} ORDER BY accepted_count<max_depth DESC, max_depth DESC LIMIT 1`,
    ...scope,
  );
  if (!rule || !isTrusted(call) || hasPersonObjected(db, handoff)) return { handoff };
  const { id, covers } = toRuleRow(rule);
  const byRule = actAsDesk(call, 'rule');
  const depth = getInheritedDepth(db, handoff) + 1;
  if (depth > rule.max_depth || rule.accepted_count >= rule.max_depth) {
    const reason = `rule ${id} has reached its cap of ${rule.max_depth} in a row`;
    logEvent(byRule, 'handoff.held', formatHandoffId(handoff), reason);
    return { handoff, notice: `${formatHandoffId(handoff)} waits for the person: ${reason}.` };
  }
  db.write('INSERT OR REPLACE INTO rule_depths VALUES(?,?)', handoff.id, depth);
  // Every covering rule counts it, so that overlapping rules do not add their caps together.
  db.write(`UPDATE rules SET accepted_count=accepted_count+1 WHERE ${COVERS_HANDOFF_SQL}`, ...scope);
  const accepted = acceptHandoff(byRule, handoff, `rule ${id}: ${covers}`);
  // The sender reads it in the reply.
  deleteNews(db, formatHandoffId(handoff), ['progress']);
  return { handoff: accepted };
}
