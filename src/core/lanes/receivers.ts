import { splitReceivers } from '../../protocol/receivers.ts';
import type { Transaction } from '../../store/transaction.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import { findLane, listLaneNames } from './repository.ts';

/** The distinct lanes that the entries of a `to` argument name. */
export function resolveReceivers(db: Transaction, entries: string[]): string[] {
  const sql = `SELECT 1 FROM lanes WHERE name=?1 UNION ALL SELECT 1 FROM former_lanes WHERE name=?1
    UNION ALL SELECT 1 FROM handoffs WHERE receiver=?1 LIMIT 1`;
  return [
    ...new Set(entries.flatMap((entry) => splitReceivers(entry, (name) => db.number(sql, name) === 1))),
  ];
}

/** A notice for the sender, if the lane has not joined or is not open. */
export function formatAbsenceNotice(db: Transaction, name: string): string | undefined {
  const lane = findLane(db, name);
  if (!lane)
    return `Nobody has joined ${name} yet; it waits for whoever does.${formatSuggestion(name, listLaneNames(db))}`;
  return lane.status === 'open' ? undefined : `The person has ${lane.status} the lane ${name}.`;
}
