import { parseTrustedJson } from '../../common/json.ts';
import { DESK, PERSON } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { RETURN_STATUSES } from '../handoffs/repository.ts';
import type { Span } from './periods.ts';

const RETURNED_SQL = `status IN ('${RETURN_STATUSES.join("','")}')`;

/** Nobody decides on the person's own briefs, or on a workflow's steps. */
const FROM_AGENT_SQL = `sender NOT IN ('${PERSON}','${DESK}')`;

/** The handoffs behind each figure, as SQL. Counting and listing share these, so they cannot disagree. */
export const SELECTIONS = {
  sent: '1',
  accepted: `accepted_at NOT NULL AND ${FROM_AGENT_SQL}`,
  rejected: "status='rejected'",
  decided: `(accepted_at NOT NULL OR status='rejected') AND ${FROM_AGENT_SQL}`,
  rebriefed: `revision>1 AND EXISTS(SELECT 1 FROM revisions WHERE handoff=handoffs.id AND number>1 AND author='${PERSON}')`,
  returned: RETURNED_SQL,
  done: "status='done'",
  worked: `taken_at NOT NULL AND ${RETURNED_SQL}`,
  pulled: 'pulled_tokens>0',
  kept_out: 'available_tokens>pulled_tokens',
};
export type Selection = keyof typeof SELECTIONS;

const buildCountSql = (selection: Selection) => `count(*) FILTER (WHERE ${SELECTIONS[selection]})`;

const SUMS = {
  sent: 'count(*)',
  accepted: buildCountSql('accepted'),
  rejected: buildCountSql('rejected'),
  rebriefed: buildCountSql('rebriefed'),
  returned: buildCountSql('returned'),
  done: buildCountSql('done'),
  reviewed: "count(*) FILTER (WHERE accepted_at NOT NULL OR status='rejected')",
  pushed: 'sum(brief_tokens+return_tokens)',
  pulled: 'sum(pulled_tokens)',
  keptOut: 'sum(max(available_tokens-pulled_tokens, 0))',
};
type Sums = Record<keyof typeof SUMS, number>;

/** One pair of lanes in one time range. */
export interface Tally extends Sums {
  from: string;
  to: string;
  /** JSON lists of milliseconds, because a median cannot be summed. */
  waits: string;
  runs: string;
}

const TALLY_SQL = `SELECT sender AS "from", receiver AS "to",
  ${Object.entries(SUMS)
    .map(([name, sum]) => `${sum} AS ${name}`)
    .join()},
  json_group_array(max(accepted_at-created_at, 0)) FILTER (WHERE ${SELECTIONS.accepted}) AS waits,
  json_group_array(max(returned_at-taken_at, 0)) FILTER (WHERE ${SELECTIONS.worked}) AS runs
  FROM handoffs INDEXED BY handoffs_by_time WHERE created_at>=? AND created_at<? GROUP BY sender, receiver`;

/** So many rows take a few milliseconds, for which other calls must wait. */
const SLICE_ROWS = 2000;

/** Tallies the start of a span, and says where it stopped. */
export function tallySlice(db: Transaction, { since, until }: Span): { tallies: Tally[]; end: number } {
  const sql =
    'SELECT created_at+1 FROM handoffs WHERE created_at>=? AND created_at<? ORDER BY created_at LIMIT 1 OFFSET ?';
  const end = db.number(sql, since, until, SLICE_ROWS) || until;
  return { tallies: db.all<Tally>(TALLY_SQL, since, end), end };
}

export function sumTallies(tallies: Tally[], name: keyof Sums): number {
  return tallies.reduce((sum, tally) => sum + tally[name], 0);
}

function getMedian(tallies: Tally[], name: 'waits' | 'runs'): number | null {
  const lists = tallies.map((tally) => tally[name].slice(1, -1)).filter(Boolean);
  const sorted = new Float64Array(parseTrustedJson<number[]>(`[${lists.join()}]`)).sort();
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

export function sumTokens(tallies: Tally[]) {
  return {
    pushed: sumTallies(tallies, 'pushed'),
    pulled: sumTallies(tallies, 'pulled'),
    keptOut: sumTallies(tallies, 'keptOut'),
  };
}

/** A rate or a time is null when there is nothing to work it out from. Times are in milliseconds. */
export function computeFigures(tallies: Tally[]) {
  const sum = (name: keyof Sums) => sumTallies(tallies, name);
  const getRatio = (part: number, total: number) => (total === 0 ? null : part / total);
  const [accepted, rejected, rebriefed, returned, done] = [
    sum('accepted'),
    sum('rejected'),
    sum('rebriefed'),
    sum('returned'),
    sum('done'),
  ];
  return {
    sent: sum('sent'),
    accepted,
    rejected,
    rebriefed,
    returned,
    done,
    acceptanceRate: getRatio(accepted, accepted + rejected),
    successRate: getRatio(done, returned),
    rebriefRate: getRatio(rebriefed, sum('reviewed')),
    timeToAccept: getMedian(tallies, 'waits'),
    timeToReturn: getMedian(tallies, 'runs'),
    tokens: sumTokens(tallies),
  };
}

export type Figures = ReturnType<typeof computeFigures>;
