import { randomUUID } from 'node:crypto';
import { DeskError } from '../../protocol/errors.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { TransactionContext, Services } from '../kernel/operation.ts';
import { readSetting, writeSetting } from './repository.ts';

export const UNTRUSTED_MESSAGE =
  'This desk was cloned, copied or imported, so it hands out no work until the person trusts it (in the sidebar, or with "handoff-desk trust").';

/** Nothing in the desk can say that it is trusted: its key must be on the user's own list. */
export function isTrusted({ db, trust }: { db: Transaction; trust: Services['trust'] }): boolean {
  const key = readSetting(db, 'trust_key');
  return key === undefined ? db.number('SELECT max(seq) FROM events') === 0 : trust.has(key);
}

export function requireTrust(call: Pick<TransactionContext, 'db' | 'trust'>): void {
  if (!isTrusted(call)) throw new DeskError('forbidden', UNTRUSTED_MESSAGE);
}

export function grantTrust({ db, trust }: TransactionContext): void {
  const key = readSetting(db, 'trust_key') ?? randomUUID();
  writeSetting(db, 'trust_key', key);
  // Once now, so that no crash leaves the user's own desk untrusted, and again when its directory is sure to exist.
  trust.add(key);
  db.afterSync(() => trust.add(key));
}

export function revokeTrust(db: Transaction): void {
  db.write("DELETE FROM settings WHERE name='trust_key'");
}

/** Runs in the desk's first write transaction. */
export function initializeDesk(call: TransactionContext): void {
  if (readSetting(call.db, 'desk_id') !== undefined) return;
  writeSetting(call.db, 'desk_id', randomUUID());
  grantTrust(call);
}
