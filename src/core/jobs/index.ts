import { DeskError } from '../../protocol/errors.ts';
import { isId, toRowId } from '../../protocol/ids.ts';
import { isOpenStatus } from '../../protocol/statuses.ts';
import { logEvent } from '../events/log.ts';
import { announceIfReady, listReadyHandoffs } from '../handoffs/dependencies.ts';
import { findHandoff, formatHandoffId, requireHandoff } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { findReservation, RESERVATIONS_SCHEMA } from '../handoffs/reservations.ts';
import { args, flag, id, integer, laneName, setOf } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext, Concept } from '../kernel/operation.ts';
import { findLane } from '../lanes/repository.ts';
import { isTrusted, requireTrust } from '../settings/trust.ts';

const WAKE_TIMEOUT_MS = 60_000;

function releaseReservation(call: TransactionContext, handoff: Handoff): void {
  if (!findReservation(call.db, handoff.id)) return;
  call.db.write('DELETE FROM reservations WHERE id=?', handoff.id);
  logEvent(call, 'reservation.released', formatHandoffId(handoff));
  announceIfReady(call, handoff);
}

/** Releases expired reservations, and announces their handoffs to their lanes. */
export function expireReservations(call: TransactionContext): void {
  const sql = 'SELECT h.* FROM reservations r CROSS JOIN handoffs h USING(id) WHERE r.until<?';
  for (const handoff of call.db.all<Handoff>(sql, call.now)) releaseReservation(call, handoff);
}

function reserveHandoff(call: TransactionContext, handoff: Handoff, isForNewConnection: boolean): void {
  const values = [handoff.id, handoff.receiver, call.now, Number(isForNewConnection)];
  call.db.write('INSERT OR REPLACE INTO reservations VALUES(?,?,?,NULL,?)', ...values);
  logEvent(call, 'reservation.made', formatHandoffId(handoff));
  announceIfReady(call, handoff);
}

/** Whether an agent that is in the lane already has heard of the handoff, or is about to. */
function isAlreadyAnnounced({ db, signals, now }: TransactionContext, handoff: Handoff): boolean {
  const isUnread =
    db.number("SELECT 1 FROM news WHERE subject=? AND kind='ready'", formatHandoffId(handoff)) > 0;
  const wokenSql =
    "SELECT 1 FROM conversations WHERE lane=? AND waiter NOT NULL AND state='working' AND seen_at>?";
  return (
    !isUnread ||
    signals.isWaiting(handoff.receiver) ||
    db.number(wokenSql, handoff.receiver, now - WAKE_TIMEOUT_MS) > 0
  );
}

const PERSON_WRITE = { access: 'person', effect: 'write' } as const;
const newConnection = flag
  .describe('Refuse it to any MCP connection that has used the desk before')
  .optional();

const reserveOperation = defineOperation({
  name: 'reserve',
  description:
    'Keep a handoff for an agent that is being started. For five minutes it is announced to nobody, and can be taken only by its id.',
  ...PERSON_WRITE,
  input: args({ id: id('H'), newConnection }),
  handle: (input) => (call) => {
    requireTrust(call);
    const handoff = requireHandoff(call.db, input.id);
    if (findLane(call.db, handoff.receiver)?.status === 'paused')
      throw new DeskError('conflict', `The lane ${handoff.receiver} is paused. Resume it first.`);
    const willBeQueued = ['pending', 'accepted'].includes(handoff.status) || handoff.proposed !== null;
    if (handoff.status === 'active' || !willBeQueued)
      throw new DeskError('conflict', `${input.id} is ${handoff.status}, so no agent can start on it.`);
    reserveHandoff(call, handoff, input.newConnection ?? false);
    return { data: { id: input.id, lane: handoff.receiver }, text: `${input.id} is reserved.` };
  },
});

const reserveNextOperation = defineOperation({
  name: 'reserve_next',
  description:
    "Reserve a lane's next handoff that no agent sees to, unless `limit` started agents are running. Gives its id, or null.",
  ...PERSON_WRITE,
  input: args({ name: laneName, limit: integer(0, 1000), except: setOf(id('H')).optional(), newConnection }),
  handle: (input) => (call) => {
    const { db } = call;
    expireReservations(call);
    const mayStart = isTrusted(call) && (findLane(db, input.name)?.status ?? 'open') === 'open';
    const isUnderLimit = db.number('SELECT count(*) FROM reservations') < input.limit;
    const isFree = (handoff: Handoff) =>
      !input.except?.includes(formatHandoffId(handoff)) && !isAlreadyAnnounced(call, handoff);
    const next = mayStart && isUnderLimit && listReadyHandoffs(db, input.name, 50).find(isFree);
    if (next) reserveHandoff(call, next, input.newConnection ?? false);
    const reserved = next ? formatHandoffId(next) : null;
    return { data: { id: reserved }, text: `${reserved ?? 'Nothing'} is reserved.` };
  },
});

const unreserveOperation = defineOperation({
  name: 'unreserve',
  description:
    'Say that the agent started for a handoff has gone, so that any agent of its lane can take it.',
  ...PERSON_WRITE,
  input: args({ id: id('H') }),
  handle: (input) => (call) => {
    releaseReservation(call, requireHandoff(call.db, input.id));
    return { data: { id: input.id }, text: `${input.id} is not reserved.` };
  },
});

export const jobs = {
  schema: { 1: RESERVATIONS_SCHEMA },
  laneColumns: { reservations: ['lane'] },
  operations: [reserveOperation, reserveNextOperation, unreserveOperation],
  onAnyEvent({ db }, { type, subject }) {
    if (!type.startsWith('handoff.') || type === 'handoff.sent' || !isId('H', subject)) return;
    const reservation = findReservation(db, toRowId(subject));
    const handoff = reservation && findHandoff(db, reservation.id);
    if (!reservation || !handoff) return;
    if (!isOpenStatus(handoff.status) || handoff.receiver !== reservation.lane)
      db.write('DELETE FROM reservations WHERE id=?', handoff.id);
    else if (handoff.status === 'active') db.update('reservations', handoff.id, { until: null });
  },
} satisfies Concept;
