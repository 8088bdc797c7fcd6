import { formatList, joinLines, truncateToLine } from '../../common/text.ts';
import { formatShortDuration } from '../../common/time.ts';
import { type AllowedActions, selectActions } from '../../protocol/actions.ts';
import { formatOptionalId } from '../../protocol/ids.ts';
import { OVERLAY_FILE } from '../../protocol/lanes.ts';
import { SILENT_AFTER_MS } from '../../protocol/limits.ts';
import { getLaneStatus, LANE_STATUSES } from '../conversations/lane-status.ts';
import { listWakingNews } from '../conversations/wake-reasons.ts';
import { defineKind } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { createTaskFilter, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { getCompactionStatus } from '../lanes/compaction.ts';
import type { Compaction } from '../lanes/compaction.ts';
import type { Lane } from '../lanes/repository.ts';

export interface LaneRow {
  /** The lane's name. */
  id: string;
  status: (typeof LANE_STATUSES)[number];
  role: string | null;
  product: string | null;
  /** The agent's own id for the conversation that last acted as it. */
  conversation: string | null;
  worktree: string;
  branch: string | null;
  task: string | null;
  lastSeen: number;
  /** When a working lane will count as silent unless it makes a call. No event marks that moment. */
  silentAt: number;
  /** Its active handoffs, the latest first. */
  work: { id: string; objective: string }[];
  /** The headline of unread news that is worth a turn of its agent. */
  cue: string | null;
  observed: { tokens: number; chars: number };
  compaction: Compaction;
  allowedActions: AllowedActions<'lane'>;
}

export function listLaneActions({ status, conversation }: Lane): LaneRow['allowedActions'] {
  return selectActions(
    [true, 'rename', status === 'open' ? 'pause' : 'resume'],
    [status !== 'closed', 'close', 'start', 'reassign', 'cancel'],
    [status !== 'closed' && conversation !== null, 'resume_conversation'],
  );
}

function toLaneRow(call: TransactionContext, lane: Lane, overlay: string | undefined): LaneRow {
  const work = call.db.all<LaneRow['work'][number]>(
    "SELECT 'H-'||id AS id, title AS objective FROM handoffs WHERE receiver=? AND status='active' ORDER BY handoffs.id DESC",
    lane.name,
  );
  return {
    id: lane.name,
    status: getLaneStatus(call, lane),
    role: lane.role,
    product: lane.product,
    conversation: lane.conversation,
    worktree: lane.worktree,
    branch: lane.branch,
    task: formatOptionalId('T', lane.task),
    lastSeen: lane.last_seen,
    silentAt: lane.last_seen + SILENT_AFTER_MS,
    work,
    cue: listWakingNews({ ...call, lane: lane.name })[0]?.headline ?? null,
    observed: { tokens: lane.observed_tokens, chars: lane.observed_chars },
    compaction: getCompactionStatus(lane, overlay),
    allowedActions: listLaneActions(lane),
  };
}

export const laneKind = defineKind({
  name: 'lanes',
  statuses: LANE_STATUSES,
  async list(query, desk) {
    const overlay = await desk.checkout.readSettingsFile(OVERLAY_FILE);
    return (call) => {
      // A lane's status is not stored, so a filter on it reads every lane. There are never many.
      const { items } = selectPage<Positioned<Lane>>(
        call.db,
        { select: '* FROM lanes', key: 'id', filters: [createTaskFilter(query), ['name=?', query.of]] },
        { cursor: query.cursor, limit: query.status ? 100_000 : query.limit + 1 },
      );
      const matching = items.filter((lane) => !query.status || getLaneStatus(call, lane) === query.status);
      const shown = matching.slice(0, query.limit);
      const cursor = matching.length > shown.length ? String(shown.at(-1)?.id) : undefined;
      return { items: shown.map((lane) => toLaneRow(call, lane, overlay)), cursor };
    };
  },
  formatLine(lane: LaneRow, now) {
    const status =
      lane.status === 'silent' ? `silent for ${formatShortDuration(now - lane.lastSeen)}` : lane.status;
    const facts = [
      lane.role && truncateToLine(lane.role, 60),
      lane.product,
      lane.branch && `branch ${lane.branch}`,
      lane.work.length > 0 &&
        `on ${formatList(
          lane.work.map(({ id }) => id),
          5,
        )}`,
    ];
    const { advice, problems } = lane.compaction;
    return joinLines(
      [`${lane.id} ${status}`, ...facts].filter(Boolean).join(', '),
      advice,
      ...problems,
    ).replaceAll('\n', '. ');
  },
});
