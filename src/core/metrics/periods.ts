import type { Period } from '../../protocol/metrics.ts';

export type Unit = 'hour' | 'day' | 'week' | 'month' | 'year';

export interface Span {
  since: number;
  /** Not included. */
  until: number;
}

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const DAYS = { '7d': 7, '30d': 30, '90d': 90 };
/** Each unit serves up to this span, so that a chart has at most about sixty bars. */
const UNITS: [Unit, number][] = [
  ['hour', 2 * DAY_MS],
  ['day', 60 * DAY_MS],
  ['week', 400 * DAY_MS],
  ['month', 1800 * DAY_MS],
];

/** The start of the unit that lies `steps` after the one that holds `at`, by the local calendar. */
function getUnitStart(unit: Unit, time: number, steps = 0): number {
  const date = new Date(time);
  const [year, month, day] = [date.getFullYear(), date.getMonth(), date.getDate()];
  switch (unit) {
    case 'hour':
      return time - date.getMinutes() * 60_000 - (time % 60_000) + steps * HOUR_MS;
    case 'day':
      return new Date(year, month, day + steps).getTime();
    case 'week':
      return new Date(year, month, day - ((date.getDay() + 6) % 7) + 7 * steps).getTime();
    case 'month':
      return new Date(year, month + steps).getTime();
    case 'year':
      return new Date(year + steps, 0).getTime();
  }
}

function getPeriodStart(period: Period, now: number, earliest: number): number {
  if (period === 'all') return Math.min(getUnitStart('hour', earliest), getUnitStart('hour', now, -7));
  return period === '24h' ? getUnitStart('hour', now, -23) : getUnitStart('day', now, 1 - DAYS[period]);
}

/** The period that ends with `now`, cut into the bars of a chart. */
export function splitIntoBuckets(
  period: Period,
  now: number,
  earliest: number,
): { unit: Unit; buckets: Span[] } {
  const start = getPeriodStart(period, now, earliest);
  const unit = UNITS.find(([, maxSpan]) => now - start <= maxSpan)?.[0] ?? 'year';
  const buckets: Span[] = [];
  for (let since = start; since <= now;) {
    const until = getUnitStart(unit, since, 1);
    buckets.push({ since, until });
    since = until;
  }
  return { unit, buckets };
}
