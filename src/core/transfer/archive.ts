import { parseTrustedJson } from '../../common/json.ts';
import { joinLines, limitLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { findRowId, formatId, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { PrepareContext, TransactionContext } from '../kernel/operation.ts';
import { buildIndexNotesSql, prepareReindex } from '../search/reindex.ts';
import type { IndexNote } from '../search/reindex.ts';
import { clearIndex } from '../search/repository.ts';
import { ARCHIVED_EVENT, findLastTaskEvent, logTransfer } from './lineage.ts';
import {
  buildSubjectsSql,
  deferForeignKeys,
  deleteTask,
  listPortableTables,
  POINTED_AT_SQL,
  POINTER_TABLES,
} from './tables.ts';

/** For each task, an open run or handoff of its own, or a handoff that inherits from, waits for or points into it. */
function findNeededTasks(db: Transaction): Map<RowId<'T'>, string> {
  const buildReferenceSql = (letter: string, table: string) =>
    `SELECT t.task, needer FROM reach CROSS JOIN handoff_refs r ON r.handoff=reach.id
     CROSS JOIN ${table} t ON ref LIKE '${letter}-%' AND t.id=CAST(substr(ref,3) AS INTEGER)`;
  const rows = db.all<{ task: RowId<'T'>; needer: string }>(
    `WITH RECURSIVE reach(id, needer) AS (
       SELECT id, 'H-'||id FROM handoffs WHERE stage IN ('review','queued','active')
       UNION SELECT parent, needer FROM reach JOIN handoffs USING(id) WHERE parent NOT NULL)
     SELECT task, min(needer) AS needer FROM (
       SELECT task, needer FROM reach JOIN handoffs USING(id)
       UNION ALL SELECT task, needer FROM reach JOIN handoff_after a ON a.handoff=reach.id JOIN handoffs e ON e.id=earlier
       UNION ALL SELECT task, 'X-'||id FROM runs WHERE status IN ('pending','running')
       UNION ALL ${buildReferenceSql('R', 'records')} UNION ALL ${buildReferenceSql('H', 'handoffs')} UNION ALL ${buildReferenceSql('F', 'findings')})
     WHERE task NOT NULL GROUP BY task`,
  );
  return new Map(rows.map(({ task, needer }) => [task, needer]));
}

/** The named tasks, or else every closed one that can go. `kept` says why each other closed one stays. */
export function selectArchivableTasks(
  { db }: TransactionContext,
  requestedTasks: RowId<'T'>[] | undefined,
): { tasks: RowId<'T'>[]; kept: string[] } {
  const closed = new Set(db.column<RowId<'T'>>("SELECT id FROM tasks WHERE status='closed' ORDER BY id"));
  const needed = findNeededTasks(db);
  const candidates = requestedTasks ?? [...closed];
  const findReasonToKeep = (task: RowId<'T'>) => {
    if (!closed.has(task)) return `T-${task} is not closed.`;
    return needed.has(task)
      ? `T-${task} stays, because ${needed.get(task)} is open and needs it.`
      : undefined;
  };
  const tasks = candidates.filter((task) => !findReasonToKeep(task));
  const kept = candidates.flatMap((task) => findReasonToKeep(task) ?? []);
  if (tasks.length > 0 && (!requestedTasks || kept.length === 0)) return { tasks, kept };
  throw new DeskError(
    'conflict',
    joinLines('Nothing was archived.', ...limitLines(kept, 10), kept.length === 0 && 'Close a task first.'),
  );
}

/** The returned function deletes tasks from the desk. Their blobs stay, because earlier checkpoints need them. */
export async function prepareArchive(
  desk: PrepareContext,
): Promise<(call: TransactionContext, tasks: RowId<'T'>[]) => void> {
  const texts = Object.values(POINTER_TABLES).map((table) => `SELECT blob FROM ${table} WHERE blob NOT NULL`);
  const reindex = await prepareReindex(
    desk,
    await desk.readUnsynced((db) => db.column<string>(texts.join(' UNION '))),
  );
  return (call, tasks) => {
    const { db } = call;
    const tables = listPortableTables(db);
    const subjects = buildSubjectsSql(call.concepts, tables);
    const removed = new Set<string>();
    deferForeignKeys(db);
    for (const task of tasks) {
      const last = findLastTaskEvent(db, subjects, task);
      const pointedAt = db.column<string>(`${POINTED_AT_SQL} AND ref LIKE 'A-%'`, task);
      for (const subject of db.column<string>(subjects, task)) removed.add(subject);
      db.write(`DELETE FROM events WHERE subject IN (${subjects}) AND type<>'${ARCHIVED_EVENT}'`, task);
      deleteTask(db, tables, task);
      for (const artifact of pointedAt) {
        if (db.number('SELECT 1 FROM handoff_refs WHERE ref=?', artifact)) continue;
        db.write('DELETE FROM artifacts WHERE id=?', findRowId('A', artifact));
        removed.add(artifact);
      }
      logTransfer(call, ARCHIVED_EVENT, formatId('T', task), last);
    }
    const notes = db
      .column<string>(buildIndexNotesSql('true'))
      .map((json) => parseTrustedJson<IndexNote>(json));
    clearIndex(db);
    reindex(
      call,
      notes.filter(([subject]) => !removed.has(subject)),
    );
    db.write('PRAGMA incremental_vacuum;');
  };
}
