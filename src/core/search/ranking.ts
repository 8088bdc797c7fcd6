import type { Transaction } from '../../store/transaction.ts';

/** Matches are ranked in windows of this many, the newest first, so that a common word costs no more on a large desk. */
const WINDOW_SIZE = 500;
const COLUMN_WEIGHTS = [3, 1];
const SATURATION = 1.2;
const LENGTH_BIAS = 0.5;
const MAX_LEADING_HITS_PER_ITEM = 2;

export interface SearchScope {
  /** Null for the person, who may see everything. */
  lane: string | null;
  /** Only these items, outdated versions included. */
  subjects?: string[];
}

/** Which matches: all of them, those in a heading, or the others. */
const CONDITIONS = {
  all: 'search_index MATCH ?1',
  heading: 'title MATCH ?1',
  other: 'search_index MATCH ?1 AND +i.docid NOT IN (SELECT docid FROM search_index WHERE title MATCH ?1)',
};

export interface MatchWindow {
  match: string;
  among: keyof typeof CONDITIONS;
  /** Only documents older than this one. */
  before: number;
}

interface Candidate {
  entry: number;
  subject: string;
  length: number;
  /** For each term of the query, its hits weighted by column. */
  hits: number[];
}

export function exceedsWindow(db: Transaction, match: string): boolean {
  return (
    db.number(`SELECT 1 FROM search_index WHERE search_index MATCH ? LIMIT 1 OFFSET ${WINDOW_SIZE}`, match) >
    0
  );
}

function selectCandidates(db: Transaction, { match, among, before }: MatchWindow, scope: SearchScope) {
  const inScope = scope.subjects
    ? '+e.subject IN (SELECT value FROM json_each(?4))'
    : 'e.is_latest AND ?4 IS NULL';
  // One row for all, because each row that crosses from WebAssembly costs more than ranking it.
  const [packed] = db.column<string | null>(
    `SELECT group_concat(line, ',') FROM (
       SELECT i.docid||' '||e.id||' '||e.subject||' '||hex(matchinfo(search_index, 'ly')) AS line
       FROM search_index i CROSS JOIN search_entries e ON e.doc=i.docid
       WHERE ${CONDITIONS[among]} AND +i.docid<?2 AND (?3 IS NULL OR e.only_for IS NULL OR e.only_for=?3)
         AND ${inScope}
       ORDER BY i.docid DESC LIMIT ${WINDOW_SIZE})`,
    match,
    before,
    scope.lane,
    scope.subjects ? JSON.stringify(scope.subjects) : null,
  );
  const lines = packed?.split(',') ?? [];
  const byDoc = new Map<number, Candidate>();
  for (const line of lines) {
    const [doc, entry, subject = '', hex = ''] = line.split(' ');
    const info = Buffer.from(hex, 'hex');
    const hits: number[] = [];
    for (let offset = 8; offset < info.length; offset += 8) {
      hits.push(
        COLUMN_WEIGHTS.reduce(
          (sum, weight, column) => sum + weight * info.readUInt32LE(offset + 4 * column),
          0,
        ),
      );
    }
    // Of several links to one file, only one is kept.
    byDoc.set(Number(doc), { entry: Number(entry), subject, length: info.readUInt32LE(4), hits });
  }
  return {
    candidates: [...byDoc.values()],
    next: lines.length === WINDOW_SIZE ? Math.min(...byDoc.keys()) : undefined,
  };
}

/** The ids of one window's entries, best first by BM25, and where the next window starts. */
export function rankWindow(db: Transaction, window: MatchWindow, scope: SearchScope) {
  const { candidates, next } = selectCandidates(db, window, scope);
  const meanLength = candidates.reduce((sum, { length }) => sum + length, 0) / candidates.length || 1;
  const inverseFrequencies = (candidates[0]?.hits ?? []).map((_, term) => {
    const documentCount = candidates.filter(({ hits }) => hits[term]).length;
    return 1 + Math.log((candidates.length + 1) / (documentCount + 1));
  });
  const scored = candidates.map(({ entry, subject, length, hits }) => {
    const damping = SATURATION * (1 - LENGTH_BIAS + (LENGTH_BIAS * length) / meanLength);
    const score = hits.reduce(
      (sum, count, term) => sum + ((inverseFrequencies[term] ?? 0) * count) / (count + damping),
      0,
    );
    return { entry, subject, score };
  });
  scored.sort((a, b) => b.score - a.score);

  // One long file must not fill the page.
  const hitCounts = new Map<string, number>();
  const [leading, trailing]: [number[], number[]] = [[], []];
  for (const { entry, subject } of scored) {
    const count = hitCounts.get(subject) ?? 0;
    hitCounts.set(subject, count + 1);
    (count < MAX_LEADING_HITS_PER_ITEM ? leading : trailing).push(entry);
  }
  return { entries: [...leading, ...trailing], next };
}
