import { requireHandoff } from '../handoffs/repository.ts';
import type { Concept } from '../kernel/operation.ts';
import { continueWorkOperation, conversationWorkOperation } from './continuation.ts';
import { MOVED_CONVERSATIONS_SCHEMA } from './moves.ts';
import { CONVERSATIONS_SCHEMA } from './repository.ts';
import { placeLaneOperation } from './worktree-assignment.ts';

/** Agents' conversations, as their hooks report them, and moving a stalled one's work to another lane. */
export const conversations = {
  schema: { 1: `${CONVERSATIONS_SCHEMA};\n${MOVED_CONVERSATIONS_SCHEMA}` },
  laneColumns: { conversations: ['lane'] },
  operations: [conversationWorkOperation, continueWorkOperation, placeLaneOperation],
  on: {
    'handoff.cancelled'({ db, signals }, subject) {
      // It may be the last that its sender was waiting for, with the others' returns unread.
      const { sender } = requireHandoff(db, subject);
      if (db.number("SELECT 1 FROM news WHERE lane=? AND kind='returned' LIMIT 1", sender) > 0)
        db.afterSync(() => signals.wake(sender));
    },
  },
} satisfies Concept;
