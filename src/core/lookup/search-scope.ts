import { DeskError } from '../../protocol/errors.ts';
import { isId, type HandoffId, type TaskId } from '../../protocol/ids.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { listOwnRefs } from '../context/refs.ts';
import { listAncestors, listInheritedRefs } from '../handoffs/chain.ts';
import { formatHandoffId, requireHandoff, requireVisibleHandoff } from '../handoffs/repository.ts';
import type { Reader } from '../kernel/operation.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import { findLane, listLaneNames, resolveLaneName } from '../lanes/repository.ts';
import { WITHDRAWN_SQL } from '../records/repository.ts';
import { requireTask } from '../tasks/repository.ts';

function listHandoffSubjects(reader: Reader, id: HandoffId): string[] {
  const { db } = reader;
  const handoff = requireHandoff(db, id);
  requireVisibleHandoff(reader, handoff);
  const findings = db.column<string>("SELECT 'F-'||id FROM findings WHERE handoff=?", handoff.id);
  return [
    id,
    ...listOwnRefs(db, handoff),
    ...listInheritedRefs(db, handoff),
    ...listAncestors(db, handoff).map(formatHandoffId),
    ...findings,
  ];
}

function listTaskSubjects({ db }: Reader, id: TaskId): string[] {
  return db.column<string>(
    `SELECT 'T-'||?1 UNION SELECT 'H-'||id FROM handoffs WHERE task=?1
     UNION SELECT 'R-'||id FROM records WHERE task=?1 AND status NOT IN ${WITHDRAWN_SQL}
     UNION SELECT 'F-'||id FROM findings WHERE task=?1
     UNION SELECT ref FROM handoff_refs WHERE ref LIKE 'A-%' AND handoff IN (SELECT id FROM handoffs WHERE task=?1)`,
    requireTask(db, id).id,
  );
}

function listLaneSubjects({ db }: Reader, lane: string): string[] {
  const subjects = db.column<string>(
    `SELECT 'H-'||id FROM handoffs WHERE sender=?1 OR receiver=?1
     UNION ALL SELECT 'R-'||id FROM records WHERE lane=?1 AND status NOT IN ${WITHDRAWN_SQL}
     UNION ALL SELECT 'F-'||id FROM findings WHERE reporter=?1 OR assignee=?1
     UNION ALL SELECT 'A-'||id FROM artifacts WHERE lane=?1`,
    lane,
  );
  if (subjects.length === 0 && lane !== PERSON && !findLane(db, lane)) {
    throw new DeskError(
      'not_found',
      `within takes a handoff, a task or a lane, and there is no lane ${lane}.${formatSuggestion(lane, listLaneNames(db))}`,
    );
  }
  return subjects;
}

/** The ids that a search `within` a handoff, a task or a lane covers. */
export function listSubjectsWithin(reader: Reader, within: string): string[] {
  if (isId('H', within)) return listHandoffSubjects(reader, within);
  if (isId('T', within)) return listTaskSubjects(reader, within);
  return /^[AR]-/.test(within) ? [within] : listLaneSubjects(reader, resolveLaneName(reader.db, within));
}
