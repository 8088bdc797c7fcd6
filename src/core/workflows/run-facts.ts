import type { DeskEvent } from '../../protocol/events.ts';
import { findRowId, isId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { findCurrentHandoff } from '../handoffs/repository.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { UNRESOLVED_SQL } from '../reviews/finding-repository.ts';
import type { Severity } from '../reviews/finding-repository.ts';
import { FindingFacts, StepFacts } from './expressions.ts';
import type { RunProgress } from './run-progress.ts';
import { findHandoffRun } from './run-repository.ts';

/** A review counts for the step that it is about, and for the step that its lane was doing. */
export function recordRunReview({ db }: TransactionContext, subject: Id<'V'>, { actor }: DeskEvent): void {
  const review = toRowId(subject);
  const [label] = db.column<string | null>('SELECT subject FROM reviews WHERE id=?', review);
  const reviewedHandoff = isId('H', label) ? toRowId(label) : undefined;
  const active = db.column<RowId<'H'>>("SELECT id FROM handoffs WHERE receiver=? AND status='active'", actor);
  const reviewedRun = reviewedHandoff && findHandoffRun(db, reviewedHandoff)?.id;
  const activeHandoff =
    active.find((id) => id === reviewedHandoff) ??
    active.find((id) => reviewedRun && findHandoffRun(db, id)?.id === reviewedRun) ??
    (active.length > 0 ? findCurrentHandoff(db, actor)?.id : undefined);
  for (const handoff of [reviewedHandoff, activeHandoff]) {
    const run = handoff && findHandoffRun(db, handoff);
    if (run) db.write('INSERT OR IGNORE INTO run_reviews VALUES(?,?,?)', run.id, review, handoff);
  }
}

export interface RunReview {
  handoff: RowId<'H'>;
  verdict: string;
  /** Those that still need work. */
  findings: { id: Id<'F'>; severity: Severity }[];
}

/** Oldest first. */
export function listRunReviews(db: Transaction, run: RowId<'X'>): RunReview[] {
  const sql = `SELECT handoff, verdict, findings FROM run_reviews CROSS JOIN reviews ON id=review
    WHERE run=? ORDER BY review`;
  return db.all<Omit<RunReview, 'findings'> & { findings: string }>(sql, run).map((review) => ({
    ...review,
    findings: db.all(
      `SELECT 'F-'||id AS id, severity FROM findings WHERE id IN (SELECT value FROM json_each(?)) AND +${UNRESOLVED_SQL}`,
      JSON.stringify(review.findings.split(' ').map((id) => findRowId('F', id))),
    ),
  }));
}

function countFindings(reviews: RunReview[]): FindingFacts {
  const facts = new FindingFacts();
  const distinct = new Map(
    reviews.flatMap(({ findings }) => findings.map(({ id, severity }) => [id, severity])),
  );
  for (const severity of distinct.values()) {
    facts[severity]++;
    facts.open++;
  }
  return facts;
}

/** What the expression of a condition can read. */
export function getConditionFacts(db: Transaction, progress: RunProgress, condition: string) {
  const reviews = listRunReviews(db, progress.run.id);
  const steps = progress.graph.listPredecessors(condition).map((node): [string, StepFacts] => {
    const { status, outcome, handoff, attempts } = progress.getStep(node);
    const own = reviews.filter((review) => review.handoff === handoff);
    const isValue = status === 'done' && progress.graph.getNode(node)?.type === 'condition';
    const facts = {
      status: (isValue ? null : outcome) ?? status,
      verdict: own.at(-1)?.verdict ?? '',
      attempts: BigInt(attempts),
      findings: countFindings(own),
    };
    return [node, Object.assign(new StepFacts(), facts)];
  });
  return {
    steps: new Map(steps),
    inputs: new Map(Object.entries(progress.runArguments.inputs)),
    findings: countFindings(reviews),
  };
}
