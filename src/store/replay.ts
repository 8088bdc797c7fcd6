import { setImmediate as nextTurn } from 'node:timers/promises';
import { Database } from './database.ts';
import { createNewerDeskError } from './errors.ts';
import type { JournalRecord, Recovery, Write } from './storage.ts';
import { Transaction } from './transaction.ts';

/** A commit costs several times what its writes do, mostly in the search index. */
const BATCH_WRITES = 5000;
const YIELD_INTERVAL_MS = 50;

/** The database as the checkpoint and the journal describe it, and what could not be recovered. */
export async function replayJournal(recovery: Recovery): Promise<{ database: Database; damage: string[] }> {
  const database = await Database.open(recovery.checkpoint?.image);
  const isIntact = recovery.damage.length === 0;
  let orphanCount = 0;
  let yieldedAt = performance.now();
  for (const writes of batchWrites(recovery.records, isIntact ? BATCH_WRITES : 1)) {
    try {
      applyWrites(database, writes);
    } catch (error) {
      // After a gap in the journal, a write may depend on a lost one. The others are still applied.
      if (isIntact) throw error;
      orphanCount += 1;
    }
    // Yields to the event loop: a host that answers no health probe is considered frozen, and is replaced.
    if (performance.now() - yieldedAt < YIELD_INTERVAL_MS) continue;
    await nextTurn();
    yieldedAt = performance.now();
  }
  const lost =
    orphanCount > 0 ? [`${orphanCount} later changes built on what was lost and were left out.`] : [];
  return { database, damage: [...recovery.damage, ...lost] };
}

/** Whole transactions, joined until they hold `size` writes. */
function* batchWrites(records: Iterable<JournalRecord>, size: number): Iterable<Write[]> {
  let batch: Write[] = [];
  for (const { transactions } of records) {
    for (const writes of transactions) {
      for (const write of writes) batch.push(write);
      if (batch.length < size) continue;
      yield batch;
      batch = [];
    }
  }
  yield batch;
}

export function applyWrites(database: Database, writes: Write[]): void {
  new Transaction(database).run((db) => writes.forEach((write) => db.write(...write)));
}

/**
 * Brings the database to the latest format; `migrations[0]` makes format 1. They are journalled like any
 * other write, so a journal alone can rebuild a desk.
 */
export function applyMigrations(database: Database, migrations: readonly string[]): Write[] {
  const { format } = database;
  if (format > migrations.length) throw createNewerDeskError();
  const writes = migrations
    .slice(format)
    .map((script, index): Write => [`${script}; PRAGMA user_version = ${format + index + 1}`]);
  applyWrites(database, writes);
  return writes;
}
