import { formatCount, formatList, truncateToLine } from '../../common/text.ts';
import { formatShortDuration } from '../../common/time.ts';
import { type AllowedActions, selectActions } from '../../protocol/actions.ts';
import { formatOptionalId } from '../../protocol/ids.ts';
import { isWorkingLane } from '../../protocol/lanes.ts';
import { isOpenStatus } from '../../protocol/statuses.ts';
import type { Reader } from '../kernel/operation.ts';
import { listUnfinishedDependencies } from './dependencies.ts';
import {
  isReturned,
  canSeeHandoff,
  formatHandoffId,
  getLatestRevision,
  requireRevision,
} from './repository.ts';
import type { Handoff, HandoffStatus, Stage } from './repository.ts';

export interface HandoffRow {
  id: string;
  status: HandoffStatus;
  stage: Stage;
  /** To a lane that may not see the brief, `from`, `to` and all that follows are blank. */
  from: string;
  to: string;
  /** On one line, and shortened. */
  objective: string;
  task: string | null;
  /** The revision to name in a decision: the proposed one, if there is one. */
  revision: number;
  /** Whether that revision is a proposal, while an earlier one is in force. */
  isProposal: boolean;
  /** The unfinished handoffs that it comes after. */
  waitingFor: string[];
  artifactCount: number;
  /** Once it is returned, and after its sign-off: the worktree in which the work was done. */
  returnedFrom: string | null;
  /** `pushed` is the brief and the return; `available` lies behind pointers; `pulled` was really read from there. */
  tokens: { brief: number; return: number; pushed: number; available: number; pulled: number };
  createdAt: number;
  updatedAt: number;
  allowedActions: AllowedActions<'handoff'>;
}

export function canSeeProposals(reader: Reader, handoff: Handoff): boolean {
  return reader.isPerson || reader.lane === handoff.sender;
}

function toHiddenRow(handoff: Handoff): HandoffRow {
  return {
    id: formatHandoffId(handoff),
    status: handoff.status,
    stage: handoff.stage,
    from: '',
    to: '',
    objective: '',
    task: null,
    revision: 0,
    isProposal: false,
    waitingFor: [],
    artifactCount: 0,
    returnedFrom: null,
    tokens: { brief: 0, return: 0, pushed: 0, available: 0, pulled: 0 },
    createdAt: 0,
    updatedAt: 0,
    allowedActions: [],
  };
}

/** What a row needs from other tables, so that a list can fetch it in its one query. */
export const ROW_EXTRAS_SQL = `
  iif(EXISTS(SELECT 1 FROM handoff_refs r WHERE r.handoff=handoffs.id),
    (SELECT count(DISTINCT ref) FROM handoff_refs r WHERE r.handoff=handoffs.id AND ref LIKE 'A-%'
      AND (role<>'brief' OR part=coalesce(proposed, revision))), 0) AS artifact_count,
  EXISTS(SELECT 1 FROM handoff_after a WHERE a.handoff=handoffs.id) AS has_after,
  iif(stage='returned' OR is_signed_off,
    (SELECT worktree FROM changes c WHERE c.handoff=handoffs.id AND return_number NOT NULL ORDER BY c.id DESC),
    NULL) AS returned_from`;

export interface RowExtras {
  artifact_count: number;
  has_after: number;
  returned_from: string | null;
}

function listHandoffActions({ status, stage, sender, task }: Handoff): HandoffRow['allowedActions'] {
  const hasResult = isReturned(status) && stage !== 'review';
  return selectActions(
    [stage === 'review', 'accept', 'reject'],
    [stage === 'review' && status !== 'active', 'accept_and_start'],
    [isWorkingLane(sender) || task !== null, 'add_rule'],
    [status !== 'cancelled', 'rebrief'],
    [stage === 'queued', 'start'],
    [stage === 'queued' || stage === 'active', 'reassign'],
    [isOpenStatus(status), 'cancel'],
    [stage === 'returned', 'signoff'],
    [hasResult, 'merge', 'open_changes'],
    [hasResult || stage === 'active', 'review'],
  );
}

export function toHandoffRow(reader: Reader, handoff: Handoff, knownExtras?: RowExtras): HandoffRow {
  if (!canSeeHandoff(reader, handoff)) return toHiddenRow(handoff);
  const { db } = reader;
  const extras =
    knownExtras ?? db.first<RowExtras>(`SELECT ${ROW_EXTRAS_SQL} FROM handoffs WHERE id=?`, handoff.id);
  const isProposal = handoff.proposed !== null && canSeeProposals(reader, handoff);
  const revision = isProposal ? getLatestRevision(handoff) : handoff.revision;
  const { brief_tokens: brief, return_tokens: returned } = handoff;
  return {
    id: formatHandoffId(handoff),
    status: handoff.status,
    stage: handoff.stage,
    from: handoff.sender,
    to: handoff.receiver,
    objective: isProposal
      ? truncateToLine(requireRevision(db, handoff, revision).objective, 200)
      : handoff.title,
    task: formatOptionalId('T', handoff.task),
    revision,
    isProposal,
    waitingFor: extras?.has_after ? listUnfinishedDependencies(db, handoff).map(({ id }) => id) : [],
    artifactCount: extras?.artifact_count ?? 0,
    returnedFrom: extras?.returned_from ?? null,
    tokens: {
      brief,
      return: returned,
      pushed: brief + returned,
      available: handoff.available_tokens,
      pulled: handoff.pulled_tokens,
    },
    createdAt: handoff.created_at,
    updatedAt: handoff.updated_at,
    allowedActions: listHandoffActions(handoff),
  };
}

export function formatHandoffLine(row: HandoffRow, now: number): string {
  if (row.from === '') return `${row.id} ${row.status}`;
  const facts = [
    row.isProposal && 'revision proposed',
    row.waitingFor.length > 0 && `after ${formatList(row.waitingFor, 5)}`,
    formatShortDuration(now - row.updatedAt),
    formatCount(row.tokens.pushed, 'token'),
  ];
  return `${row.id} ${row.status} ${row.from} → ${row.to}: ${truncateToLine(row.objective, 100)} (${facts.filter(Boolean).join(', ')})`;
}
