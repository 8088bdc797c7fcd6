import type { Anchor, LinePosition } from '../../common/anchor.ts';
import { formatList } from '../../common/text.ts';
import type { RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { PrepareContext, Step } from '../kernel/operation.ts';

// A finding is stored at the line where it was reported. Files can be read only before a step, so an operation that
// shows findings locates their lines first, and the step's transaction carries the result to whatever formats them.

interface AnchoredFinding {
  id: RowId<'F'>;
  reporter: string;
  worktree: string;
  path: string;
  line: number;
  anchor: string;
}

type MovedFinding = LinePosition & Pick<AnchoredFinding, 'path'>;

const movedByTransaction = new WeakMap<Transaction, Map<RowId<'F'>, MovedFinding>>();

/** Where the finding's line is now, if the operation has located it and it is not where it was reported. */
export function getMovedPosition(db: Transaction, finding: RowId<'F'>): LinePosition | undefined {
  return movedByTransaction.get(db)?.get(finding);
}

export function formatPosition(path: string, { line, isChanged }: LinePosition): string {
  return `${path}${line === null ? '' : `:${line}`}${isChanged ? ' (the line has since changed)' : ''}`;
}

/** For news, whose text was written when the findings were where they were reported. */
export function formatMovedFindings(db: Transaction): string | undefined {
  const moved = [...(movedByTransaction.get(db) ?? [])].map(
    ([id, position]) => `F-${id} ${formatPosition(position.path, position)}`,
  );
  return moved.length > 0
    ? `The code has moved. Your findings are now at: ${formatList(moved, 20)}`
    : undefined;
}

/** The findings that a handoff's brief shows: those about it, and those in its context. */
export function selectHandoffFindings(db: Transaction, handoff: RowId<'H'>): RowId<'F'>[] {
  return db.column<RowId<'F'>>(
    `SELECT id FROM findings WHERE handoff=?1
     UNION SELECT CAST(substr(ref,3) AS INTEGER) FROM handoff_refs WHERE handoff=?1 AND ref LIKE 'F-%'`,
    handoff,
  );
}

/** The lane's unresolved findings, if it has unread news that may list them. */
export function selectFindingsInNews(db: Transaction, lane: string): RowId<'F'>[] {
  if (!db.number("SELECT 1 FROM news WHERE lane=? AND kind IN ('finding','rebriefed') LIMIT 1", lane))
    return [];
  return db.column<RowId<'F'>>(
    "SELECT id FROM findings WHERE assignee=? AND +status IN ('open','reopened')",
    lane,
  );
}

async function locateMovedFindings(
  desk: PrepareContext,
  findings: AnchoredFinding[],
): Promise<Map<RowId<'F'>, MovedFinding>> {
  // A lane fixes a finding in its own worktree, which need not be the one that was reviewed.
  const queries = findings.flatMap((finding) => {
    const anchor: Anchor = JSON.parse(finding.anchor);
    const isFixer = !desk.isPerson && desk.lane !== finding.reporter;
    const worktrees = new Set([...(isFixer ? [desk.location.worktree] : []), finding.worktree]);
    return [...worktrees].map((worktree) => ({ ...finding, worktree, anchor }));
  });
  const positions = await desk.checkout.locateAnchors(
    queries.map(({ worktree, path, line, anchor }) => ({ worktree, path, line, anchor })),
  );
  const located = queries.flatMap((query, index) => {
    const position = positions[index];
    return position ? [{ query, position }] : [];
  });
  const moved = new Map<RowId<'F'>, MovedFinding>();
  for (const [id, candidates] of Map.groupBy(located, ({ query }) => query.id)) {
    const best = candidates.find(({ position }) => !position.isChanged) ?? candidates[0];
    if (best && (best.position.isChanged || best.position.line !== best.query.line))
      moved.set(id, { ...best.position, path: best.query.path });
  }
  return moved;
}

/** Reads the files. Call the returned function in the step, before any finding is formatted. */
export async function prepareCurrentLines(
  desk: PrepareContext,
  selectFindings: (db: Transaction) => RowId<'F'>[],
): Promise<(db: Transaction) => void> {
  // The editor follows each anchor itself, through unsaved edits as well.
  if (desk.isPerson && desk.caller.via !== 'cli') return () => {};
  const findings = await desk.readUnsynced((db) => {
    const ids = selectFindings(db);
    const sql = `SELECT id, reporter, worktree, path, line, anchor FROM findings
      WHERE id IN (SELECT value FROM json_each(?)) AND anchor NOT NULL AND line NOT NULL AND worktree NOT NULL`;
    return ids.length === 0 ? [] : db.all<AnchoredFinding>(sql, JSON.stringify(ids));
  });
  if (findings.length === 0) return () => {};
  const moved = await locateMovedFindings(desk, findings);
  return (db) => void movedByTransaction.set(db, moved);
}

/** Returns a step in which the findings that `selectFindings` names are formatted at their current lines. */
export async function prepareStepWithLines<Data>(
  desk: PrepareContext,
  selectFindings: (db: Transaction) => RowId<'F'>[],
  step: Step<Data>,
): Promise<Step<Data>> {
  const applyCurrentLines = await prepareCurrentLines(desk, selectFindings);
  return (call) => {
    applyCurrentLines(call.db);
    return step(call);
  };
}
