import { z } from 'zod';
import { DeskError } from '../../protocol/errors.ts';
import { actingLane, args, normalizeWord, id, text } from '../kernel/fields.ts';
import { requireKind } from '../kernel/kinds.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { Item, Kind, Step } from '../kernel/operation.ts';

const UPDATE_STATUSES = [
  'cancelled',
  'revised',
  'fixed',
  'verified',
  'reopened',
  'reply',
  'resolved',
  'retracted',
  'closed',
];
const STATUS_ALIASES = new Map(
  Object.entries({
    cancel: 'cancelled',
    canceled: 'cancelled',
    revise: 'revised',
    fix: 'fixed',
    verify: 'verified',
    reopen: 'reopened',
    open: 'reopened',
    resolve: 'resolved',
    retract: 'retracted',
    close: 'closed',
    wontfix: 'wont_fix',
  }),
);

export function createUpdateOperation(kinds: readonly Kind[]) {
  return defineOperation({
    name: 'update',
    description:
      'Change an item. A handoff that you sent: cancelled, or revised (with a note and any new parts; it goes back to the person). A finding: fixed, verified, reopened, or reply. A blocker or action: resolved. Your record: retracted. A task: closed (lists what is in the way) or reopened.',
    access: 'anyone',
    effect: 'write',
    undoable: true,
    tool: true,
    input: args({
      id: id(),
      // Any word gets through, so that each kind can say what it allows, and who may.
      status: z.string().max(40).meta({ enum: UPDATE_STATUSES }),
      note: text.optional(),
      objective: text.optional(),
      output: text.optional(),
      sources: text.optional(),
      boundaries: text.optional(),
      ...actingLane,
    }),
    handle(request, desk): Step<Item> | Promise<Step<Item>> {
      const kind = requireKind(kinds, request.id);
      const word = normalizeWord(request.status);
      const status = STATUS_ALIASES.get(word) ?? word;
      if (!kind.update)
        throw new DeskError(
          'invalid',
          `${request.id} cannot be changed: ${kind.name} stay as they were made.`,
        );
      if (
        status !== 'revised' &&
        (request.objective ?? request.output ?? request.sources ?? request.boundaries)
      ) {
        throw new DeskError(
          'invalid',
          'The parts of a brief go only with status=revised. Put other text in note.',
        );
      }
      return kind.update({ ...request, status }, desk);
    },
  });
}
