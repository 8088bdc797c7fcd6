import { DeskError } from '../../protocol/errors.ts';
import { formatId } from '../../protocol/ids.ts';
import { publishEvent } from '../events/channels.ts';
import { logEvent } from '../events/log.ts';
import type { TransactionContext, Item, Reply, Timer } from '../kernel/operation.ts';
import { actAsDesk } from '../kernel/system-actor.ts';
import { requireTrust } from '../settings/trust.ts';
import { requireWorkflow } from './repository.ts';
import { findOpenRun, createStartReply, startRun } from './run-start.ts';
import { replanSchedule } from './schedule-plan.ts';
import { parseScheduleInputs } from './schedule-repository.ts';
import type { Schedule } from './schedule-repository.ts';

/** A clock that goes back by less repeats no run. By more, it had been wrong, and the schedule starts afresh. */
const CLOCK_CORRECTION_MS = 3 * 3_600_000;

/** Any refusal comes before the first write. */
export function fireSchedule(call: TransactionContext, schedule: Schedule): Reply<Item> {
  const id = formatId('S', schedule.id);
  const recordResult = (result: string) =>
    call.db.update('schedules', schedule.id, { last_at: call.now, last_result: result });
  requireTrust(call);
  if (schedule.workflow === null) {
    const reply = publishEvent(call, schedule.event ?? '', schedule.text ?? '', id);
    recordResult('published');
    logEvent(call, 'schedule.fired', id);
    return reply;
  }
  // A run that an agent has only asked for must not hold up one that is approved.
  const unfinished = findOpenRun(call.db, schedule.id, schedule.workflow, !call.isPerson);
  if (unfinished) throw new DeskError('conflict', `${unfinished}, the last run of ${id}, has not finished.`);
  const workflow = requireWorkflow(call.db, formatId('W', schedule.workflow));
  const progress = startRun(call, workflow, { inputs: parseScheduleInputs(schedule), schedule: schedule.id });
  recordResult(`started ${progress.id}`);
  logEvent(call, 'schedule.fired', id, progress.id);
  return createStartReply(call, progress);
}

function fireOrSkip(call: TransactionContext, schedule: Schedule): void {
  try {
    fireSchedule(call, schedule);
  } catch (error) {
    if (!(error instanceof DeskError)) throw error;
    const result = `skipped: ${error.message}`;
    call.db.update('schedules', schedule.id, { last_at: call.now, last_result: result });
    // Once for each cause, however often the schedule comes round meanwhile.
    if (result !== schedule.last_result)
      logEvent(call, 'schedule.skipped', formatId('S', schedule.id), error.message);
  }
}

export const scheduleTimer: Timer = {
  getNextTime: (db) => db.number('SELECT min(next_at) FROM schedules') || undefined,
  run(call) {
    const { db, now } = call;
    const sql =
      'SELECT * FROM schedules WHERE next_at<=? OR (next_at NOT NULL AND planned_at>?) ORDER BY next_at, id';
    for (const schedule of db.all<Schedule>(sql, now, now + CLOCK_CORRECTION_MS)) {
      const bySchedule = actAsDesk(call, formatId('S', schedule.id));
      replanSchedule(bySchedule, schedule);
      if ((schedule.next_at ?? 0) <= now) fireOrSkip(bySchedule, schedule);
    }
  },
};
