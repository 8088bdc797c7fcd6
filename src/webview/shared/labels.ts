import { formatShortDuration } from '../../common/time.ts';
import type { ArtifactRow } from '../../core/artifacts/repository.ts';
import type { HandoffStatus } from '../../core/handoffs/repository.ts';
import type { FindingRow, FindingStatus, Severity } from '../../core/reviews/finding-repository.ts';
import { formatArtifactSize, formatRangeSuffix } from '../../protocol/artifacts.ts';
import { DESK, PERSON } from '../../protocol/lanes.ts';
import { isOpenFinding } from '../../protocol/statuses.ts';

// Labels and icons that the sidebar and the pages share.

/** Direction overrides can make text read as something else. Right-to-left scripts need none. */
export function removeBidiOverrides(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, '');
}

/** The parts that are present, on one line. */
export function joinLabels(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function formatRelativeTime(timestamp: number): string {
  const elapsed = Date.now() - timestamp;
  return elapsed < 60_000 ? 'just now' : `${formatShortDuration(elapsed)} ago`;
}

/** The desk itself sends only the steps of workflows. */
export function formatActorName(lane: string, personLabel = 'you'): string {
  if (lane === PERSON) return personLabel;
  return lane === DESK ? 'workflow' : lane;
}

export const formatRouteLabel = ({ from, to }: { from: string; to: string }): string =>
  `${formatActorName(from)} → ${to}`;

/** A codicon's name and, if it has one, its theme colour. */
export type IconName = readonly [name: string, color?: string];

export const HANDOFF_APPEARANCES: Record<HandoffStatus, { label: string; icon: IconName }> = {
  pending: { label: 'Needs review', icon: ['mail', 'editorWarning.foreground'] },
  accepted: { label: 'Queued', icon: ['clockface'] },
  active: { label: 'In progress', icon: ['play-circle', 'charts.blue'] },
  done: { label: 'Done', icon: ['pass', 'charts.green'] },
  partial: { label: 'Partly done', icon: ['color-mode', 'editorWarning.foreground'] },
  blocked: { label: 'Blocked', icon: ['error', 'charts.red'] },
  declined: { label: 'Declined', icon: ['reply', 'charts.red'] },
  rejected: { label: 'Rejected', icon: ['close'] },
  cancelled: { label: 'Cancelled', icon: ['circle-slash'] },
};

const SEVERITY_ICONS: Record<Severity, IconName> = {
  high: ['error', 'problemsErrorIcon.foreground'],
  medium: ['warning', 'problemsWarningIcon.foreground'],
  low: ['info', 'problemsInfoIcon.foreground'],
};

export const formatFindingStatus = (status: FindingStatus): string =>
  status === 'wont_fix' ? "won't fix" : status;

export function getFindingIcon({ status, severity }: FindingRow): IconName {
  if (isOpenFinding(status)) return SEVERITY_ICONS[severity];
  if (status === 'fixed') return ['wrench', 'charts.blue'];
  return status === 'verified' ? ['pass', 'charts.green'] : ['circle-slash'];
}

const ARTIFACT_ICONS: Record<ArtifactRow['kind'], string> = {
  file: 'file',
  text: 'note',
  binary: 'file-binary',
  secret: 'lock',
  folder: 'folder',
  url: 'link-external',
};

export function getArtifactAppearance({ kind, target, lines, tokens, live }: ArtifactRow) {
  return {
    name: target + formatRangeSuffix(lines),
    icon: ARTIFACT_ICONS[kind],
    size: formatArtifactSize(kind, tokens),
    drift: live && live !== 'same' ? `${live} since it was linked` : undefined,
  };
}
