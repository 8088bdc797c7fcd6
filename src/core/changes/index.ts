import { toRowId } from '../../protocol/ids.ts';
import type { Concept } from '../kernel/operation.ts';
import { deleteWorkStart } from './capture.ts';
import { CHANGES_MIGRATION, CHANGES_SCHEMA } from './repository.ts';

export const changes = {
  schema: { 1: CHANGES_SCHEMA, 2: CHANGES_MIGRATION },
  laneColumns: { changes: ['lane'] },
  worktreeColumns: { changes: ['worktree'], work_starts: ['worktree'] },
  on: {
    'handoff.cancelled': ({ db }, subject) => deleteWorkStart(db, toRowId(subject)),
    'handoff.merged': ({ db }, subject) =>
      db.write('UPDATE changes SET is_merged=1 WHERE handoff=? AND return_number NOT NULL', toRowId(subject)),
  },
} satisfies Concept;
