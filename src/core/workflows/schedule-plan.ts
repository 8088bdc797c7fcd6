import { DeskError } from '../../protocol/errors.ts';
import { formatId, type RowId } from '../../protocol/ids.ts';
import { logEvent } from '../events/log.ts';
import { enqueueNews } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { listNextTimes } from './cron.ts';
import { requireApprovedDefinition, requireWorkflow } from './repository.ts';
import { resolveInputs } from './run-inputs.ts';
import { parseScheduleInputs } from './schedule-repository.ts';
import type { Schedule } from './schedule-repository.ts';

/** Why the schedule's workflow cannot start with its inputs, or null when it can. */
function findProblem({ db }: TransactionContext, schedule: Schedule): string | null {
  if (schedule.workflow === null) return null;
  try {
    resolveInputs(
      requireApprovedDefinition(requireWorkflow(db, formatId('W', schedule.workflow))),
      parseScheduleInputs(schedule),
    );
    return null;
  } catch (error) {
    if (error instanceof DeskError) return error.message;
    throw error;
  }
}

/**
 * The columns that follow from the rest: `active` or `blocked`, and the next time. That is counted from now, so any
 * number of missed times makes one run.
 */
export function planSchedule(
  call: TransactionContext,
  schedule: Schedule,
): Pick<Schedule, 'status' | 'problem' | 'next_at' | 'planned_at'> {
  const stopped = { status: schedule.status, problem: null, next_at: null, planned_at: null };
  if (schedule.status !== 'active' && schedule.status !== 'blocked') return stopped;
  const problem = findProblem(call, schedule);
  if (problem !== null) return { ...stopped, status: 'blocked', problem };
  const [next = null] = listNextTimes(schedule, call.now, 1);
  if (next !== null) call.db.afterSync(() => call.signals.emit('due', next));
  return { status: 'active', problem, next_at: next, planned_at: call.now };
}

/** Stores a new plan. Returns a notice if that blocks or unblocks the schedule, of which its author is told. */
export function replanSchedule(call: TransactionContext, schedule: Schedule): string | undefined {
  const plan = planSchedule(call, schedule);
  call.db.update('schedules', schedule.id, plan);
  if (plan.status === schedule.status) return undefined;
  const subject = formatId('S', schedule.id);
  const isBlocked = plan.status === 'blocked';
  const headline = isBlocked
    ? `${subject} is blocked, and will not run until that is fixed`
    : `${subject} is active again`;
  call.db.update('schedules', schedule.id, { updated_at: call.now });
  logEvent(call, isBlocked ? 'schedule.blocked' : 'schedule.unblocked', subject, plan.problem);
  enqueueNews(call, schedule.author, { kind: 'guidance', subject, headline, text: plan.problem });
  return isBlocked ? `${headline}: ${plan.problem}` : `${headline}.`;
}

/** For a workflow whose approved definition has just changed. Returns a notice for each schedule that this affects. */
export function replanWorkflowSchedules(call: TransactionContext, workflow: RowId<'W'>): string[] {
  const sql = "SELECT * FROM schedules WHERE workflow=? AND status IN ('active','blocked')";
  return call.db
    .all<Schedule>(sql, workflow)
    .filter((schedule) => findProblem(call, schedule) !== schedule.problem)
    .flatMap((schedule) => replanSchedule(call, schedule) ?? []);
}
