import { formatHandoffId } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { isTrusted } from '../settings/trust.ts';

/** Kept by conversation and not by lane, because the agent may never have used the desk. */
export const MOVED_CONVERSATIONS_SCHEMA = `
  CREATE TABLE moved_conversations(
    id INTEGER PRIMARY KEY AUTOINCREMENT, conversation TEXT NOT NULL UNIQUE,
    handoff INTEGER NOT NULL REFERENCES handoffs ON DELETE CASCADE, is_told INTEGER NOT NULL)`;

export function findContinuation({ db }: TransactionContext, conversation: string): Handoff | undefined {
  return db.first<Handoff>(
    'SELECT * FROM handoffs WHERE id=(SELECT handoff FROM moved_conversations WHERE conversation=?)',
    conversation,
  );
}

export function recordConversationMove(
  { db }: TransactionContext,
  conversation: string,
  handoff: Handoff,
): void {
  db.write('DELETE FROM moved_conversations WHERE conversation=?', conversation);
  const id = getNextRowId(db, 'moved_conversations');
  db.insert('moved_conversations', { id, conversation, handoff: handoff.id, is_told: 0 });
}

/** Tells a conversation, once, that its work went to another agent. */
export function consumeMoveNotice(call: TransactionContext, conversation: string): string | undefined {
  const pendingMoveId = call.db.number(
    'SELECT id FROM moved_conversations WHERE conversation=? AND NOT is_told',
    conversation,
  );
  const handoff = pendingMoveId > 0 && isTrusted(call) ? findContinuation(call, conversation) : undefined;
  if (!handoff) return undefined;
  call.db.update('moved_conversations', pendingMoveId, { is_told: 1 });
  const id = formatHandoffId(handoff);
  return `Handoff Desk: the work of this conversation has moved. The person gave it to lane ${handoff.receiver} as ${id}, which is now ${handoff.status}, so files here may have changed. Tell the person that, and do no more of that work unless they then ask for it. The handoffs tool get with id=${id} shows where it stands.`;
}
