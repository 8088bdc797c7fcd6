import { DeskError } from '../../protocol/errors.ts';
import { logEvent } from '../events/log.ts';
import { enqueueNews } from '../inbox/news.ts';
import { args, laneName } from '../kernel/fields.ts';
import { defineOperation, listColumns } from '../kernel/operation.ts';
import type { Concept } from '../kernel/operation.ts';
import { rejectReservedLaneName } from './identity.ts';
import { findLane, LANES_SCHEMA, requireLane, resolveLaneName } from './repository.ts';
import { WORKTREE_PATHS_SCHEMA } from './worktree-moves.ts';

const renameOperation = defineOperation({
  name: 'lane_rename',
  description: 'Rename a lane. Its work, notes and rules go with it, and its old name still leads to it.',
  access: 'person',
  effect: 'write',
  input: args({ name: laneName, to: laneName }),
  handle:
    ({ name, to }) =>
    (call) => {
      const { db } = call;
      const lane = requireLane(db, name);
      rejectReservedLaneName(to);
      if (findLane(db, to) || ![to, lane.name].includes(resolveLaneName(db, to)))
        throw new DeskError('conflict', `The name ${to} belongs to a lane already. Choose another.`);

      // A connection that has only read as the new name would otherwise hold that name twice.
      db.write('DELETE FROM connection_lanes WHERE lane=?', to);
      for (const [table, column] of listColumns(call.concepts, 'laneColumns'))
        db.write(`UPDATE ${table} SET ${column}=? WHERE ${column}=?`, to, lane.name);
      db.update('lanes', lane.id, { name: to });
      db.write('DELETE FROM former_lanes WHERE name=?', to);
      db.insert('former_lanes', { name: lane.name, lane: to });
      enqueueNews(call, to, {
        kind: 'answer',
        subject: to,
        headline: `The person has renamed ${lane.name} to ${to}`,
      });
      db.afterSync(() => call.signals.wake(lane.name));
      logEvent(call, 'lane.renamed', to, `was ${lane.name}`, { formerName: lane.name });
      return { data: { id: to, status: lane.status }, text: `${lane.name} is now ${to}.` };
    },
});

export const lanes = {
  schema: { 1: LANES_SCHEMA, 2: WORKTREE_PATHS_SCHEMA },
  laneColumns: { former_lanes: ['lane'], connection_lanes: ['lane'] },
  worktreeColumns: { lanes: ['worktree'], connection_lanes: ['worktree'] },
  operations: [renameOperation],
} satisfies Concept;
