import { DeskError } from '../../protocol/errors.ts';
import type { RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { formatHandoffId } from './repository.ts';
import type { Handoff } from './repository.ts';

/** Time for an agent to start, and for the person to answer what it asks at its first start. */
const RESERVATION_TIMEOUT_MS = 5 * 60_000;

/** A row stays while the work is active, so that the rows count the agents that were started and still run. */
export const RESERVATIONS_SCHEMA = `
  CREATE TABLE reservations(
    id INTEGER PRIMARY KEY REFERENCES handoffs ON DELETE CASCADE, lane TEXT NOT NULL, since INTEGER NOT NULL,
    until INTEGER, is_for_new_connection INTEGER NOT NULL)`;

export interface Reservation {
  /** The handoff's. */
  id: RowId<'H'>;
  lane: string;
  since: number;
  /** Set only while the handoff can be taken. */
  until: number | null;
  /** 0 for an agent, such as an editor's chat, whose conversations share one connection. */
  is_for_new_connection: number;
}

export function findReservation(db: Transaction, handoff: RowId<'H'>): Reservation | undefined {
  return db.first<Reservation>('SELECT * FROM reservations WHERE id=?', handoff);
}

/** For a handoff that can now be taken: whether it is kept for a fresh agent, whose timeout then starts. */
export function holdIfReserved({ db, now }: TransactionContext, handoff: Handoff): boolean {
  if (findReservation(db, handoff.id)?.lane !== handoff.receiver) return false;
  db.update('reservations', handoff.id, { until: now + RESERVATION_TIMEOUT_MS });
  return true;
}

export function rejectOlderConnection(
  { db, caller, now }: Pick<TransactionContext, 'db' | 'caller' | 'now'>,
  handoff: Handoff,
): void {
  const reservation = findReservation(db, handoff.id);
  if (!reservation?.is_for_new_connection || (reservation.until ?? now) < now) return;
  // The fresh agent has the same connection id as the older ones.
  if (caller.isSessionless) return;
  const sql = 'SELECT 1 FROM connection_lanes WHERE connection=? AND since<=?';
  if (db.number(sql, caller.connection ?? null, reservation.since) === 0) return;
  throw new DeskError(
    'conflict',
    `${formatHandoffId(handoff)} is reserved for a fresh agent that the person has started. Leave it to that one.`,
  );
}
