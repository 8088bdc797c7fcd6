import { joinLines, truncateToLine, formatCount } from '../../common/text.ts';
import { findRowId, formatId, formatOptionalId, toRowId, type Id, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { deleteNews } from '../inbox/news.ts';
import { requireRow } from '../kernel/ids.ts';
import { defineKind } from '../kernel/operation.ts';
import { mapPage, selectPage, createTaskFilter } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { prepareStepWithLines } from './finding-positions.ts';
import { toFindingRow, formatFinding, VERDICTS } from './finding-repository.ts';
import type { Finding, Verdict } from './finding-repository.ts';

interface Review {
  id: RowId<'V'>;
  lane: string;
  subject: string | null;
  verdict: Verdict;
  task: RowId<'T'> | null;
  /** Ids with spaces between. A finding that is reported twice is in both reviews. */
  findings: string;
  created_at: number;
}

export interface ReviewRow {
  id: string;
  /** The verdict. */
  status: Verdict;
  lane: string;
  subject: string | null;
  task: string | null;
  findings: string[];
  createdAt: number;
}

function toReviewRow({ id, verdict, lane, subject, task, findings, created_at }: Review): ReviewRow {
  const ids = findings.split(' ').filter(Boolean);
  return {
    id: formatId('V', id),
    status: verdict,
    lane,
    subject,
    task: formatOptionalId('T', task),
    findings: ids,
    createdAt: created_at,
  };
}

function requireReview(db: Transaction, id: Id<'V'>): ReviewRow {
  return toReviewRow(
    requireRow(db.first<Review>('SELECT * FROM reviews WHERE id=?', toRowId(id)), id, 'reviews'),
  );
}

export function listReviews(db: Transaction, subjects: string[]): ReviewRow[] {
  const sql = 'SELECT * FROM reviews WHERE subject IN (SELECT value FROM json_each(?)) ORDER BY id';
  return db.all<Review>(sql, JSON.stringify(subjects)).map(toReviewRow);
}

function formatReviewLine({ id, status, lane, subject, findings }: ReviewRow): string {
  return `${id} ${status} by ${lane}${subject ? ` of ${truncateToLine(subject, 80)}` : ''}: ${formatCount(findings.length, 'finding')}`;
}

export const reviewKind = defineKind({
  name: 'reviews',
  prefix: 'V',
  statuses: VERDICTS,
  list:
    (query) =>
    ({ db }) => {
      const page = selectPage<Positioned<Review>>(
        db,
        {
          select: '* FROM reviews',
          key: 'id',
          filters: [
            ['verdict=?', query.status],
            ['lane=?', query.of],
            ['subject=?', query.subject],
            createTaskFilter(query),
          ],
        },
        query,
      );
      return mapPage(page, toReviewRow);
    },
  formatLine: formatReviewLine,
  get: ({ id }, desk) =>
    prepareStepWithLines(
      desk,
      (db) => requireReview(db, id).findings.flatMap((finding) => findRowId('F', finding) ?? []),
      ({ db, lane }) => {
        const row = requireReview(db, id);
        const sql = 'SELECT * FROM findings WHERE id IN (SELECT value FROM json_each(?))';
        const items = db
          .all<Finding>(sql, JSON.stringify(row.findings.flatMap((finding) => findRowId('F', finding) ?? [])))
          .map((finding) => toFindingRow(db, finding));
        deleteNews(db, id, ['finding'], lane);
        return {
          data: { ...row, items },
          text: joinLines(formatReviewLine(row), ...items.map((item) => `\n${formatFinding(item)}`)),
        };
      },
    ),
});
