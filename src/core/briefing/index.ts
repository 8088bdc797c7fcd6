import type { DeskEvent } from '../../protocol/events.ts';
import type { HandoffId } from '../../protocol/ids.ts';
import { requireHandoff } from '../handoffs/repository.ts';
import { enqueueNews } from '../inbox/news.ts';
import type { Concept, TransactionContext } from '../kernel/operation.ts';
import { actAsDesk } from '../kernel/system-actor.ts';
import { formatBrief } from './brief-format.ts';
import { hookIdleOperation } from './hook-idle.ts';
import { hookOperation } from './hook.ts';
import { joinOperation } from './join.ts';
import { waitOperation } from './wait.ts';

/** Sends the new brief to a lane whose active handoff has just adopted a revision. */
function announceRevision(call: TransactionContext, subject: HandoffId, { via }: DeskEvent): void {
  const handoff = requireHandoff(call.db, subject);
  if (handoff.status !== 'active') return;
  const { receiver, revision } = handoff;
  // As the desk, because a rule may have accepted the receiver's own revision.
  enqueueNews(actAsDesk(call, via), receiver, {
    kind: 'rebriefed',
    subject,
    headline: `${subject} was re-briefed: work to revision ${revision}`,
    text: formatBrief({ db: call.db, lane: receiver, isPerson: false }, handoff),
    revision,
  });
}

/** What an agent is told: when it joins, when it waits, and through its hooks. */
export const briefing = {
  operations: [joinOperation, waitOperation, hookOperation, hookIdleOperation],
  on: { 'handoff.accepted': announceRevision, 'handoff.rebriefed': announceRevision },
} satisfies Concept;
