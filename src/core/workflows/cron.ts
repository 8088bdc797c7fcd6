import { getErrorMessage } from '../../common/errors.ts';
import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { createLazyModule } from '../kernel/lazy-module.ts';

const croner = createLazyModule(() => import('croner'));
/** Only this is exported, so that the package's types do not need the library. */
export const loadCron = croner.load;

export interface Timing {
  cron: string;
  timezone: string;
}

/** Without a function to call, croner sets no timer, and only computes dates. */
function createCron({ cron, timezone }: Timing) {
  return new (croner.get().Cron)(cron, { timezone, mode: '5-or-6-parts' });
}

/** A time that daylight saving skips comes when the clock has jumped. One that it repeats comes once. */
export function listNextTimes(timing: Timing, after: number, count: number): number[] {
  return createCron(timing)
    .nextRuns(count, new Date(after))
    .map((date) => date.getTime());
}

function parseTimeZone(input: string | undefined): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: input?.replaceAll(' ', '_') }).resolvedOptions()
      .timeZone;
  } catch {
    throw new DeskError(
      'invalid',
      `"${truncateToLine(input ?? '', 60)}" is not a time zone such as Europe/Berlin or UTC.`,
    );
  }
}

/** With no zone, that of the host. */
export function parseTiming(input: string, zone: string | undefined, now: number): Timing {
  const timing = { cron: input.replace(/\s+/g, ' '), timezone: parseTimeZone(zone) };
  const createError = (reason: string) =>
    new DeskError('invalid', `The cron "${truncateToLine(input, 60)}" ${reason}`);
  // croner would take a date for a single run.
  if (!/^(?:@\w+|[^\s:]+(?: [^\s:]+){4,5})$/.test(timing.cron))
    throw createError(
      'needs five fields: minute, hour, day, month, weekday. Weekdays at nine is "0 9 * * 1-5".',
    );
  let times: number[];
  try {
    times = listNextTimes(timing, now, 1);
  } catch (error) {
    throw createError(`is not valid: ${getErrorMessage(error).replace(/^CronPattern: |\.$/g, '')}.`);
  }
  if (times.length === 0) throw createError('names a day that never comes.');
  return timing;
}

/** Such as `At 09:00, on Monday (Europe/Berlin)`. */
export function formatTiming(timing: Timing): string {
  const description = (createCron(timing).describe() ?? timing.cron)
    .replace(/\.$/, '')
    .replace('Monday, Tuesday, Wednesday, Thursday, and Friday', 'weekdays')
    .replace(/^At [\d:]+$/, '$& every day');
  return `${description} (${timing.timezone})`;
}

const formats = new Map<string, Intl.DateTimeFormat>();
const HALF_YEAR_MS = 183 * 86_400_000;

/** Such as `Mon 4 Jan, 09:00`, with the year if it is far off. */
export function formatScheduleTime(time: number, timeZone: string, now: number): string {
  const year = time - now > HALF_YEAR_MS ? 'numeric' : undefined;
  const day = { weekday: 'short', day: 'numeric', month: 'short', year } as const;
  const key = `${timeZone} ${year}`;
  const format =
    formats.get(key) ??
    new Intl.DateTimeFormat('en-GB', { timeZone, ...day, hour: '2-digit', minute: '2-digit' });
  formats.set(key, format);
  return format.format(time);
}
