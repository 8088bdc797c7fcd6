import type { Transaction } from '../../store/transaction.ts';
import { createCursorError } from '../kernel/pagination.ts';
import type { SearchQuery } from './query.ts';
import { exceedsWindow, rankWindow } from './ranking.ts';
import type { SearchScope, MatchWindow } from './ranking.ts';

const MATCH_SETS = ['all', 'heading', 'other'] as const;

interface Position extends MatchWindow {
  /** The number of the window's entries that earlier pages returned. */
  offset: number;
}

function fillPage(db: Transaction, start: Position, scope: SearchScope, limit: number, newest: number) {
  const ids: number[] = [];
  let position: Position | undefined = start;
  while (position && ids.length < limit) {
    const { entries, next } = rankWindow(db, position, scope);
    const offset: number = position.offset + limit - ids.length;
    ids.push(...entries.slice(position.offset, offset));
    if (offset < entries.length) position = { ...position, offset };
    else if (next) position = { ...position, before: next, offset: 0 };
    else
      position =
        position.among === 'heading' ? { ...position, among: 'other', before: newest, offset: 0 } : undefined;
  }
  return { ids, at: position };
}

/**
 * Where there are too many matches to rank at once, those in a heading go first, however old they are.
 * A cursor is `TIER.AMONG.BEFORE.OFFSET`: which reading of the query, which window, and how far into it.
 */
export function findSearchPage(
  db: Transaction,
  query: SearchQuery,
  scope: SearchScope,
  cursor: string | undefined,
  limit: number,
) {
  if (cursor !== undefined && !/^\d\.[0-2]\.\d{1,15}\.\d{1,4}$/.test(cursor)) throw createCursorError();
  const newest = db.number('SELECT max(id) FROM search_entries') + 1;
  const [fixedTier, fixedAmong = -1, before = newest, offset = 0] = cursor?.split('.').map(Number) ?? [];
  for (const [tier, { match, isPartial }] of query.tiers.entries()) {
    if (tier !== (fixedTier ?? tier)) continue;
    const among = MATCH_SETS[fixedAmong] ?? (!scope.subjects && exceedsWindow(db, match) ? 'heading' : 'all');
    const { ids, at: position } = fillPage(db, { match, among, before, offset }, scope, limit, newest);
    const nextCursor =
      position && [tier, MATCH_SETS.indexOf(position.among), position.before, position.offset].join('.');
    if (ids.length > 0) return { ids, isPartial, cursor: nextCursor };
  }
  return { ids: [], isPartial: false, cursor: undefined };
}
