import { formatList, joinLines, truncateToLine } from '../../common/text.ts';
import { formatId, type RowId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { listActiveClaims } from '../claims/repository.ts';
import { getLaneStatus } from '../conversations/lane-status.ts';
import { listReadyHandoffs } from '../handoffs/dependencies.ts';
import { findCurrentHandoff, formatHandoffId } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { markRevisionDelivered } from '../handoffs/transitions.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { getCompactionStatus } from '../lanes/compaction.ts';
import { findLane } from '../lanes/repository.ts';
import type { Lane } from '../lanes/repository.ts';
import { RECORD_IN_SCOPE_SQL } from '../records/guidance.ts';
import { WITHDRAWN_SQL } from '../records/repository.ts';
import type { DeskRecord, RecordKind } from '../records/repository.ts';
import {
  formatMovedFindings,
  getMovedPosition,
  selectHandoffFindings,
} from '../reviews/finding-positions.ts';
import { formatFindingLine, UNRESOLVED_SQL } from '../reviews/finding-repository.ts';
import type { FindingHeadline } from '../reviews/finding-repository.ts';
import { isTrusted, UNTRUSTED_MESSAGE } from '../settings/trust.ts';
import { requireTask } from '../tasks/repository.ts';
import { formatBrief } from './brief-format.ts';
import { formatWorktreeWork } from './lane-recovery.ts';
import { deliverNews, formatNews } from './news-delivery.ts';
import { TokenBudget } from './token-budget.ts';

function formatWorkSection(call: TransactionContext, budget: TokenBudget): string | undefined {
  const work = findCurrentHandoff(call.db, call.lane);
  if (work?.status !== 'active') return undefined;
  const id = formatHandoffId(work);
  const others = call.db.column<string>(
    "SELECT 'H-'||id FROM handoffs WHERE receiver=? AND status='active' AND id<>?",
    call.lane,
    work.id,
  );
  const othersSuffix = others.length > 0 ? `; also active: ${formatList(others, 5)}` : '';
  const heading = budget.spend(
    `Your current brief, ${id} from ${formatLaneName(work.sender)} (revision ${work.revision}; end it with handoff_return${othersSuffix}):`,
  );
  const brief = formatBrief(call, work);
  if (!budget.trySpend(brief)) {
    return joinLines(
      heading,
      budget.spend(`Too long for here. Read it whole with get id=${id}. It starts:`),
      budget.spendOnPreview(brief, 0.6),
    );
  }
  markRevisionDelivered(call, work, work.revision);
  return joinLines(heading, brief);
}

function listQueueLines({ db, lane }: TransactionContext): (string | false)[] {
  const ready = listReadyHandoffs(db, lane, 6).map(formatHandoffId);
  const sent = ['review', 'queued', 'active', 'returned'].flatMap((stage) =>
    db.all<Handoff>(
      'SELECT id, status, receiver FROM handoffs WHERE sender=? AND stage=? ORDER BY id DESC LIMIT 5',
      lane,
      stage,
    ),
  );
  const shown = sent
    .sort((a, b) => b.id - a.id)
    .slice(0, 4)
    .map((handoff) => `${formatHandoffId(handoff)} to ${handoff.receiver} ${handoff.status}`);
  return [
    ready.length > 0 &&
      `Ready for handoff_take: ${ready.slice(0, 5).join(', ')}${ready.length > 5 ? ', …' : ''}`,
    sent.length > 0 &&
      `You sent: ${shown.join(', ')}${sent.length > shown.length ? ' (more: list kind=handoffs)' : ''}`,
  ];
}

function* listRecordLines(
  { db }: TransactionContext,
  lane: Lane,
  kind: RecordKind,
  statuses: string[],
): Iterable<string> {
  const sql = `SELECT id, key, lane, task, substr(text, 1, 500) AS text FROM records INDEXED BY records_by_status
    WHERE status=?1 AND kind=?2 AND ${RECORD_IN_SCOPE_SQL} ORDER BY id DESC`;
  for (const status of statuses) {
    for (const record of db.each<Pick<DeskRecord, 'id' | 'key' | 'lane' | 'task' | 'text'>>(
      sql,
      status,
      kind,
      lane.task,
    )) {
      const tags = [
        record.key && truncateToLine(record.key, 40),
        status === 'conflicting' && '(conflicting)',
        `by ${record.lane}`,
        record.task !== null && record.task !== lane.task && `in T-${record.task}`,
      ];
      yield `R-${record.id} ${tags.filter(Boolean).join(' ')}: ${truncateToLine(record.text, 120)}`;
    }
  }
}

/** As SQL: the findings for the lane `?1` on the task `?2`, newest first. */
const LANE_FINDINGS_SQL = `FROM findings INDEXED BY findings_open WHERE ${UNRESOLVED_SQL}
  AND (assignee=?1 OR task=?2 OR (assignee IS NULL AND task IS NULL)) ORDER BY id DESC`;

/** Each costs a read of its file. */
const MAX_SHOWN_FINDINGS = 12;

/** The findings that `formatLaneBriefing` may show. */
export function selectBriefingFindings(
  db: Transaction,
  lane: string,
  task = findLane(db, lane)?.task ?? null,
): RowId<'F'>[] {
  const work = findCurrentHandoff(db, lane);
  return [
    ...db.column<RowId<'F'>>(`SELECT id ${LANE_FINDINGS_SQL} LIMIT ${MAX_SHOWN_FINDINGS}`, lane, task),
    ...(work ? selectHandoffFindings(db, work.id) : []),
  ];
}

function* listFindingLines({ db }: TransactionContext, lane: Lane): Iterable<string> {
  const sql = `SELECT id, severity, status, path AS file, line, title ${LANE_FINDINGS_SQL}`;
  const findings = db.all<Omit<FindingHeadline, 'id'> & { id: RowId<'F'> }>(
    `${sql} LIMIT ${MAX_SHOWN_FINDINGS + 1}`,
    lane.name,
    lane.task,
  );
  for (const finding of findings.slice(0, MAX_SHOWN_FINDINGS))
    yield formatFindingLine({
      ...finding,
      id: formatId('F', finding.id),
      moved: getMovedPosition(db, finding.id),
    });
  if (findings.length > MAX_SHOWN_FINDINGS) yield '(more: list kind=findings status=open)';
}

function* listKeyLines({ db }: TransactionContext, lane: Lane): Iterable<string> {
  const sql = `SELECT id, key FROM records INDEXED BY records_by_key
    WHERE lane=?1 AND key>?2 AND status NOT IN ${WITHDRAWN_SQL} AND ${RECORD_IN_SCOPE_SQL} ORDER BY key`;
  for (const { id, key } of db.each<Pick<DeskRecord, 'id' | 'key'>>(sql, lane.name, '', lane.task))
    yield `R-${id} ${key}`;
}

function* listOtherLaneLines(call: TransactionContext): Iterable<string> {
  const sql = "SELECT * FROM lanes WHERE name<>? AND status<>'closed' ORDER BY last_seen DESC";
  for (const lane of call.db.each<Lane>(sql, call.lane))
    yield `${lane.name} ${getLaneStatus(call, lane)}${lane.role ? `: ${truncateToLine(lane.role, 50)}` : ''}`;
}

/** All that a lane needs to start or resume. The shares add up to 1,400, which leaves room for the news line. */
export function formatLaneBriefing(
  call: TransactionContext,
  lane: Lane,
  overlay: string | undefined,
): string {
  const { db } = call;
  const budget = new TokenBudget().add(190);
  const facts = [
    lane.role && `role: ${truncateToLine(lane.role, 60)}`,
    lane.branch && `branch ${truncateToLine(lane.branch, 50)}`,
  ];
  const factsSuffix = facts.some(Boolean) ? ` (${facts.filter(Boolean).join(', ')})` : '';
  const head = budget.spend(
    `${lane.name} joined${factsSuffix}.${lane.status === 'paused' ? ' The person has paused this lane.' : ''}`,
  );
  if (!isTrusted(call)) return joinLines(head, UNTRUSTED_MESSAGE);

  const { advice, problems } = getCompactionStatus(lane, overlay);
  const notices = [
    advice &&
      `${advice} Save what matters with record, compact when it suits you, then join with fresh=true.`,
    ...problems,
    ...listQueueLines(call),
    formatWorktreeWork(call),
  ];
  const fixed = budget.spend(joinLines(...notices));
  const task = lane.task === null ? undefined : requireTask(db, formatId('T', lane.task));
  const goal = task && `Task T-${task.id}: ${budget.add(50).spendOnPreview(truncateToLine(task.goal, 300))}`;
  const work = formatWorkSection(call, budget.add(380));
  budget.add(200);
  const delivered = deliverNews(call, (text) => budget.trySpend(text));
  const news = delivered.map(formatNews);
  const hasFindingNews = delivered.some(({ kind }) => kind === 'finding');
  const formatSection = (share: number, heading: string, lines: Iterable<string>, kind: string) =>
    budget.add(share).formatSection(heading, lines, `list kind=${kind}`);
  const sections = [
    formatSection(90, 'Blockers:', listRecordLines(call, lane, 'blocker', ['open']), 'blockers'),
    formatSection(
      110,
      'Decisions:',
      listRecordLines(call, lane, 'decision', ['conflicting', 'current']),
      'decisions',
    ),
    formatSection(90, 'Dead ends:', listRecordLines(call, lane, 'dead_end', ['current']), 'dead_ends'),
    formatSection(90, 'Open findings:', listFindingLines(call, lane), 'findings status=open'),
    formatSection(60, 'Next actions:', listRecordLines(call, lane, 'action', ['open']), 'actions'),
    formatSection(70, 'Other lanes:', listOtherLaneLines(call), 'lanes'),
    formatSection(35, 'Your keys:', listKeyLines(call, lane), `notes of=${lane.name}`),
    formatSection(
      35,
      'Claims:',
      listActiveClaims(call).map((claim) => `${claim.pattern} by ${claim.lane}`),
      'claims',
    ),
  ];
  const isIdle = !work && news.length === 0 && !fixed;
  return joinLines(
    head,
    goal,
    work,
    news.length > 0 &&
      joinLines('News:', ...news, hasFindingNews && budget.spend(formatMovedFindings(db) ?? '')),
    fixed,
    isIdle && 'No work waits for you. Hand some off with handoff_send, or wait.',
    ...sections,
  );
}
