import { joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { args, id, integer } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext, Concept } from '../kernel/operation.ts';
import { findUndoConflict } from './conflicts.ts';
import { toDecisionRow, UNDO_SCHEMA } from './repository.ts';
import type { UndoEntry } from './repository.ts';
import { undoDecision } from './rollback.ts';

/** The caller's own decisions, newest first. */
function listEntries({ db, caller }: TransactionContext, subject: string | undefined): UndoEntry[] {
  return db.all<UndoEntry>(
    'SELECT * FROM undo_log WHERE member IS ? AND subject=coalesce(?, subject) ORDER BY id DESC',
    caller.member?.name ?? null,
    subject ?? null,
  );
}

const undoListOperation = defineOperation({
  name: 'undo_list',
  description: 'Your recent decisions that can still be undone, newest first.',
  access: 'person',
  effect: 'read',
  input: args({ id: id().describe('Only those about this item').optional() }),
  handle: (input) => (call) => {
    const items = listEntries(call, input.id)
      .filter((entry) => !findUndoConflict(call, JSON.parse(entry.changeset), entry.created_at))
      .map(toDecisionRow);
    const lines = items.map(({ summary }) => summary);
    return { data: { items }, text: joinLines(...lines) || 'No decision can be undone.' };
  },
});

const undoOperation = defineOperation({
  name: 'undo',
  description:
    'Undo one of your decisions, unless an agent has acted on it. With no argument, the latest. Lanes that heard of it are told.',
  access: 'person',
  effect: 'write',
  input: args({
    id: id().describe('Undo the latest decision about this item').optional(),
    decision: integer(1, 1e12).describe('Its number, from undo_list').optional(),
  }),
  handle: (input) => (call) => {
    const entry = listEntries(call, input.id).find(
      (candidate) => candidate.id === (input.decision ?? candidate.id),
    );
    if (!entry) {
      const prefix =
        input.decision === undefined ? 'There is no decision' : 'That decision is no longer there';
      throw new DeskError('conflict', `${prefix} to undo${input.id ? ` on ${input.id}` : ''}.`);
    }
    undoDecision(call, entry);
    return { data: toDecisionRow(entry), text: `Undone: ${entry.summary}` };
  },
});

function clearUndoLog({ db }: TransactionContext): void {
  if (db.number('SELECT 1 FROM undo_log LIMIT 1')) db.write('DELETE FROM undo_log');
}

export const undo = {
  schema: { 2: UNDO_SCHEMA },
  operations: [undoOperation, undoListOperation],
  // After these events, earlier rows may name a lane, a task or an item that no longer exists.
  on: {
    'lane.renamed': clearUndoLog,
    'lane.closed': clearUndoLog,
    'task.closed': clearUndoLog,
    'task.archived': clearUndoLog,
    'desk.imported': clearUndoLog,
  },
} satisfies Concept;
