import { truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { isOpenFinding } from '../../protocol/statuses.ts';
import { logEvent } from '../events/log.ts';
import { enqueueNews } from '../inbox/news.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext, PrepareContext, Step, UpdateRequest } from '../kernel/operation.ts';
import { toFindingRow, requireFinding } from './finding-repository.ts';
import type { Finding, FindingRow, FindingStatus } from './finding-repository.ts';

const STATUS_ALIASES: Record<string, FindingStatus | 'reply'> = {
  fixed: 'fixed',
  done: 'fixed',
  verified: 'verified',
  reopened: 'reopened',
  wont_fix: 'wont_fix',
  deferred: 'deferred',
  reply: 'reply',
};

export function isDismissed(status: FindingStatus): boolean {
  return status === 'wont_fix' || status === 'deferred';
}

function findTransitionError(
  call: TransactionContext,
  finding: Finding,
  status: FindingStatus,
): DeskError | undefined {
  const id = formatId('F', finding.id);
  if (status === finding.status || (status === 'reopened' && isOpenFinding(finding.status))) {
    return new DeskError(
      'conflict',
      `${id} is ${finding.status} already. To add something, use status=reply.`,
    );
  }
  if (call.isPerson) return undefined;
  if (isDismissed(status) || (status === 'reopened' && isDismissed(finding.status))) {
    return new DeskError(
      'forbidden',
      `Only the person decides on wont_fix and deferred. Make your case with status=reply and a note.`,
    );
  }
  if (status === 'verified' && finding.status !== 'fixed') {
    return new DeskError('conflict', `${id} is ${finding.status}. It can be verified once it is fixed.`);
  }
  if (status === 'verified' && finding.fixed_by === call.lane && finding.reporter !== call.lane) {
    return new DeskError('forbidden', `You fixed ${id}, so another lane or the person verifies it.`);
  }
  return undefined;
}

/** Adds to a finding's thread, sets its status if one is given, and tells the other side. */
export function addFindingReply(
  call: TransactionContext,
  finding: Finding,
  status: FindingStatus | null,
  text: string | null,
): void {
  const { db, lane, now } = call;
  const subject = formatId('F', finding.id);
  db.insert('finding_replies', {
    id: getNextRowId(db, 'finding_replies'),
    finding: finding.id,
    author: lane,
    status,
    text,
    created_at: now,
  });
  db.update('findings', finding.id, { status: status ?? finding.status, updated_at: now });
  const headline = `${subject} ${status ?? 'answered'} by ${formatLaneName(lane)} (${truncateToLine(finding.title, 60)})`;
  for (const party of new Set([finding.reporter, finding.assignee, finding.fixed_by])) {
    if (party)
      enqueueNews(call, party, {
        kind: call.isPerson && !status ? 'answer' : 'finding',
        subject,
        headline,
        text,
      });
  }
  logEvent(call, `finding.${status ?? 'replied'}`, subject, text && truncateToLine(text, 200));
}

export async function updateFinding(
  request: UpdateRequest<'F'>,
  desk: PrepareContext,
): Promise<Step<FindingRow>> {
  const { id, note = null } = request;
  const resolved = desk.isPerson ? 'verified' : 'fixed';
  const status =
    request.status === 'resolved'
      ? resolved
      : Object.hasOwn(STATUS_ALIASES, request.status) && STATUS_ALIASES[request.status];
  if (!status)
    throw new DeskError(
      'invalid',
      'A finding can be set to fixed, verified or reopened, or answered with status=reply.',
    );
  if (status === 'reply' && !note) throw new DeskError('invalid', 'A reply needs a note. Add one.');
  const commit = status === 'fixed' ? await desk.checkout.commit(desk.location.worktree) : undefined;
  return (call) => {
    const finding = requireFinding(call.db, id);
    const error = status === 'reply' ? undefined : findTransitionError(call, finding, status);
    if (error) throw error;
    addFindingReply(call, finding, status === 'reply' ? null : status, note);
    if (status === 'fixed')
      call.db.update('findings', finding.id, { fixed_by: call.lane, fix_commit: commit ?? null });
    if (status === 'reopened') call.db.update('findings', finding.id, { fix_commit: null });
    const text = `${id} ${status === 'reply' ? 'answered' : status} by ${call.lane}.`;
    return { data: toFindingRow(call.db, requireFinding(call.db, id)), text };
  };
}
