/** The start of the marker that replaces a credential, as in `[masked:github]`. */
export const MASK_PREFIX = '[masked:';

/** One line of at most `limit` characters, for a row or a headline. The whole text stays where it came from. */
export function truncateToLine(text: string, limit: number): string {
  const line = text
    .slice(0, limit * 4)
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();
  const fits = line.length <= limit && text.length <= limit * 4;
  return fits ? line : `${line.slice(0, findCharacterStart(line, limit - 1)).trimEnd()}…`;
}

/** Returns `index`, or the index before it if `index` is inside a surrogate pair. */
export function findCharacterStart(text: string, index: number): number {
  return (text.charCodeAt(index) & 0xfc00) === 0xdc00 ? index - 1 : index;
}

export function formatCount(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatNumber(count)} ${count === 1 ? noun : nouns}`;
}

/** Adds thousands separators without `Intl`, whose first use takes longer than a whole request. */
export function formatNumber(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** Joins the truthy `parts` with line breaks. */
export function joinLines(...parts: (string | false | 0 | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n');
}

/** Joins the first `limit` items with commas, and adds the number of omitted ones. */
export function formatList(items: readonly string[], limit: number): string {
  const omittedCount = items.length - limit;
  return items.slice(0, limit).join(', ') + (omittedCount > 0 ? ` and ${omittedCount} more` : '');
}

/** The first `limit` lines, then one that says how many were left out and, as `hint`, where to find them. */
export function limitLines(lines: readonly string[], limit: number, hint?: string): string[] {
  const omittedCount = lines.length - limit;
  if (omittedCount <= 0) return [...lines];
  return [...lines.slice(0, limit), `and ${formatNumber(omittedCount)} more${hint ? `: ${hint}` : ''}`];
}

export function countLines(text: string): number {
  return text === '' ? 0 : countNewlines(text, 0, text.length - 1) + 1;
}

export function countNewlines(text: string, from: number, to: number): number {
  const slice = text.slice(from, to);
  let count = 0;
  for (let index = slice.indexOf('\n'); index >= 0; index = slice.indexOf('\n', index + 1)) count++;
  return count;
}
