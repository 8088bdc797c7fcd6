import { joinLines, formatNumber } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId, toRowId, type HandoffId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { formatBrief } from '../briefing/brief-format.ts';
import { formatWorktreeWork } from '../briefing/lane-recovery.ts';
import { prepareWorkStart } from '../changes/capture.ts';
import { getWakeNotice } from '../conversations/wake-notice.ts';
import { listReadyHandoffs, listUnfinishedDependencies } from '../handoffs/dependencies.ts';
import {
  findHandoff,
  formatHandoffId,
  requireHandoff,
  listReturns,
  requireRevision,
} from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { rejectOlderConnection } from '../handoffs/reservations.ts';
import { transitionHandoff } from '../handoffs/transitions.ts';
import { toHandoffRow } from '../handoffs/views.ts';
import { deleteNews } from '../inbox/news.ts';
import { expireReservations } from '../jobs/index.ts';
import { actingLane, args, id } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { findLane, setLaneTask } from '../lanes/repository.ts';
import { formatGuidanceNotice } from '../records/guidance.ts';
import { prepareCurrentLines, selectHandoffFindings } from '../reviews/finding-positions.ts';
import { getBudget } from '../settings/repository.ts';
import { requireTrust } from '../settings/trust.ts';

type TakeContext = Pick<TransactionContext, 'db' | 'lane' | 'trust' | 'caller' | 'now'>;

function findTakeRefusal(call: TakeContext, handoff: Handoff): string | undefined {
  const waitAdvice = getWakeNotice(call) ?? 'Call wait.';
  if (handoff.status === 'pending') return `is pending: the person has not accepted it yet. ${waitAdvice}`;
  if (handoff.status === 'active') {
    return handoff.receiver === call.lane
      ? `is already active in your lane. Read it again with get id=${formatHandoffId(handoff)}.`
      : `is already active in lane ${handoff.receiver}. Call handoff_take with no id for your own work.`;
  }
  if (handoff.status !== 'accepted')
    return `is ${handoff.status} and cannot be taken. Call handoff_take with no id for your next.`;
  if (handoff.receiver !== call.lane) {
    return `is for lane ${handoff.receiver}, and you are ${call.lane}. If the work is yours, add lane=${handoff.receiver}.`;
  }
  const waiting = listUnfinishedDependencies(call.db, handoff).map(
    (earlier) => `${earlier.id} (${earlier.status})`,
  );
  return waiting.length > 0
    ? `comes after ${waiting.join(', ')}, which must be done first. ${waitAdvice}`
    : undefined;
}

/** The handoff that this take would get. Throws if the lane may not take `requestedId`. */
function selectHandoffToTake(call: TakeContext, requestedId: HandoffId | undefined): Handoff | undefined {
  const { db, lane } = call;
  requireTrust(call);
  if (findLane(db, lane)?.status === 'paused') {
    throw new DeskError(
      'conflict',
      `The person has paused ${lane}. Take no new work until you hear otherwise.`,
    );
  }
  const handoff =
    requestedId === undefined ? listReadyHandoffs(db, lane, 1)[0] : requireHandoff(db, requestedId);
  const refusal = handoff && findTakeRefusal(call, handoff);
  if (handoff && refusal) throw new DeskError('conflict', `${formatHandoffId(handoff)} ${refusal}`);
  if (handoff) rejectOlderConnection(call, handoff);
  return handoff;
}

function formatNothingToTake(call: TransactionContext): string {
  const { db, lane } = call;
  const findByStatus = (status: string) =>
    db.number('SELECT id FROM handoffs WHERE receiver=? AND status=? LIMIT 1', lane, status);
  const active = findByStatus('active');
  return joinLines(
    `Nothing to take for ${lane}. ${getWakeNotice(call) ?? 'Call wait to hear when there is.'}`,
    findByStatus('pending') > 0 && "A brief for this lane waits for the person's review.",
    findByStatus('accepted') > 0 &&
      'Accepted work waits for earlier handoffs to be done, or is reserved for a fresh agent.',
    active > 0 && 'You have an active handoff; join shows it.',
    formatWorktreeWork(call),
  );
}

function formatTakeReply(call: TransactionContext, handoff: Handoff, isNewLane: boolean): string {
  const subject = formatHandoffId(handoff);
  const facts = [
    `from ${formatLaneName(handoff.sender)}`,
    `revision ${handoff.revision}`,
    handoff.task !== null && `task ${formatId('T', handoff.task)}`,
  ];
  const budget = formatNumber(getBudget(call.db, 'return'));
  return joinLines(
    `${subject} taken by ${call.lane} (${facts.filter(Boolean).join(', ')}).`,
    formatBrief(call, handoff),
    listReturns(call.db, handoff).length > 0 &&
      `It was returned before; get id=${subject} shows that return. Your new one stands in for it, so cover all the work.`,
    formatGuidanceNotice(call, handoff.task),
    `When you finish or cannot go on, call handoff_return id=${subject}${isNewLane ? ` lane=${call.lane}` : ''} with a summary of at most ${budget} tokens. Link bulk as artifacts.`,
  );
}

export const takeOperation = defineOperation({
  name: 'handoff_take',
  description: "Start an accepted handoff and get its brief. With no id: your lane's next one.",
  access: 'agent',
  effect: 'write',
  tool: true,
  input: args({ id: id('H').optional(), ...actingLane }),
  resolveLane(input, db) {
    const handoff = input.id === undefined ? undefined : findHandoff(db, toRowId(input.id));
    return handoff?.status === 'accepted' && !findLane(db, handoff.receiver) ? handoff.receiver : undefined;
  },
  async handle(input, desk) {
    const next = await desk.readUnsynced((db) =>
      selectHandoffToTake({ ...desk, db, now: Date.now() }, input.id),
    );
    const recordStart = next && (await prepareWorkStart(desk));
    const applyCurrentLines = await prepareCurrentLines(desk, (db) =>
      next ? selectHandoffFindings(db, next.id) : [],
    );
    return (call) => {
      const { db, lane } = call;
      applyCurrentLines(db);
      const handoff = recordStart && selectHandoffToTake(call, input.id);
      expireReservations(call);
      if (!handoff) return { data: null, text: formatNothingToTake(call) };
      const isNewLane = call.logged.some(({ type }) => type === 'lane.joined');
      // Two takes in one millisecond must still have an order.
      const latestTake = db.number(
        'SELECT max(taken_at) FROM handoffs WHERE receiver=? AND taken_at IS NOT NULL',
        lane,
      );
      const changes = {
        status: 'active',
        delivered: handoff.revision,
        taken_at: Math.max(call.now, latestTake + 1),
      } as const;
      const taken = transitionHandoff(call, handoff, changes, 'taken');
      recordStart(call, taken);
      deleteNews(db, formatHandoffId(taken), ['stop'], lane);
      if (taken.task !== null) setLaneTask(db, lane, taken.task);
      const data = { ...toHandoffRow(call, taken), brief: requireRevision(db, taken, taken.revision) };
      return { data, text: formatTakeReply(call, taken, isNewLane) };
    };
  },
});
