import { truncateToLine } from '../../common/text.ts';
import { findRowId, toRowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { deleteNews } from '../inbox/news.ts';
import { defineKind } from '../kernel/operation.ts';
import type { ListQuery } from '../kernel/operation.ts';
import { createLaneFilters, createTaskFilter, mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { prepareCurrentLines, prepareStepWithLines } from './finding-positions.ts';
import {
  FINDING_STATUSES,
  formatFinding,
  formatFindingLine,
  formatFindingSearchText,
  requireFinding,
  toFindingRow,
  UNRESOLVED_SQL,
} from './finding-repository.ts';
import type { Finding, FindingRow } from './finding-repository.ts';
import { updateFinding } from './finding-status.ts';

function selectFindings(db: Transaction, query: ListQuery) {
  return selectPage<Positioned<Finding>>(
    db,
    {
      select: '* FROM findings',
      key: 'id',
      eitherOf: createLaneFilters(query, 'assignee', 'reporter'),
      filters: [
        // A reopened finding is open too.
        query.status === 'open' ? [UNRESOLVED_SQL] : ['status=?', query.status],
        ['handoff=?', query.subject && findRowId('H', query.subject)],
        ['severity=?', query.group],
        createTaskFilter(query),
      ],
    },
    query,
  );
}

export const findingKind = defineKind({
  name: 'findings',
  prefix: 'F',
  statuses: FINDING_STATUSES,
  async list(query, desk) {
    const applyCurrentLines = await prepareCurrentLines(desk, (db) =>
      selectFindings(db, query).items.map(({ id }) => id),
    );
    return ({ db }) => {
      applyCurrentLines(db);
      return mapPage(selectFindings(db, query), (finding) => toFindingRow(db, finding));
    };
  },
  formatLine: (row: FindingRow) => formatFindingLine(row),
  get: ({ id }, desk) =>
    prepareStepWithLines(
      desk,
      () => [toRowId(id)],
      ({ db, lane }) => {
        const row = toFindingRow(db, requireFinding(db, id));
        deleteNews(db, id, ['finding', 'answer'], lane);
        return { data: row, text: formatFinding(row) };
      },
    ),
  update: updateFinding,
  getIndexedText(db, id) {
    const finding = requireFinding(db, id);
    return {
      title: `${finding.severity} ${finding.status} finding`,
      heading: truncateToLine(finding.title, 200),
      text: formatFindingSearchText(finding),
    };
  },
});
