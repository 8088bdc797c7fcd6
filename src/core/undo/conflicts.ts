import { isId, toRowId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import type { RowChange, RowValues } from '../../store/changeset.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { News } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import type { Changeset } from './repository.ts';

/** A lane that has read news of these kinds has changed course, which an undo cannot take back. */
const INSTRUCTION_KINDS: News['kind'][] = ['stop', 'rebriefed'];

/**
 * What can depend on a decided item without changing its row, by the letter of the item's id.
 * Each query selects the reason to refuse. `?1` is the item's number, and `?2` the time of the decision.
 */
const DEPENDENT_QUERIES: Record<string, string> = {
  H: `SELECT 'an agent was started on H-'||id FROM reservations WHERE id=?1 AND until NOT NULL
    UNION ALL SELECT subject||' was merged' FROM events WHERE subject='H-'||?1 AND +type='handoff.merged' AND at>?2`,
  W: "SELECT 'X-'||id||' was started from it' FROM runs WHERE workflow=?1 AND created_at>?2",
  X: "SELECT 'X-'||run||' has moved on' FROM run_steps WHERE run=?1 AND (started_at>?2 OR ended_at>?2)",
  R: `SELECT 'R-'||later.id||' was recorded under the same key' FROM records own
    JOIN records later ON later.id>own.id AND later.key=own.key WHERE own.id=?1 AND later.created_at>?2`,
};

export const formatCondition = (values: RowValues): string =>
  Object.keys(values)
    .map((column) => `"${column}" IS ?`)
    .join(' AND ');

function hasRow(db: Transaction, table: string, values: RowValues): boolean {
  return db.number(`SELECT 1 FROM ${table} WHERE ${formatCondition(values)}`, ...Object.values(values)) === 1;
}

export const getRowId = ({ table, key }: RowChange): string => JSON.stringify([table, key]);

/** One change for each row: `before` as the decision found it, and `after` as the decision left it. */
function mergeChanges(changes: RowChange[]): RowChange[] {
  const merged = new Map<string, RowChange>();
  for (const change of changes) {
    const earlier = merged.get(getRowId(change)) ?? change;
    merged.set(getRowId(change), {
      ...earlier,
      after: change.after && { ...earlier.after, ...change.after },
    });
  }
  return [...merged.values()];
}

/** The news that the decision sent and that is no longer waiting: a row is deleted when its lane reads it. */
export function findReadNews(db: Transaction, changes: RowChange[]) {
  return mergeChanges(changes).flatMap((change) => {
    const { table, key, before, after } = change;
    if (table !== 'news' || before || !after || hasRow(db, table, key)) return [];
    const [lane, kind, subject, headline] = ['lane', 'kind', 'subject', 'headline'].map((column) =>
      String(after[column]),
    );
    return lane && subject ? [{ rowId: getRowId(change), lane, kind, subject, headline }] : [];
  });
}

/** Names the latest action on any of the decision's items. */
function describeLaterEvent(db: Transaction, { subjects, lastSeq }: Changeset): string {
  const event = db.first<{ subject: string; actor: string; type: string }>(
    `SELECT subject, actor, type FROM events WHERE subject IN (SELECT value FROM json_each(?)) AND +seq>?
     AND type NOT LIKE '%.undone' ORDER BY +seq DESC LIMIT 1`,
    JSON.stringify(subjects),
    lastSeq,
  );
  if (!event) return 'what it changed has changed again';
  return `${formatLaneName(event.actor)} has acted on ${event.subject} since (${event.type.replace(/^\w+\./, '')})`;
}

/** A handoff that points at an item which the decision created, and which an undo would delete. */
function findReference(
  { db, concepts }: TransactionContext,
  changes: RowChange[],
  since: number,
): string | undefined {
  const kinds = concepts.flatMap((concept) => concept.kinds ?? []);
  const createdIds = changes.flatMap(({ table, key, before }) => {
    const prefix = kinds.find(({ name }) => name === table)?.prefix;
    return prefix && !before ? [`${prefix}-${key['id']}`] : [];
  });
  const sql = `SELECT 'H-'||id||' refers to '||?1 FROM handoffs WHERE updated_at>?2 AND id IN (
    SELECT handoff FROM handoff_refs WHERE ref=?1 UNION SELECT handoff FROM handoff_after WHERE earlier=?3
    UNION SELECT id FROM handoffs WHERE parent=?3)`;
  return createdIds.flatMap((id) => db.column<string>(sql, id, since, isId('H', id) ? toRowId(id) : null))[0];
}

/** Why the decision that was made at `since` can no longer be undone, or undefined if it can. */
export function findUndoConflict(
  call: TransactionContext,
  changeset: Changeset,
  since: number,
): string | undefined {
  const { db } = call;
  const changes = mergeChanges(changeset.changes);
  const isUnchanged = ({ table, key, after }: RowChange) =>
    table === 'news' || (after ? hasRow(db, table, { ...key, ...after }) : !hasRow(db, table, key));
  if (!changes.every(isUnchanged)) return describeLaterEvent(db, changeset);
  const instruction = findReadNews(db, changes).find(({ kind }) =>
    INSTRUCTION_KINDS.some((candidate) => candidate === kind),
  );
  if (instruction) return `${instruction.lane} has read it and changed its work`;
  const [dependent] = changeset.subjects.flatMap((id) => {
    const sql = DEPENDENT_QUERIES[id.charAt(0)];
    return sql ? db.column<string>(sql, toRowId(id), since) : [];
  });
  return dependent ?? findReference(call, changes, since);
}
