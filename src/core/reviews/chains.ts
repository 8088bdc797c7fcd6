import { DeskError } from '../../protocol/errors.ts';
import type { Transaction } from '../../store/transaction.ts';
import { requireSeenHandoff, signOffHandoff } from '../handoffs/decisions.ts';
import { formatHandoffId } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { args, id, listOf, revisionSeen, setOf } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';

export const CHAINS_SCHEMA = 'CREATE INDEX handoffs_by_parent ON handoffs(parent) WHERE parent IS NOT NULL';

const MAX_SIGNOFFS = 10_000;

/** The first handoff that led to this one, and all that came of it, oldest first. */
export function listChainHandoffs(db: Transaction, handoff: Handoff): Handoff[] {
  return db.all<Handoff>(
    `WITH RECURSIVE ancestors(id) AS (SELECT ? UNION SELECT parent FROM ancestors JOIN handoffs USING(id) WHERE parent NOT NULL),
       chain(id) AS (SELECT min(id) FROM ancestors JOIN handoffs USING(id) UNION SELECT h.id FROM chain JOIN handoffs h ON h.parent=chain.id)
     SELECT handoffs.* FROM chain JOIN handoffs USING(id) ORDER BY id`,
    handoff.id,
  );
}

export const signOffChainOperation = defineOperation({
  name: 'signoff_chain',
  description:
    'Sign off every returned handoff of one chain: those that led to this one, and those that came of them.',
  access: 'person',
  effect: 'write',
  undoable: true,
  input: args({
    id: id('H'),
    revision: revisionSeen,
    handoffs: listOf(args({ id: id('H'), revision: revisionSeen }), MAX_SIGNOFFS)
      .describe('The returns that you saw, with their revisions. Any others are left.')
      .optional(),
    seen: setOf(id('H'), MAX_SIGNOFFS).describe('The same, by id alone.').optional(),
  }),
  handle: (input) => (call) => {
    const seenIds =
      input.handoffs?.map((seen) => formatHandoffId(requireSeenHandoff(call, seen.id, seen.revision))) ??
      input.seen;
    const returned = listChainHandoffs(call.db, requireSeenHandoff(call, input.id, input.revision)).filter(
      (handoff) => handoff.stage === 'returned' && (seenIds?.includes(formatHandoffId(handoff)) ?? true),
    );
    if (returned.length === 0)
      throw new DeskError('conflict', `Nothing in the chain of ${input.id} waits for sign-off.`);
    const ids = returned.map((handoff) => formatHandoffId(signOffHandoff(call, handoff)));
    return { data: { ids }, text: `${ids.join(' ')} signed off.` };
  },
});
