import type { z } from 'zod';
import { joinLines, limitLines, formatList, truncateToLine, formatCount } from '../../common/text.ts';
import { formatId, isId, type Id, type RowId, type TaskId } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { isOpenFinding } from '../../protocol/statuses.ts';
import { logEvent } from '../events/log.ts';
import { formatHandoffId } from '../handoffs/repository.ts';
import { enqueueNews } from '../inbox/news.ts';
import { actingLane, args, id, listOf, oneOf, shortText } from '../kernel/fields.ts';
import { getNextRowId } from '../kernel/ids.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { addToIndex, splitIntoChunks } from '../search/repository.ts';
import { resolveTask } from '../tasks/repository.ts';
import { locateFindings, reportedFindingSchema } from './finding-locations.ts';
import type { LocatedFinding } from './finding-locations.ts';
import {
  formatFindingLine,
  toFindingRow,
  formatFindingSearchText,
  requireFinding,
  SEVERITIES,
  VERDICTS,
} from './finding-repository.ts';
import type { Finding } from './finding-repository.ts';
import { addFindingReply, isDismissed } from './finding-status.ts';
import { resolveReviewSubject } from './subject.ts';
import type { ReviewSubject } from './subject.ts';

const MAX_FINDINGS = 500;
const MAX_NEWS_LINES = 20;

const verdictSchema = oneOf(VERDICTS, {
  approved: 'approve',
  pass: 'approve',
  lgtm: 'approve',
  changes: 'request_changes',
  changes_requested: 'request_changes',
  needs_changes: 'request_changes',
  fail: 'request_changes',
});

function getFingerprint({ path, title }: LocatedFinding, subject: ReviewSubject): string {
  const normalizedTitle = title
    .slice(0, 300)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();
  return `${path ?? subject.label ?? ''}\n${normalizedTitle || title.slice(0, 300)}`;
}

/** The same words about the same line, or about that line after it has moved, are the same finding. */
function saveFinding(
  call: TransactionContext,
  located: LocatedFinding,
  subject: ReviewSubject,
  review: RowId<'V'>,
  task: RowId<'T'> | null,
) {
  const { db, lane, now } = call;
  const fingerprint = getFingerprint(located, subject);
  const assignee = subject.author ?? null;
  const duplicate = db.first<Finding>(
    `SELECT * FROM findings WHERE fingerprint=?1 AND (line IS ?2 OR anchor=?3
       OR (review<>?6 AND length(?3->>'text')>=12 AND anchor->>'text'=?3->>'text'))
       AND (assignee IS NULL OR ?4 IS NULL OR assignee=?4 OR worktree=?5) ORDER BY id DESC LIMIT 1`,
    fingerprint,
    located.line,
    located.anchor,
    assignee,
    located.worktree,
    review,
  );
  if (duplicate) {
    const reopens = !isOpenFinding(duplicate.status) && (call.isPerson || !isDismissed(duplicate.status));
    const added = joinLines(
      located.detail !== duplicate.detail && located.detail,
      located.fix !== duplicate.fix && located.fix,
    );
    if (reopens || added)
      addFindingReply(
        call,
        duplicate,
        reopens ? 'reopened' : null,
        joinLines(`Reported again in V-${review}.`, added),
      );
    const severity =
      SEVERITIES.find((level) => level === duplicate.severity || level === located.severity) ??
      duplicate.severity;
    const handoff = subject.handoff?.id ?? duplicate.handoff;
    const owner = call.isPerson ? (assignee ?? duplicate.assignee) : (duplicate.assignee ?? assignee);
    db.update('findings', duplicate.id, {
      severity,
      assignee: owner,
      handoff,
      ...(reopens && { fix_commit: null }),
    });
    return { id: formatId('F', duplicate.id), isNew: false };
  }
  const { isMissing: _, ...content } = located;
  const number = getNextRowId(db, 'findings');
  const origin = { review, reporter: lane, assignee, handoff: subject.handoff?.id ?? null, task };
  db.insert('findings', {
    id: number,
    ...origin,
    status: 'open',
    ...content,
    fingerprint,
    created_at: now,
    updated_at: now,
  });
  addToIndex(
    db,
    { subject: formatId('F', number) },
    truncateToLine(located.title, 200),
    splitIntoChunks(formatFindingSearchText(located)),
  );
  logEvent(call, 'finding.reported', formatId('F', number), located.severity);
  return { id: formatId('F', number), isNew: true };
}

export function saveReview(
  call: TransactionContext,
  subject: ReviewSubject,
  located: LocatedFinding[],
  options: { verdict?: z.infer<typeof verdictSchema>; task?: TaskId },
) {
  const { db } = call;
  const task =
    options.task || subject.task || !subject.handoff?.task
      ? resolveTask(call, options.task ?? subject.task)
      : subject.handoff.task;
  const number = getNextRowId(db, 'reviews');
  const saved = located.map((finding) => saveFinding(call, finding, subject, number, task));
  const findings = [...new Set(saved.map((finding) => finding.id))];
  const outcome = options.verdict ?? 'comment';
  db.insert('reviews', {
    id: number,
    lane: call.lane,
    subject: subject.label,
    verdict: outcome,
    task,
    findings: findings.join(' '),
    created_at: call.now,
  });
  logEvent(call, 'review.reported', formatId('V', number), outcome);
  const repeats = [...new Set(saved.filter(({ isNew }) => !isNew).map((finding) => finding.id))];
  return { id: formatId('V', number), status: outcome, findings, repeats };
}

export const reviewOperation = defineOperation({
  name: 'review',
  description:
    "Report a code review. Each finding shows at its line in the person's editor and goes to the work's author. A repeat of a known finding is merged with it.",
  access: 'anyone',
  effect: 'write',
  tool: true,
  input: args({
    subject: shortText().describe('The handoff or lane reviewed. Default: your active handoff').optional(),
    verdict: verdictSchema.optional(),
    task: id('T').optional(),
    findings: listOf(reportedFindingSchema, MAX_FINDINGS),
    ...actingLane,
  }),
  async handle(input, desk) {
    const subject = await desk.readUnsynced((db) => resolveReviewSubject(db, desk, input.subject));
    const located = await locateFindings(desk, subject, input.findings);
    return (call) => {
      const saved = saveReview(call, subject, located, input);
      const formatLine = (finding: Id<'F'>) =>
        formatFindingLine(toFindingRow(call.db, requireFinding(call.db, finding)));
      const outcome = `${saved.status}, ${formatCount(saved.findings.length, 'finding')}`;
      const subjectSuffix = subject.label ? ` of ${truncateToLine(subject.label, 60)}` : '';
      if (subject.author) {
        // The author knows its own handoff, not the one that asked for the review.
        const workSuffix =
          subject.handoff && isId('H', subject.label)
            ? ` of ${formatHandoffId(subject.handoff)}`
            : subjectSuffix;
        enqueueNews(call, subject.author, {
          kind: 'finding',
          subject: saved.id,
          headline: `${saved.id} review${workSuffix} by ${formatLaneName(call.lane)}: ${outcome}`,
          text: joinLines(
            ...saved.findings.slice(0, MAX_NEWS_LINES).map(formatLine),
            saved.findings.length > MAX_NEWS_LINES && `and ${saved.findings.length - MAX_NEWS_LINES} more`,
            saved.findings.length > 0 &&
              `Details: get id=${saved.id}. After a fix: update id=F-n status=fixed with a note.`,
          ),
        });
      }
      const missing = [
        ...new Set(located.flatMap(({ isMissing, path }) => (isMissing && path ? [path] : []))),
      ];
      const subjects = [saved.id, ...saved.findings];
      const text = joinLines(
        `${subjects.join(' ')} review${subjectSuffix} by ${call.lane}: ${outcome}.${subject.author ? ` ${subject.author} is told.` : ''}`,
        ...limitLines(
          saved.repeats.map((repeat) => `Already known: ${formatLine(repeat)}`),
          MAX_NEWS_LINES,
        ),
        missing.length > 0 &&
          `No such file in ${subject.worktree}: ${formatList(missing, 5)}. The findings are kept.`,
      );
      return { data: saved, text, subjects };
    };
  },
});
