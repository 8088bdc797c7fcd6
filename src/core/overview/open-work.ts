import { findCharacterStart, formatCount } from '../../common/text.ts';
import { formatId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { getLaneStatus } from '../conversations/lane-status.ts';
import { formatHandoffId, listReturns } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { ROW_EXTRAS_SQL, toHandoffRow } from '../handoffs/views.ts';
import type { HandoffRow, RowExtras } from '../handoffs/views.ts';
import { args, flag } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import type { Lane } from '../lanes/repository.ts';
import type { DeskRecord } from '../records/repository.ts';
import { type LaneRow, listLaneActions } from './lanes.ts';

/** A lane's latest output is looked up in the returns of this many of its latest handoffs. */
const MAX_SEARCHED_HANDOFFS = 5;
const MAX_OUTPUT_LENGTH = 600;
/** Records have no index by author, which every write would pay for. */
const MAX_SEARCHED_RECORDS = 5000;

export interface LastWords {
  /** The item that holds the full text. */
  id: string | null;
  text: string;
  at: number;
}

export interface OpenLane extends Pick<
  LaneRow,
  'id' | 'status' | 'product' | 'worktree' | 'branch' | 'lastSeen' | 'allowedActions'
> {
  conversation: string | null;
  /** All that it holds, has returned without a sign-off, has yet to take, or will get once it is accepted. */
  work: HandoffRow[];
  /** Whether any of that has been accepted. It is set even where `work` is left out. */
  hasAcceptedWork: boolean;
  lastWords: LastWords | null;
}

function getLatestRecords(db: Transaction): Map<string, LastWords> {
  const sql = `SELECT max(id) AS id, author, text, created_at FROM records
    WHERE id>(SELECT max(id) FROM records)-${MAX_SEARCHED_RECORDS} GROUP BY author`;
  const toLastWords = ({ id, text, created_at }: DeskRecord) => ({
    id: formatId('R', id),
    text,
    at: created_at,
  });
  return new Map(db.all<DeskRecord>(sql).map((record) => [record.author, toLastWords(record)]));
}

function findLatestReturn(db: Transaction, lane: string): LastWords | undefined {
  const sql =
    'SELECT id FROM handoffs WHERE receiver=? AND taken_at IS NOT NULL ORDER BY taken_at DESC LIMIT ?';
  const returns = db.all<Handoff>(sql, lane, MAX_SEARCHED_HANDOFFS).flatMap((handoff) =>
    listReturns(db, handoff)
      .filter((returned) => returned.lane === lane)
      .map(({ summary, createdAt }) => ({ id: formatHandoffId(handoff), text: summary, at: createdAt })),
  );
  return returns.sort((a, b) => b.at - a.at)[0];
}

/** By receiver: active work first, then returned, queued and pending, each from the newest. */
function groupUnfinishedHandoffs(call: TransactionContext): Map<string, HandoffRow[]> {
  const handoffs = call.db.all<Handoff & RowExtras>(
    `SELECT *, ${ROW_EXTRAS_SQL} FROM handoffs WHERE stage IN ('active','returned','queued','review')
     ORDER BY CASE status WHEN 'active' THEN 0 WHEN 'accepted' THEN 2 WHEN 'pending' THEN 3 ELSE 1 END, id DESC`,
  );
  return Map.groupBy(
    handoffs.map((handoff) => toHandoffRow(call, handoff, handoff)),
    ({ to }) => to,
  );
}

function hasAcceptedWork(db: Transaction, lane: string): boolean {
  const sql = `SELECT EXISTS(SELECT 1 FROM handoffs WHERE receiver=?1 AND status IN ('active','accepted'))
    OR EXISTS(SELECT 1 FROM handoffs WHERE +receiver=?1 AND stage='returned')`;
  return db.number(sql, lane) === 1;
}

function toOpenLane(
  call: TransactionContext,
  lane: Lane,
  work: HandoffRow[],
  recorded: LastWords | undefined,
): OpenLane {
  const returned = findLatestReturn(call.db, lane.name);
  const words = recorded && recorded.at > (returned?.at ?? 0) ? recorded : returned;
  const isLong = words !== undefined && words.text.length > MAX_OUTPUT_LENGTH;
  const text = isLong
    ? `${words.text.slice(0, findCharacterStart(words.text, MAX_OUTPUT_LENGTH))}…`
    : words?.text;
  return {
    id: lane.name,
    status: getLaneStatus(call, lane),
    product: lane.product,
    worktree: lane.worktree,
    branch: lane.branch,
    lastSeen: lane.last_seen,
    conversation: lane.conversation,
    allowedActions: listLaneActions(lane),
    work,
    hasAcceptedWork: hasAcceptedWork(call.db, lane.name),
    lastWords: words && text ? { ...words, text } : null,
  };
}

export const openWorkOperation = defineOperation({
  name: 'open_work',
  description:
    'Each open lane with its unfinished handoffs and the last thing that it wrote. `unassigned` has the handoffs whose lane is closed or has not joined.',
  access: 'person',
  effect: 'read',
  input: args({ without_handoffs: flag.describe('Leave `work` and `unassigned` empty').optional() }),
  handle: (input) => (call) => {
    const records = getLatestRecords(call.db);
    const work = input.without_handoffs ? new Map<string, HandoffRow[]>() : groupUnfinishedHandoffs(call);
    const items = call.db
      .all<Lane>("SELECT * FROM lanes WHERE status<>'closed' ORDER BY id")
      .map((lane) => toOpenLane(call, lane, work.get(lane.name) ?? [], records.get(lane.name)));
    for (const { id } of items) work.delete(id);
    const unassigned = [...work.values()].flat();
    return { data: { items, unassigned }, text: `${formatCount(items.length, 'open lane')}.` };
  },
});
