import { rejectUnusedArguments, requireArgument } from '../kernel/actions.ts';
import { actingLane, args, id, oneOf, shortText, text } from '../kernel/fields.ts';
import { defineKind, defineOperation } from '../kernel/operation.ts';
import type { Item, Step } from '../kernel/operation.ts';
import { mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { formatScheduleTime, formatTiming, listNextTimes, parseTiming } from './cron.ts';
import { inputValuesSchema } from './run-inputs.ts';
import {
  DISPLAYED_STATUS_SQL,
  formatScheduleDetail,
  formatScheduleLine,
  requireSchedule,
  SCHEDULE_STATUSES,
  toScheduleRow,
} from './schedule-repository.ts';
import type { Schedule } from './schedule-repository.ts';
import { decideSchedule, saveSchedule, SCHEDULE_ACTIONS } from './schedule-transitions.ts';

export const scheduleKind = defineKind({
  name: 'schedules',
  prefix: 'S',
  statuses: SCHEDULE_STATUSES,
  list: (query) => (call) => {
    const page = selectPage<Positioned<Schedule>>(
      call.db,
      {
        select: '* FROM schedules',
        key: 'id',
        filters: [
          [`${DISPLAYED_STATUS_SQL}=?`, query.status],
          ['author=?', query.of],
        ],
      },
      query,
    );
    return mapPage(page, (schedule) => toScheduleRow(call, schedule));
  },
  formatLine: formatScheduleLine,
  get: (request) => (call) => {
    const data = toScheduleRow(call, requireSchedule(call.db, request.id));
    return { data, text: formatScheduleDetail(data, call.now) };
  },
  decide: decideSchedule,
});

export const scheduleOperation = defineOperation({
  name: 'schedule',
  description:
    'Run a workflow or publish an event at set times, once the person approves. save: cron (0 9 * * 1-5), timezone (Asia/Tokyo), and workflow (W-n) with inputs, or event (a channel). The other actions take id S-n; run fires it now.',
  access: 'anyone',
  effect: 'write',
  tool: true,
  input: args({
    action: oneOf(['save', 'pause', 'resume', 'run', 'delete'], {
      create: 'save',
      edit: 'save',
      run_now: 'run',
    }),
    id: id('S').optional(),
    cron: shortText(200).optional(),
    timezone: shortText(100).optional(),
    workflow: shortText().optional(),
    inputs: inputValuesSchema.optional(),
    event: shortText(200).optional(),
    text: text.describe('Of the event').optional(),
    ...actingLane,
  }),
  handle(input): Step<Item> {
    const { action } = input;
    const save = ['save' as const];
    rejectUnusedArguments(input, {
      cron: save,
      timezone: save,
      workflow: save,
      inputs: save,
      event: save,
      text: save,
    });
    if (action === 'save') return (call) => saveSchedule(call, input);
    const target = requireArgument(input.id, 'id', action);
    return (call) => SCHEDULE_ACTIONS[action](call, target);
  },
});

export const previewOperation = defineOperation({
  name: 'schedule_preview',
  description: 'A cron in words, with its next times. Nothing is saved.',
  access: 'anyone',
  effect: 'read',
  input: args({ cron: shortText(200), timezone: shortText(100).optional() }),
  handle:
    ({ cron, timezone }) =>
    ({ now }) => {
      const timing = parseTiming(cron, timezone, now);
      const next = listNextTimes(timing, now, 3).map((time) =>
        formatScheduleTime(time, timing.timezone, now),
      );
      const when = formatTiming(timing);
      return { data: { when, next }, text: `${when}. Next: ${next.join('; ')}.` };
    },
});
