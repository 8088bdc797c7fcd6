import { formatList } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { EventActions } from '../../protocol/events.ts';
import type { Transaction } from '../../store/transaction.ts';
import { releaseClaims } from '../claims/repository.ts';
import { logEvent } from '../events/log.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import { args, flag, laneName } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { requireLane } from '../lanes/repository.ts';
import type { Lane } from '../lanes/repository.ts';
import { cancelHandoff } from './decisions.ts';
import { announceIfReady } from './dependencies.ts';
import { formatHandoffId, IS_OPEN_SQL } from './repository.ts';
import type { Handoff } from './repository.ts';

function listOpenHandoffs(db: Transaction, lane: Lane): Handoff[] {
  const sql = `SELECT * FROM handoffs WHERE receiver=? AND ${IS_OPEN_SQL} ORDER BY id`;
  return db.all<Handoff>(sql, lane.name);
}

function setLaneStatus(
  call: TransactionContext,
  lane: Lane,
  status: Lane['status'],
  action: EventActions['lane'],
  advice: string,
) {
  call.db.update('lanes', lane.id, { status });
  // Work is announced only to a lane that may take it.
  for (const handoff of listOpenHandoffs(call.db, lane)) announceIfReady(call, handoff);
  deleteNews(call.db, lane.name, ['answer'], lane.name);
  enqueueNews(call, lane.name, {
    kind: 'answer',
    subject: lane.name,
    headline: `The person has ${action} ${lane.name}`,
    text: advice,
  });
  logEvent(call, `lane.${action}`, lane.name);
  return { data: { id: lane.name, status }, text: `${lane.name} ${action}.` };
}

function requireStatus(lane: Lane, ...allowed: Lane['status'][]): void {
  if (!allowed.includes(lane.status))
    throw new DeskError('conflict', `${lane.name} is ${lane.status} already.`);
}

const PERSON_WRITE = { access: 'person', effect: 'write' } as const;

const pauseOperation = defineOperation({
  name: 'lane_pause',
  description: 'Stop a lane from taking new work. It keeps what it holds, and its queue.',
  ...PERSON_WRITE,
  input: args({ name: laneName }),
  handle: (input) => (call) => {
    const lane = requireLane(call.db, input.name);
    requireStatus(lane, 'open');
    return setLaneStatus(call, lane, 'paused', 'paused', 'Finish what you hold, and take nothing new.');
  },
});

const resumeOperation = defineOperation({
  name: 'lane_resume',
  description: 'Let a paused or closed lane take work again.',
  ...PERSON_WRITE,
  input: args({ name: laneName }),
  handle: (input) => (call) => {
    const lane = requireLane(call.db, input.name);
    requireStatus(lane, 'paused', 'closed');
    return setLaneStatus(call, lane, 'open', 'resumed', 'You can take work again.');
  },
});

const closeOperation = defineOperation({
  name: 'lane_close',
  description: 'Close a lane and release its claims. It opens again when an agent joins it or works as it.',
  ...PERSON_WRITE,
  input: args({ name: laneName, cancel: flag.describe('Cancel the open handoffs to it').optional() }),
  handle: (input) => (call) => {
    const lane = requireLane(call.db, input.name);
    requireStatus(lane, 'open', 'paused');
    const handoffs = listOpenHandoffs(call.db, lane);
    if (handoffs.length > 0 && !input.cancel) {
      throw new DeskError(
        'conflict',
        `${lane.name} still has ${formatList(handoffs.map(formatHandoffId), 8)}. Reassign or cancel that work first.`,
      );
    }
    for (const handoff of handoffs) cancelHandoff(call, handoff, `The lane ${lane.name} was closed.`);
    releaseClaims(call, (claim) => claim.lane === lane.name);
    return setLaneStatus(call, lane, 'closed', 'closed', 'End your turn.');
  },
});

export const laneOperations = [pauseOperation, resumeOperation, closeOperation];
