const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
] as const;

/** A duration in its largest unit, such as `5m`. */
export function formatShortDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, length]) => ms >= length) ?? UNITS[3];
  return `${Math.max(0, Math.floor(ms / size))}${unit}`;
}

const MAX_DURATION_MS = 366 * 86_400_000;
const DURATION_PART =
  /(\d+(?:\.\d+)?)\s*(d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/g;

/** `90s`, `1h30m` or `2 days` in milliseconds. Undefined for anything else, for zero, and for more than a year. */
export function parseDuration(raw: string): number | undefined {
  let ms = 0;
  const rest = raw.toLowerCase().replace(DURATION_PART, (_, count: string, word: string) => {
    ms += Number(count) * (UNITS.find(([unit]) => word.startsWith(unit))?.[1] ?? 0);
    return '';
  });
  return rest.trim() === '' && ms > 0 && ms <= MAX_DURATION_MS ? Math.ceil(ms) : undefined;
}

/** Parses a duration before `now`, or an ISO date or time. Without an offset it is UTC, as the log prints it. */
export function parseTime(raw: string, now: number, endOfDay: boolean): number | undefined {
  const duration = parseDuration(raw.replace(/ ago$/i, ''));
  if (duration !== undefined) return now - duration;
  const iso = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;
  const [, day, time = endOfDay ? '23:59:59.999' : '00:00', offset = 'Z'] = iso.exec(raw.toUpperCase()) ?? [];
  const parsed = day ? Date.parse(`${day}T${time}${offset}`) : Number.NaN;
  return Number.isNaN(parsed) ? undefined : parsed;
}
