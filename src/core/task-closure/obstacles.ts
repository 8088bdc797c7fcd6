import { formatList, truncateToLine, formatCount } from '../../common/text.ts';
import { formatId, type RowId, type TaskId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { WorktreeStatus } from '../../workspace/status.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { formatHandoffLine, toHandoffRow } from '../handoffs/views.ts';
import type { TransactionContext, PrepareContext } from '../kernel/operation.ts';
import { formatRecordLine, toRecordRow } from '../records/repository.ts';
import type { DeskRecord } from '../records/repository.ts';
import { prepareCurrentLines } from '../reviews/finding-positions.ts';
import { formatFindingLine, toFindingRow, UNRESOLVED_SQL } from '../reviews/finding-repository.ts';
import type { Finding } from '../reviews/finding-repository.ts';
import { requireTask } from '../tasks/repository.ts';
import type { Run } from '../workflows/run-repository.ts';
import { formatRunLine, toRunRow } from '../workflows/run-views.ts';

export interface Obstacle {
  kind:
    | 'handoff'
    | 'run'
    | 'blocker'
    | 'action'
    | 'decision'
    | 'finding'
    | 'check'
    | 'uncommitted'
    | 'unmerged';
  /** What to open, where it is an item or a lane. */
  id: string | null;
  text: string;
}

function listTaskLanes(db: Transaction, task: RowId<'T'>) {
  return db.all<{ name: string; worktree: string; branch: string | null }>(
    `SELECT name, worktree, branch FROM lanes WHERE task=?1 OR name IN (
       SELECT sender FROM handoffs WHERE task=?1
       UNION SELECT receiver FROM handoffs WHERE task=?1 AND taken_at IS NOT NULL
       UNION SELECT lane FROM records WHERE task=?1)`,
    task,
  );
}

/** Of the runs of one command, only the latest counts, whichever lane made it. */
function listCheckObstacles(
  { db }: TransactionContext,
  task: RowId<'T'>,
  statuses: WorktreeStatus[],
): Obstacle[] {
  const sql =
    "SELECT *, max(id) FROM records WHERE task=? AND kind='check' AND status IN ('passed','failed','unclear') GROUP BY coalesce(key, id)";
  return db.all<DeskRecord>(sql, task).flatMap((check): Obstacle[] => {
    const row = toRecordRow(check);
    const { commit } = statuses.find(({ worktree }) => worktree === check.worktree) ?? statuses[0] ?? {};
    if (check.status !== 'passed') return [{ kind: 'check', id: row.id, text: formatRecordLine(row) }];
    if (!commit || commit === check.git_commit) return [];
    const text = `${row.id} check is older than the current commit ${commit.slice(0, 8)}; run it again: ${truncateToLine(check.text, 100)}`;
    return [{ kind: 'check', id: row.id, text }];
  });
}

function listItemObstacles(call: TransactionContext, task: RowId<'T'>): Obstacle[] {
  const { db, now } = call;
  const handoffs = db.all<Handoff>(
    "SELECT * FROM handoffs WHERE task=? AND stage<>'history' AND NOT (stage='returned' AND status IN ('done','declined'))",
    task,
  );
  const records = db.all<DeskRecord>(
    "SELECT * FROM records WHERE task=? AND +status IN ('open','conflicting')",
    task,
  );
  const findings = db.all<Finding>(`SELECT * FROM findings WHERE task=? AND +${UNRESOLVED_SQL}`, task);
  return [
    ...handoffs.map((handoff): Obstacle => {
      const row = toHandoffRow(call, handoff);
      return { kind: 'handoff', id: row.id, text: formatHandoffLine(row, now) };
    }),
    ...db
      .all<Run>("SELECT * FROM runs WHERE status IN ('pending','running') AND task=?", task)
      .map((run): Obstacle => ({
        kind: 'run',
        id: formatId('X', run.id),
        text: formatRunLine(toRunRow(call, run), now),
      })),
    ...records.map((record): Obstacle => {
      const kind = record.kind === 'decision' || record.kind === 'action' ? record.kind : 'blocker';
      return { kind, id: formatId('R', record.id), text: formatRecordLine(toRecordRow(record)) };
    }),
    ...findings.map((finding): Obstacle => ({
      kind: 'finding',
      id: formatId('F', finding.id),
      text: formatFindingLine(toFindingRow(db, finding)),
    })),
  ];
}

/** Reads the git status. The returned function lists everything that blocks closing the task. */
export async function prepareCloseCheck(
  desk: PrepareContext,
  id: TaskId,
): Promise<(call: TransactionContext) => Obstacle[]> {
  const task = (await desk.readUnsynced((db) => requireTask(db, id))).id;
  const lanes = await desk.readUnsynced((db) => listTaskLanes(db, task));
  const statuses = await desk.checkout.statuses(lanes.map(({ worktree }) => worktree));
  const gitObstacles = statuses
    .filter(({ uncommitted, problem }) => problem || uncommitted.length > 0)
    .map(({ worktree, uncommitted, problem }): Obstacle => {
      const text = problem
        ? `Git cannot say what is uncommitted in ${worktree}: ${truncateToLine(problem, 200)}`
        : `Uncommitted changes in ${worktree}: ${formatList(uncommitted, 5)}`;
      return { kind: 'uncommitted', id: null, text };
    });
  const branches = new Map(
    lanes.map((lane) => [
      statuses.find(({ worktree }) => worktree === lane.worktree)?.branch ?? lane.branch,
      lane.name,
    ]),
  );
  for (const [branch, lane] of branches) {
    const commits = branch ? await desk.checkout.unmergedCommits(branch) : 0;
    const text = `Unmerged branch ${branch} of ${lane}: ${formatCount(commits, 'commit')} not in ${statuses[0]?.branch}`;
    if (commits > 0) gitObstacles.push({ kind: 'unmerged', id: lane, text });
  }
  const applyCurrentLines = await prepareCurrentLines(desk, (db) =>
    db.column<RowId<'F'>>(`SELECT id FROM findings WHERE task=? AND +${UNRESOLVED_SQL}`, task),
  );
  return (call) => {
    applyCurrentLines(call.db);
    return [...listItemObstacles(call, task), ...listCheckObstacles(call, task, statuses), ...gitObstacles];
  };
}
