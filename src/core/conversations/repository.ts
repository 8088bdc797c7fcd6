import { SILENT_AFTER_MS } from '../../protocol/limits.ts';
import type { Transaction } from '../../store/transaction.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext } from '../kernel/operation.ts';

export const CONVERSATIONS_SCHEMA = `
  CREATE TABLE conversations(
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, lane TEXT NOT NULL, connection TEXT,
    state TEXT NOT NULL DEFAULT 'working', seen_at INTEGER NOT NULL, can_wake INTEGER NOT NULL DEFAULT 0,
    waiter TEXT, needs_briefing INTEGER NOT NULL DEFAULT 0, tokens INTEGER NOT NULL DEFAULT 0,
    reminded TEXT NOT NULL DEFAULT '');
  CREATE INDEX conversations_by_lane ON conversations(lane, seen_at);
  CREATE TABLE conversation_subjects(
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE, subject TEXT NOT NULL,
    PRIMARY KEY(conversation, subject)) WITHOUT ROWID`;

const CONVERSATION_TTL_MS = 30 * 86_400_000;

/** One conversation of an agent whose hooks report to the desk. Several can share a lane. */
export interface Conversation {
  id: number;
  /** The agent's own id for it. */
  name: string;
  lane: string;
  /** The MCP connection of its latest call. */
  connection: string | null;
  state: 'working' | 'idle' | 'needs-you' | 'limited' | 'ended';
  seen_at: number;
  can_wake: number;
  /** The hook process that waits to wake it. It replaces any earlier one. */
  waiter: string | null;
  needs_briefing: number;
  tokens: number;
  /** What it was last reminded of when it stopped, as words. */
  reminded: string;
}

export function findConversation(db: Transaction, name: string): Conversation | undefined {
  return db.first<Conversation>('SELECT * FROM conversations WHERE name=?', name);
}

/** A crash may lose this: the agent's next hook says it again, and no step should wait for the disk. */
export function updateConversation(
  db: Transaction,
  before: Conversation,
  changes: Partial<Conversation>,
): Conversation {
  const assignments = Object.keys(changes).map((column) => `${column}=?`);
  const sql = `UPDATE conversations SET ${assignments.join()} WHERE id=?`;
  db.writeLater(sql, ...Object.values(changes), before.id);
  return { ...before, ...changes };
}

/** Makes the conversation one of the call's lane. */
export function attachConversation(
  { db, lane, now }: TransactionContext,
  name: string,
  connection: string | null,
): void {
  const existing = findConversation(db, name);
  if (!existing) {
    db.write('DELETE FROM conversations WHERE seen_at<?', now - CONVERSATION_TTL_MS);
    db.insert('conversations', {
      id: getNextRowId(db, 'conversations'),
      name,
      lane,
      connection,
      seen_at: now,
    });
  } else if (existing.lane !== lane || existing.connection !== connection) {
    db.update('conversations', existing.id, { lane, connection });
  }
  db.writeLater('UPDATE lanes SET conversation=? WHERE name=?', name, lane);
}

/** Their hooks hear no more of the lane, unless they call as it again. */
export function detachConversations({ db, signals }: TransactionContext, lane: string): void {
  db.write('DELETE FROM conversations WHERE lane=?', lane);
  db.write('UPDATE lanes SET conversation=NULL WHERE name=?', lane);
  db.afterSync(() => signals.wake(lane));
}

/** From now on, news of these ids is for this conversation rather than another of its lane. */
export function assignSubjects(db: Transaction, { id, lane }: Conversation, subjects: string[]): void {
  for (const subject of subjects) {
    db.writeLater(
      'DELETE FROM conversation_subjects WHERE subject=? AND conversation IN (SELECT id FROM conversations WHERE lane=?)',
      subject,
      lane,
    );
    db.writeLater('INSERT OR IGNORE INTO conversation_subjects VALUES(?,?)', id, subject);
  }
}

/** The lane's conversations, the latest to be heard from first. */
export function listConversations(db: Transaction, lane: string): Conversation[] {
  const sql = 'SELECT * FROM conversations WHERE lane=? ORDER BY seen_at DESC, id DESC LIMIT 20';
  return db.all<Conversation>(sql, lane);
}

/** A killed agent reports nothing, so one counts as alive only while it waits or was seen recently. */
function isAlive(
  { signals }: Pick<TransactionContext, 'db' | 'signals'>,
  { state, lane, waiter, seen_at }: Conversation,
  now: number,
): boolean {
  if (state === 'ended' || state === 'limited') return false;
  return (waiter !== null && signals.isWaiting(lane)) || now - seen_at < SILENT_AFTER_MS;
}

/** The returned function tests whether another live conversation of the lane owns a subject. */
export function createOtherOwnerTest(
  reader: Pick<TransactionContext, 'db' | 'signals'>,
  self: Conversation,
  now: number,
): (subject: string) => boolean {
  const others = listConversations(reader.db, self.lane).filter(
    (other) => other.id !== self.id && isAlive(reader, other, now),
  );
  return (subject) => others.some((other) => ownsSubject(reader.db, other, subject));
}

export function ownsSubject(db: Transaction, { id }: Conversation, subject: string): boolean {
  return db.number('SELECT 1 FROM conversation_subjects WHERE conversation=? AND subject=?', id, subject) > 0;
}
