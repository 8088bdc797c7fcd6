import { joinLines, formatCount, formatNumber } from '../../common/text.ts';
import { formatDuration, formatPercent, PERIOD_NAMES } from '../../protocol/metrics.ts';
import type { Metrics } from './collector.ts';
import type { Figures } from './tally.ts';

const HEADINGS = ['Lanes', 'Sent', 'Accepted', 'Done', 'Re-briefed', 'To accept', 'To return'];

function formatCells(name: string, figures: Figures): string[] {
  const rates = [figures.acceptanceRate, figures.successRate, figures.rebriefRate].map(formatPercent);
  return [
    name,
    formatNumber(figures.sent),
    ...rates,
    formatDuration(figures.timeToAccept),
    formatDuration(figures.timeToReturn),
  ];
}

function alignRows(rows: string[][]): string[] {
  const widths = HEADINGS.map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return rows.map((row) =>
    row.map((cell, column) => cell[column === 0 ? 'padEnd' : 'padStart'](widths[column] ?? 0)).join('  '),
  );
}

export function formatMetrics({ period, totals, pairs, findings }: Metrics): string {
  const { pushed, pulled, keptOut } = totals.tokens;
  const { high, medium, low, open } = findings;
  const rows = [
    HEADINGS,
    ...pairs.map((pair) => formatCells(`${pair.from} → ${pair.to}`, pair)),
    formatCells('all', totals),
  ];
  return joinLines(
    `${PERIOD_NAMES[period]}: ${formatCount(totals.sent, 'handoff')}.${totals.sent > 0 ? ' Times are medians.' : ''}`,
    totals.sent > 0 && alignRows(rows).join('\n'),
    `Tokens: ${formatNumber(pushed)} pushed, ${formatNumber(pulled)} pulled, ${formatNumber(keptOut)} kept out of context.`,
    `Findings: ${high} high, ${medium} medium, ${low} low; ${open} still open.`,
  );
}
