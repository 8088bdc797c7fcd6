import { z } from 'zod';
import { DeskError } from '../../protocol/errors.ts';
import { isId } from '../../protocol/ids.ts';
import { args, id, revisionSeen, shortText, text } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext, Decision, Kind } from '../kernel/operation.ts';

/** `accept` and `reject` reach every kind of item that can be decided. */
export function createDecisionOperations(kinds: readonly Kind[]) {
  const target = {
    // A bare number is a handoff.
    id: z.preprocess(
      (input) => (/^\s*\d+\s*$/.test(String(input)) ? `H-${String(input).trim()}` : input),
      id(),
    ),
    revision: revisionSeen,
    node: shortText().describe('Which gate, when a run waits at several.').optional(),
  };
  const decide = (call: TransactionContext, decision: Decision) => {
    if (decision.node !== undefined && !isId('X', decision.id))
      throw new DeskError('invalid', 'Only a run has nodes. Leave node out.');
    const reply = kinds.find(({ prefix }) => decision.id.startsWith(`${prefix}-`))?.decide?.(call, decision);
    if (!reply) throw new DeskError('invalid', `${decision.id} is not something to accept or reject.`);
    return reply;
  };

  const acceptOperation = defineOperation({
    name: 'accept',
    description:
      'Accept a brief or a proposed revision, pass a gate, or approve a workflow, a run or a schedule.',
    access: 'person',
    effect: 'write',
    undoable: true,
    input: args({
      ...target,
      note: text.describe('For the task after a gate, or the lane that asked.').optional(),
    }),
    handle: (input) => (call) => decide(call, input),
  });

  const rejectOperation = defineOperation({
    name: 'reject',
    description:
      'Reject a brief, a proposed revision, a gate, a workflow, a run or a schedule, with a reason.',
    access: 'person',
    effect: 'write',
    undoable: true,
    input: args({ ...target, reason: text }),
    handle:
      ({ reason, ...input }) =>
      (call) =>
        decide(call, { ...input, rejection: reason }),
  });

  return [acceptOperation, rejectOperation];
}
