import { parseTrustedJson } from '../../common/json.ts';
import { joinLines, truncateToLine } from '../../common/text.ts';
import { formatShortDuration } from '../../common/time.ts';
import { type AllowedActions, selectActions } from '../../protocol/actions.ts';
import { formatId, formatOptionalId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { SCHEDULE_HOST_NOTICE } from '../../protocol/schedules.ts';
import type { Transaction } from '../../store/transaction.ts';
import { requireRow } from '../kernel/ids.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { formatScheduleTime, formatTiming, listNextTimes } from './cron.ts';
import type { Timing } from './cron.ts';

export const SCHEDULES_SCHEMA = `
  CREATE TABLE schedules(
    id INTEGER PRIMARY KEY AUTOINCREMENT, status TEXT NOT NULL, revision INTEGER NOT NULL, author TEXT NOT NULL,
    cron TEXT NOT NULL, timezone TEXT NOT NULL, workflow INTEGER, inputs TEXT NOT NULL, event TEXT, text TEXT,
    next_at INTEGER, planned_at INTEGER, last_at INTEGER, last_result TEXT, reason TEXT, updated_at INTEGER NOT NULL)`;

/** Format 1 left a schedule active when its workflow gained an input that the schedule does not give. */
export const BLOCK_SCHEDULES_SQL = `
  UPDATE schedules SET problem=(
      SELECT w.name||' needs the input '||input.key||'.' FROM workflows w, json_each(w.approved, '$.inputs') input
      WHERE w.id=schedules.workflow AND input.value->>'default' IS NULL
        AND NOT EXISTS(SELECT 1 FROM json_each(schedules.inputs) given WHERE given.key=input.key AND given.value<>''))
    WHERE status='active';
  UPDATE schedules SET status='blocked', next_at=NULL, planned_at=NULL WHERE problem NOT NULL`;

export const PROPOSALS_SCHEMA = `
  ALTER TABLE schedules ADD COLUMN proposed TEXT;
  ALTER TABLE schedules ADD COLUMN problem TEXT`;

export const SCHEDULE_STATUSES = ['pending', 'active', 'blocked', 'paused', 'rejected'] as const;

/** `getDisplayedStatus`, as SQL. */
export const DISPLAYED_STATUS_SQL = "iif(proposed IS NULL, status, 'pending')";

const MAX_SHOWN_TIMES = 3;

export interface Schedule extends Timing {
  id: RowId<'S'>;
  status: (typeof SCHEDULE_STATUSES)[number];
  revision: number;
  author: string;
  /** It has either a workflow with its inputs as JSON, or an event with its text. */
  workflow: RowId<'W'> | null;
  inputs: string;
  event: string | null;
  text: string | null;
  /** Null unless it is active. */
  next_at: number | null;
  /** When `next_at` was worked out, which shows that the clock has since been set back. */
  planned_at: number | null;
  last_at: number | null;
  last_result: string | null;
  reason: string | null;
  /** The columns that an agent's edit or resume would change, as JSON. The others stay in force until it is approved. */
  proposed: string | null;
  /** Why it is blocked. */
  problem: string | null;
  updated_at: number;
}

export interface ScheduleRow extends Timing {
  id: string;
  status: Schedule['status'];
  revision: number;
  author: string;
  workflow: string | null;
  /** Like `text` and `reason`, empty to other lanes while it is not approved. */
  inputs: Record<string, string>;
  event: string | null;
  text: string | null;
  /** In words. */
  does: string;
  when: string;
  /** Its next times, were it active. */
  next: { at: number; words: string }[];
  last: { at: number; result: string } | null;
  reason: string | null;
  /** Why it is blocked. */
  problem: string | null;
  /** While the row shows an agent's proposal: the approved schedule, which a rejection leaves as it is. */
  inForce: Pick<ScheduleRow, 'status' | 'does' | 'when' | 'inputs' | 'text'> | null;
  allowedActions: AllowedActions<'schedule'>;
}

export function parseProposal({ proposed }: Schedule): Partial<Schedule> {
  return JSON.parse(proposed ?? '{}');
}

export const getDisplayedStatus = ({ status, proposed }: Schedule): Schedule['status'] =>
  proposed === null ? status : 'pending';

export const parseScheduleInputs = (schedule: Schedule) =>
  parseTrustedJson<Record<string, string>>(schedule.inputs);

export function requireSchedule(db: Transaction, id: Id<'S'>): Schedule {
  return requireRow(db.first<Schedule>('SELECT * FROM schedules WHERE id=?', toRowId(id)), id, 'schedules');
}

function toStoredScheduleRow(
  { db, now, isPerson, lane }: TransactionContext,
  schedule: Schedule,
  statusInForce = schedule.status,
): ScheduleRow {
  const { status, revision, author, cron, timezone, event, last_at } = schedule;
  const isVisible = isPerson || lane === author || (status !== 'pending' && status !== 'rejected');
  const workflow = formatOptionalId('W', schedule.workflow);
  const [name] = isVisible
    ? db.column<string>('SELECT name FROM workflows WHERE id=?', schedule.workflow)
    : [];
  const times = listNextTimes(schedule, Math.max(now, (schedule.next_at ?? 0) - 1000), MAX_SHOWN_TIMES);
  return {
    id: formatId('S', schedule.id),
    status,
    revision,
    author,
    cron,
    timezone,
    workflow,
    inputs: isVisible ? parseScheduleInputs(schedule) : {},
    event,
    text: isVisible ? schedule.text : null,
    does: workflow ? `Run ${workflow}${name ? ` ${name}` : ''}` : `Publish ${event}`,
    when: formatTiming(schedule),
    next: times.map((at) => ({ at, words: formatScheduleTime(at, timezone, now) })),
    last: last_at === null ? null : { at: last_at, result: schedule.last_result ?? '' },
    reason: isPerson || lane === author ? schedule.reason : null,
    problem: schedule.problem,
    inForce: null,
    allowedActions: selectActions(
      [status === 'pending', 'accept', 'reject'],
      [status === 'active' || status === 'paused', 'run'],
      [statusInForce === 'active' || statusInForce === 'blocked', 'pause'],
      [status === 'paused', 'resume'],
      [true, 'edit', 'delete'],
    ),
  };
}

/** The person and the author see a proposal in place of the schedule that it would replace. */
export function toScheduleRow(call: TransactionContext, schedule: Schedule): ScheduleRow {
  const row = toStoredScheduleRow(call, schedule);
  if (schedule.proposed === null || !(call.isPerson || call.lane === schedule.author)) return row;
  const { status, does, when, inputs, text } = row;
  const proposal = {
    ...schedule,
    ...parseProposal(schedule),
    status: 'pending' as const,
    next_at: null,
    problem: null,
  };
  return { ...toStoredScheduleRow(call, proposal, status), inForce: { status, does, when, inputs, text } };
}

export function formatScheduleLine(
  { id, status, does, when, next: [next], problem }: ScheduleRow,
  now: number,
): string {
  const due =
    status === 'active' && next ? `; next ${next.words}, in ${formatShortDuration(next.at - now)}` : '';
  return `${id} ${status}: ${truncateToLine(does, 120)}. ${when}${due}${problem ? `. ${problem}` : ''}`;
}

export function formatScheduleDetail(row: ScheduleRow, now: number): string {
  return joinLines(
    formatScheduleLine(row, now),
    `Cron "${row.cron}", by ${formatLaneName(row.author)}. Its next times: ${row.next.map(({ words }) => words).join('; ')}.`,
    ...Object.entries(row.inputs).map(([name, value]) => `Input ${name}: ${value}`),
    row.text && `Text: ${row.text}`,
    row.last && `Last, ${formatShortDuration(now - row.last.at)} ago: ${row.last.result}`,
    row.inForce &&
      `In force until the person decides (${row.inForce.status}): ${row.inForce.does}. ${row.inForce.when}`,
    row.reason && `${row.status === 'rejected' ? 'Reason' : 'A change was rejected'}: ${row.reason}`,
    SCHEDULE_HOST_NOTICE,
  );
}
