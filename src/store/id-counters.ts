import type { Database } from './database.ts';
import type { IdCounters, Recovery, Write } from './storage.ts';

export function readIdCounters(database: Database): IdCounters {
  const [json = '{}'] = database.column<string>('SELECT json_group_object(name, seq) FROM sqlite_sequence');
  return JSON.parse(json);
}

/** The writes that raise each table's counter above every id that a lost record may have used. */
export function planIdCounterWrites(database: Database, { issuedIds }: Recovery): Write[] {
  if (!issuedIds) return [];
  const stored = readIdCounters(database);
  return Object.keys({ ...stored, ...issuedIds.counters }).flatMap((table): Write[] => {
    const current = stored[table] ?? 0;
    const highest = Math.max(current, issuedIds.counters[table] ?? 0) + issuedIds.margin;
    if (highest === current) return [];
    return [
      ['DELETE FROM sqlite_sequence WHERE name=?', table],
      ['INSERT INTO sqlite_sequence(name, seq) VALUES(?, ?)', table, highest],
    ];
  });
}
