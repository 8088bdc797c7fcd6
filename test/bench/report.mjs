import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, type } from 'node:os';

const PAGE = new URL('../../docs/performance.md', import.meta.url);

export function getPercentile(samples, fraction) {
  return samples.toSorted((a, b) => a - b)[Math.ceil(fraction * samples.length) - 1];
}

const formatRounded = (number) => Number(number.toPrecision(3)).toLocaleString('en');
const formatDuration = (ms) => (ms < 1000 ? `${formatRounded(ms)} ms` : `${formatRounded(ms / 1000)} s`);
const formatVerdict = (target, isMet) => `${target}: ${isMet ? 'met' : 'MISSED'}`;

/**
 * A row for times in milliseconds. `against` is `[name, samples]`, and the target is `faster` or `atMost`
 * times that, by p50, or else `under` so many milliseconds.
 */
export function createTimeRow(what, samples, { against, faster, atMost, under } = {}) {
  const p50 = getPercentile(samples, 0.5);
  // Fewer samples have a slowest, but no p99.
  const row = {
    what,
    p50: formatDuration(p50),
    p99: samples.length >= 100 ? formatDuration(getPercentile(samples, 0.99)) : '',
  };
  if (under) row.target = formatVerdict(`under ${formatDuration(under)}`, p50 < under);
  if (!against) return row;
  const base = getPercentile(against[1], 0.5);
  row.against = `${against[0]}: ${formatDuration(base)}`;
  row.ratio = faster ? `${formatRounded(base / p50)}× faster` : `${formatRounded(p50 / base)}×`;
  if (faster) row.target = formatVerdict(`${faster}× faster`, base / p50 >= faster);
  if (atMost) row.target = formatVerdict(`at most ${atMost}×`, p50 / base <= atMost);
  return row;
}

/** A row for any other amount. With `against`, which is `[name, amount]`, the target is about their ratio. */
export function createCountRow(what, amount, unit, { against, atLeast, atMost } = {}) {
  const formatAmount = (number) =>
    `${number < 1000 ? formatRounded(number) : Math.round(number).toLocaleString('en')} ${unit}`.trim();
  const row = { what, p50: formatAmount(amount) };
  const [measured, formatValue] = against
    ? [amount / against[1], (ratio) => `${formatRounded(ratio)}×`]
    : [amount, formatAmount];
  if (against)
    Object.assign(row, {
      against: `${against[0]}: ${formatAmount(against[1])}`,
      ratio: formatValue(measured),
    });
  if (atLeast !== undefined)
    row.target = formatVerdict(`at least ${formatValue(atLeast)}`, measured >= atLeast);
  if (atMost !== undefined) row.target = formatVerdict(`at most ${formatValue(atMost)}`, measured <= atMost);
  return row;
}

const HEADINGS = { what: '', p50: 'p50', p99: 'p99', against: 'Against', ratio: 'Ratio', target: 'Target' };

/** Markdown that also reads well on a terminal. */
export function formatTable(rows) {
  const columns = Object.keys(HEADINGS).filter((column) => rows.some((row) => row[column]));
  const cells = [HEADINGS, ...rows].map((row) => columns.map((column) => row[column] ?? ''));
  const widths = columns.map((_, index) => Math.max(3, ...cells.map((line) => line[index].length)));
  cells.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return cells
    .map((line) => `| ${line.map((cell, index) => cell.padEnd(widths[index])).join(' | ')} |`)
    .join('\n');
}

export function describeMachine() {
  const day = new Date().toISOString().slice(0, 10);
  return `${availableParallelism()} cores of ${cpus()[0].model.trim()}, ${type()}, Node ${process.versions.node}, ${day}`;
}

/** Replaces a section's part of the page, or adds it at the end. */
export function writeFigures(name, title, figures) {
  const [start, end] = [`<!-- bench ${name} -->`, `<!-- end ${name} -->`];
  const part = [
    start,
    `### ${title}`,
    `\`npm run bench -- ${name}\` on ${describeMachine()}.`,
    figures,
    end,
  ].join('\n\n');
  const page = readFileSync(PAGE, 'utf8');
  const sectionPattern = new RegExp(`${start}[^]*${end}`);
  writeFileSync(
    PAGE,
    sectionPattern.test(page) ? page.replace(sectionPattern, () => part) : `${page}\n${part}\n`,
  );
}
