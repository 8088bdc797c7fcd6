import { DeskError } from '../../protocol/errors.ts';
import {
  actingLane,
  args,
  normalizeWord,
  id,
  idOrLane,
  integer,
  laneName,
  oneOf,
  shortText,
} from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { Kind } from '../kernel/operation.ts';
import { resolveLaneName } from '../lanes/repository.ts';

const PAGE_SIZE = 20;

export function createListOperation(kinds: readonly Kind[]) {
  return defineOperation({
    name: 'list',
    description: 'List items, newest first, one line each.',
    access: 'anyone',
    effect: 'read',
    tool: true,
    input: args({
      kind: oneOf(
        kinds.map(({ name }) => name),
        Object.fromEntries(kinds.map(({ name }) => [name.slice(0, -1), name])),
      ),
      status: shortText().describe('As items show it, or open').optional(),
      task: id('T').optional(),
      of: laneName.describe("Only this lane's").optional(),
      channel: shortText().describe('This and the next three filter events').optional(),
      type: shortText().optional(),
      since: shortText().describe('2h or a date').optional(),
      until: shortText().optional(),
      cursor: shortText().optional(),
      subject: idOrLane.meta({ restOnly: true }).optional(),
      group: shortText().meta({ restOnly: true }).optional(),
      order: oneOf(['newest', 'oldest']).describe('Which come first').meta({ restOnly: true }).optional(),
      limit: integer(1, 1000).meta({ restOnly: true }).optional(),
      ...actingLane,
    }),
    async handle({ kind: name, limit = PAGE_SIZE, ...filters }, desk) {
      const kind = kinds.find((candidate) => candidate.name === name);
      const status = filters.status && normalizeWord(filters.status).replace('canceled', 'cancelled');
      if (!kind || (status && status !== 'all' && !kind.statuses.includes(status))) {
        throw new DeskError(
          'invalid',
          `The status of ${name} can be ${kind?.statuses.join(', ') || 'nothing'}. Correct status, or leave it out.`,
        );
      }
      if (name !== 'events' && (filters.channel ?? filters.type ?? filters.since ?? filters.until))
        throw new DeskError('invalid', 'channel, type, since and until go only with kind=events.');
      // The log keeps the name that a lane had at the time.
      const { of: laneInput } = filters;
      const of =
        laneInput && name !== 'events'
          ? await desk.readUnsynced((db) => resolveLaneName(db, laneInput))
          : laneInput;
      const read = await kind.list(
        { ...filters, of, status: status === 'all' ? undefined : status, limit },
        desk,
      );
      return (call) => {
        const page = read(call);
        const lines = page.items.map((item) => kind.formatLine(item, call.now));
        return {
          data: page,
          text: lines.join('\n') || `No ${status ? `${status} ` : ''}${name}.`,
          cursor: page.cursor,
        };
      };
    },
  });
}
