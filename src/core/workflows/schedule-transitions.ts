import { joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { EventActions } from '../../protocol/events.ts';
import { formatId, type Id } from '../../protocol/ids.ts';
import { SCHEDULE_HOST_NOTICE } from '../../protocol/schedules.ts';
import { requirePublishableType } from '../events/channels.ts';
import { logEvent } from '../events/log.ts';
import { enqueueNews, notifyVerdict } from '../inbox/news.ts';
import { requireArgument } from '../kernel/actions.ts';
import { requirePending, requireSeenRevision } from '../kernel/approval.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { Decision, Item, Reply, TransactionContext } from '../kernel/operation.ts';
import { parseTiming } from './cron.ts';
import { requireWorkflow, toWorkflowDetail } from './repository.ts';
import { resolveInputs } from './run-inputs.ts';
import { planSchedule } from './schedule-plan.ts';
import {
  formatScheduleLine,
  getDisplayedStatus,
  parseProposal,
  parseScheduleInputs,
  requireSchedule,
  toScheduleRow,
} from './schedule-repository.ts';
import type { Schedule, ScheduleRow } from './schedule-repository.ts';
import { fireSchedule } from './schedule-timer.ts';

export interface ScheduleRequest {
  id?: Id<'S'>;
  cron?: string;
  timezone?: string;
  workflow?: string;
  inputs?: Record<string, string>;
  event?: string;
  text?: string;
}

const APPROVED_STATUSES: Schedule['status'][] = ['active', 'blocked', 'paused'];

function updateSchedule(
  call: TransactionContext,
  before: Schedule,
  changes: Partial<Schedule>,
  event: EventActions['schedule'],
): Reply<ScheduleRow> {
  const columns = { ...changes, ...planSchedule(call, { ...before, ...changes }), updated_at: call.now };
  call.db.update('schedules', before.id, columns);
  const data = toScheduleRow(call, { ...before, ...columns });
  logEvent(call, `schedule.${event}`, data.id);
  const text = joinLines(
    `${data.id} ${event} by ${call.lane}.`,
    formatScheduleLine(data, call.now),
    data.status === 'pending' && "It waits for the person's approval.",
    data.inForce && `Until then it is ${data.inForce.status}, as it was approved.`,
    data.status === 'active' && SCHEDULE_HOST_NOTICE,
  );
  return { data, text };
}

function requireOwnSchedule(call: TransactionContext, id: Id<'S'>): Schedule {
  const schedule = requireSchedule(call.db, id);
  if (call.isPerson || call.lane === schedule.author) return schedule;
  throw new DeskError('forbidden', `Only the person or the lane that made ${id} can change it.`);
}

/** Tells the lane that made a schedule what the person has done with it. */
function notifyAuthor(
  call: TransactionContext,
  { id, author, status, proposed }: Schedule,
  action: string,
  text?: string,
): void {
  // A lane that waits for a verdict must be woken.
  const kind = status === 'pending' || proposed !== null ? 'answer' : 'guidance';
  enqueueNews(call, author, {
    kind,
    subject: formatId('S', id),
    headline: `S-${id} was ${action} by the person`,
    text,
  });
}

function parseScheduleAction(call: TransactionContext, request: ScheduleRequest, old: Schedule | undefined) {
  const isNamed = request.workflow !== undefined || request.event !== undefined;
  const workflowName = isNamed ? request.workflow : old?.workflow && formatId('W', old.workflow);
  const event = isNamed ? request.event : old?.event;
  if (event && !workflowName && Object.keys(request.inputs ?? {}).length === 0) {
    const text = request.text ?? old?.text ?? null;
    return { workflow: null, inputs: '{}', event: requirePublishableType(call, event, text ?? ''), text };
  }
  if (!workflowName || event || request.text !== undefined)
    throw new DeskError(
      'invalid',
      'A schedule needs either workflow (with any inputs) or event (with any text).',
    );
  const workflow = requireWorkflow(call.db, workflowName);
  const { approved, proposed } = toWorkflowDetail(call, workflow);
  const inputs = request.inputs ?? (old?.workflow === workflow.id ? parseScheduleInputs(old) : {});
  const definition = approved ?? proposed;
  if (definition) resolveInputs(definition, inputs);
  return { workflow: workflow.id, inputs: JSON.stringify(inputs), event: null, text: null };
}

/**
 * With an id, what is left out stays as it was. An agent's new schedule does not fire until it is approved. Its edit of
 * an approved one is a proposal, and the approved one stays in force meanwhile.
 */
export function saveSchedule(call: TransactionContext, request: ScheduleRequest): Reply<ScheduleRow> {
  const { db, now } = call;
  const old = request.id === undefined ? undefined : requireOwnSchedule(call, request.id);
  const base = old && { ...old, ...parseProposal(old) };
  const content = {
    ...parseTiming(
      requireArgument(request.cron ?? base?.cron, 'cron', 'save'),
      request.timezone ?? base?.timezone,
      now,
    ),
    ...parseScheduleAction(call, request, base),
  };
  const revisionColumns = { revision: (old?.revision ?? 0) + 1, author: call.lane, reason: null };
  if (old && !call.isPerson && APPROVED_STATUSES.includes(old.status)) {
    const proposed = JSON.stringify({ ...parseProposal(old), ...content });
    return updateSchedule(call, old, { ...revisionColumns, proposed }, 'saved');
  }
  const approvedStatus = old?.status === 'paused' ? 'paused' : 'active';
  const status = call.isPerson ? approvedStatus : 'pending';
  const changes = { ...content, ...revisionColumns, status, proposed: null } satisfies Partial<Schedule>;
  const id = old?.id ?? getNextRowId(db, 'schedules');
  if (!old) db.insert('schedules', { id, ...changes, updated_at: now });
  const reply = updateSchedule(call, requireSchedule(db, formatId('S', id)), changes, 'saved');
  if (old) notifyAuthor(call, old, 'edited', formatScheduleLine(reply.data, now));
  return reply;
}

function requireStatus({ id, status }: Schedule, ...allowed: Schedule['status'][]): void {
  if (allowed.includes(status)) return;
  throw new DeskError(
    'conflict',
    `S-${id} is ${status}. That is for a schedule that is ${allowed.join(' or ')}.`,
  );
}

export const SCHEDULE_ACTIONS = {
  pause(call, id) {
    const schedule = requireOwnSchedule(call, id);
    requireStatus(schedule, 'active', 'blocked');
    notifyAuthor(call, schedule, 'paused');
    return updateSchedule(call, schedule, { status: 'paused' }, 'paused');
  },
  /** The person may have been the one to pause it, so an agent has to ask. */
  resume(call, id) {
    const schedule = requireOwnSchedule(call, id);
    requireStatus(schedule, 'paused');
    const revision = schedule.revision + 1;
    const { status: _, ...edit } = parseProposal(schedule);
    if (!call.isPerson) {
      const request = JSON.stringify({ ...edit, status: 'active' });
      return updateSchedule(call, schedule, { revision, proposed: request, reason: null }, 'resumed');
    }
    notifyAuthor(call, schedule, 'resumed');
    const proposed = edit.cron === undefined ? null : JSON.stringify(edit);
    return updateSchedule(call, schedule, { status: 'active', revision, proposed }, 'resumed');
  },
  run(call, id) {
    const schedule = requireSchedule(call.db, id);
    requireStatus(schedule, ...APPROVED_STATUSES);
    return fireSchedule(call, schedule);
  },
  delete(call, id) {
    const schedule = requireOwnSchedule(call, id);
    notifyAuthor(call, schedule, 'deleted');
    call.db.write('DELETE FROM schedules WHERE id=?', schedule.id);
    logEvent(call, 'schedule.deleted', id);
    return { data: { id, status: 'deleted' }, text: `${id} deleted by ${call.lane}.` };
  },
} satisfies Record<string, (call: TransactionContext, id: Id<'S'>) => Reply<Item>>;

export function decideSchedule(
  call: TransactionContext,
  { id, revision, rejection, note }: Decision<'S'>,
): Reply<ScheduleRow> {
  const schedule = requireSchedule(call.db, id);
  requireSeenRevision(id, schedule.revision, revision);
  requirePending(id, getDisplayedStatus(schedule));
  notifyVerdict(call, schedule.author, id, rejection, note);
  const isEdit = schedule.proposed !== null;
  if (rejection === undefined) {
    const changes = isEdit ? parseProposal(schedule) : { status: 'active' as const };
    return updateSchedule(call, schedule, { ...changes, proposed: null }, 'approved');
  }
  const status = isEdit ? schedule.status : 'rejected';
  const reply = updateSchedule(call, schedule, { status, proposed: null, reason: rejection }, 'rejected');
  if (!isEdit) return reply;
  const outcome = `${id} stays as it was approved; the change is rejected.`;
  return { data: reply.data, text: joinLines(outcome, formatScheduleLine(reply.data, call.now)) };
}
