import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { truncateToLine } from '../../common/text.ts';
import type { Period } from '../../protocol/metrics.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { HandoffStatus } from '../handoffs/repository.ts';
import type { PrepareContext } from '../kernel/operation.ts';
import { UNRESOLVED_SQL } from '../reviews/finding-repository.ts';
import type { Severity } from '../reviews/finding-repository.ts';
import { splitIntoBuckets } from './periods.ts';
import type { Span } from './periods.ts';
import { computeFigures, SELECTIONS, sumTallies, tallySlice, sumTokens } from './tally.ts';
import type { Tally } from './tally.ts';

const MAX_TIMELINE_LENGTH = 300;

/** A lane's work on one handoff. `until` is null while it goes on. */
export interface WorkInterval {
  id: string;
  lane: string;
  status: HandoffStatus;
  objective: string;
  since: number;
  until: number | null;
}

type FindingCounts = Record<Severity | 'open', number>;

function countFindings(db: Transaction, { since, until }: Span): FindingCounts {
  const sql = `SELECT count(*) FILTER (WHERE severity='high') AS high, count(*) FILTER (WHERE severity='medium') AS medium,
    count(*) FILTER (WHERE severity='low') AS low, count(*) FILTER (WHERE ${UNRESOLVED_SQL}) AS open
    FROM findings WHERE created_at>=? AND created_at<?`;
  return db.first<FindingCounts>(sql, since, until) ?? { high: 0, medium: 0, low: 0, open: 0 };
}

function getTimeline(db: Transaction, since: number) {
  const sql = `SELECT 'H-'||id AS id, receiver AS lane, status, title AS objective, taken_at AS since,
    CASE WHEN status='active' THEN NULL WHEN ${SELECTIONS.returned} THEN returned_at ELSE updated_at END AS until
    FROM handoffs INDEXED BY handoffs_by_time WHERE created_at>=? AND taken_at NOT NULL ORDER BY created_at DESC LIMIT ?`;
  const rows = db.all<WorkInterval>(sql, since, MAX_TIMELINE_LENGTH + 1);
  const stints = rows
    .slice(0, MAX_TIMELINE_LENGTH)
    .map((interval) => ({ ...interval, objective: truncateToLine(interval.objective, 80) }));
  return { stints: stints.sort((a, b) => a.since - b.since), isCut: rows.length > stints.length };
}

/** In slices, so that a large desk goes on answering its agents meanwhile. */
async function collectTallies(desk: PrepareContext, { since, until }: Span): Promise<Tally[]> {
  const all: Tally[] = [];
  for (let start = since; start < until;) {
    const { tallies, end } = await desk.readUnsynced((db) => tallySlice(db, { since: start, until }));
    all.push(...tallies);
    start = end;
    await yieldToEventLoop();
  }
  return all;
}

function getPairFigures(tallies: Tally[]) {
  const pairs = new Map<string, { from: string; to: string; own: Tally[] }>();
  for (const tally of tallies) {
    const { from, to } = tally;
    const pair = pairs.get(`${from} ${to}`) ?? { from, to, own: [] };
    pair.own.push(tally);
    pairs.set(`${from} ${to}`, pair);
  }
  return [...pairs.values()]
    .map(({ from, to, own }) => ({ from, to, ...computeFigures(own) }))
    .sort((a, b) => b.sent - a.sent);
}

/** Something written while the clock was ahead still belongs to all time. */
function getTimeRange(db: Transaction, period: Period): { earliest: number; now: number } {
  const times = ['handoffs', 'findings']
    .flatMap((table) => ['min', 'max'].map((end) => db.number(`SELECT ${end}(created_at) FROM ${table}`)))
    .filter(Boolean);
  const now = Date.now();
  return { earliest: Math.min(now, ...times), now: period === 'all' ? Math.max(now, ...times) : now };
}

export async function collectMetrics(desk: PrepareContext, period: Period) {
  const { earliest, now } = await desk.readUnsynced((db) => getTimeRange(db, period));
  const { unit, buckets: spans } = splitIntoBuckets(period, now, earliest);
  const since = spans[0]?.since ?? now;
  const perBucket: Tally[][] = [];
  const buckets = [];
  for (const span of spans) {
    const spanTallies = await collectTallies(desk, span);
    const findings = await desk.readUnsynced((db) => countFindings(db, span));
    perBucket.push(spanTallies);
    buckets.push({
      ...span,
      sent: sumTallies(spanTallies, 'sent'),
      tokens: sumTokens(spanTallies),
      findings,
    });
  }
  const tallies = perBucket.flat();
  const counts = buckets.map(({ findings }) => findings);
  const sumFindings = (name: keyof FindingCounts) => counts.reduce((sum, count) => sum + count[name], 0);
  return {
    period,
    since,
    until: spans.at(-1)?.until ?? now,
    /** The host's, whose calendar the buckets follow. */
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    totals: computeFigures(tallies),
    findings: {
      high: sumFindings('high'),
      medium: sumFindings('medium'),
      low: sumFindings('low'),
      open: sumFindings('open'),
    },
    pairs: getPairFigures(tallies),
    unit,
    buckets,
    timeline: await desk.readUnsynced((db) => getTimeline(db, since)),
  };
}

export type Metrics = Awaited<ReturnType<typeof collectMetrics>>;
