import type { Bucket, Metrics } from './model.ts';

const compactFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const formatCompactNumber = (count: number): string => compactFormat.format(count);

/** The least even, round number that is no less, so that the axis's half is whole and round too. */
export function getAxisMax(largest: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(largest, 1)));
  const top = ([1, 2, 3, 4, 6, 8].find((step) => step * magnitude >= largest) ?? 10) * magnitude;
  return top + (top % 2);
}

const TICK_FORMATS: Record<Metrics['unit'], Intl.DateTimeFormatOptions> = {
  hour: { hour: 'numeric' },
  day: { month: 'short', day: 'numeric' },
  week: { month: 'short', day: 'numeric' },
  month: { month: 'short', year: 'numeric' },
  year: { year: 'numeric' },
};

export function createBucketFormatters({ unit, timeZone }: Metrics) {
  const tickFormat = new Intl.DateTimeFormat(undefined, { ...TICK_FORMATS[unit], timeZone });
  const fullFormat = new Intl.DateTimeFormat(undefined, {
    ...(unit === 'hour' && TICK_FORMATS.day),
    ...TICK_FORMATS[unit],
    timeZone,
  });
  return {
    tick: ({ since }: Bucket) => tickFormat.format(since),
    name: ({ since, until }: Bucket) =>
      unit === 'week' ? fullFormat.formatRange(since, until - 1) : fullFormat.format(since),
  };
}
