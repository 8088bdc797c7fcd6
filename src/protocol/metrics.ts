// The labels and formats of metrics, shared by the dashboard and the command line.

import { formatShortDuration } from '../common/time.ts';

export const PERIODS = ['24h', '7d', '30d', '90d', 'all'] as const;
export type Period = (typeof PERIODS)[number];

export const PERIOD_NAMES: Record<Period, string> = {
  '24h': 'Last 24 hours',
  '7d': 'Last 7 days',
  '30d': 'Last 30 days',
  '90d': 'Last 90 days',
  all: 'All time',
};

export const METRIC_DEFINITIONS = {
  sent: 'Handoffs sent in this period. Every figure here is about these, whenever the rest happened.',
  acceptanceRate:
    "Of the agents' briefs that you or your rules have decided on, the share accepted, re-briefed or not.",
  successRate:
    'Of the handoffs that were returned, the share returned as done, rather than partial, blocked or declined.',
  rebriefRate: 'Of the handoffs that were accepted or rejected, the share that you re-briefed at least once.',
  timeToAccept: "The median time from the sending of an agent's brief to its first acceptance.",
  timeToReturn: 'The median time from a lane taking a handoff to its latest return.',
  pushed: "Tokens in briefs and returns, which enter their reader's context unasked.",
  pulled: 'Tokens of linked notes and files that a lane really read.',
  keptOut: 'Tokens of linked notes and files that no lane needed to read.',
  findings: 'Findings by when they were reported.',
} as const;

export function formatPercent(ratio: number | null): string {
  if (ratio === null) return '–';
  // Rounding must not turn "nearly all" into "all", or "a few" into "none".
  return `${ratio === 0 || ratio === 1 ? ratio * 100 : Math.min(99, Math.max(1, Math.round(ratio * 100)))}%`;
}

/** A duration in its two largest units, such as `1h 20m`. */
export function formatDuration(ms: number | null): string {
  if (ms === null) return '–';
  if (ms < 1000) return '<1s';
  const [unit = 1000, next = Infinity] = [86_400_000, 3_600_000, 60_000, 1000].filter(
    (length) => ms >= length,
  );
  return ms % unit >= next
    ? `${formatShortDuration(ms)} ${formatShortDuration(ms % unit)}`
    : formatShortDuration(ms);
}
