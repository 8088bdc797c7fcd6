import type { HandoffId, Id, RowId } from '../../protocol/ids.ts';
import { addRefs } from '../context/refs.ts';
import { logEvent } from '../events/log.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { resolveLaneName } from '../lanes/repository.ts';
import { countAvailableTokens } from './chain.ts';
import { addDependencies } from './dependencies.ts';
import { formatHandoffId } from './repository.ts';
import type { Handoff } from './repository.ts';
import { addRevision, getBriefTitle } from './revisions.ts';
import type { StoredBrief } from './revisions.ts';

export interface Envelope {
  receiver: string;
  task: RowId<'T'> | null;
  parent: RowId<'H'> | null;
  /** Ids, from `pinContext`. */
  context: Id[];
  after: HandoffId[];
}

/** A pending handoff from the acting lane. */
export function createHandoff(call: TransactionContext, brief: StoredBrief, envelope: Envelope): Handoff {
  const { db, now } = call;
  const handoff: Handoff = {
    id: getNextRowId(db, 'handoffs'),
    sender: call.lane,
    receiver: resolveLaneName(db, envelope.receiver),
    status: 'pending',
    stage: 'review',
    title: getBriefTitle(brief),
    task: envelope.task,
    parent: envelope.parent,
    revision: 1,
    proposed: null,
    delivered: null,
    is_accepted: 0,
    is_signed_off: 0,
    reason: null,
    brief_tokens: brief.tokens,
    return_tokens: 0,
    available_tokens: 0,
    pulled_tokens: 0,
    created_at: now,
    updated_at: now,
    accepted_at: null,
    taken_at: null,
    returned_at: null,
  };
  db.insert('handoffs', { ...handoff });
  addRevision(call, handoff, brief);
  addRefs(db, handoff.id, 'context', 0, envelope.context);
  addDependencies(db, handoff, envelope.after);
  if (brief.artifacts.length > 0 || envelope.context.length > 0 || envelope.parent !== null) {
    handoff.available_tokens = countAvailableTokens(db, handoff);
    db.update('handoffs', handoff.id, { available_tokens: handoff.available_tokens });
  }
  logEvent(call, 'handoff.sent', formatHandoffId(handoff), `to ${handoff.receiver}`);
  return handoff;
}
