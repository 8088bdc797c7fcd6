import type { Blobs } from '../../store/storage.ts';
import type { Transaction } from '../../store/transaction.ts';
import { args } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import { writeSetting } from '../settings/repository.ts';
import { isTrusted } from '../settings/trust.ts';

type ReadUnsynced = <Result>(read: (db: Transaction) => Result) => Promise<Result>;

/** The ids of the items whose blobs are not there. */
export async function listMissingBlobItems(store: {
  readUnsynced: ReadUnsynced;
  blobs: Blobs;
}): Promise<string[]> {
  const sql = `SELECT 'A-'||id AS id, blob FROM artifacts WHERE blob NOT NULL
    UNION ALL SELECT 'R-'||id, blob FROM records WHERE blob NOT NULL
    UNION ALL SELECT 'D-'||id, blob FROM changes WHERE blob NOT NULL`;
  const lost: string[] = [];
  for (const { id, blob } of await store.readUnsynced((db) => db.all<{ id: string; blob: string }>(sql))) {
    if (!(await store.blobs.has(blob))) lost.push(id);
  }
  return lost;
}

export const storeCheckOperation = defineOperation({
  name: 'store_check',
  description: 'Check the database and the stored content, and prove that a write reaches the disk.',
  access: 'anyone',
  effect: 'read',
  input: args({}),
  async handle(_, desk) {
    const lost = await listMissingBlobItems(desk);
    return (call) => {
      const { db, now } = call;
      const damage = db.column<string>('PRAGMA quick_check(5)').filter((line) => line !== 'ok');
      // The check must not create a desk that was never written to.
      if (db.number('SELECT max(seq) FROM events') > 0) writeSetting(db, 'checked_at', String(now));
      const data = {
        damage,
        lost,
        isTrusted: isTrusted(call),
        handoffs: db.number('SELECT count(*) FROM handoffs'),
      };
      return {
        data,
        text: damage.length + lost.length > 0 ? 'The store has faults.' : 'The store is sound.',
      };
    };
  },
});
