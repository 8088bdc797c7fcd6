import { joinLines, formatList, truncateToLine } from '../../common/text.ts';
import { formatId, isId, toRowId } from '../../protocol/ids.ts';
import { PERSON } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { formatFindingLine, toFindingRow, UNRESOLVED_SQL } from './finding-repository.ts';
import type { Finding } from './finding-repository.ts';

const MAX_BRIEF_LINES = 12;
const MAX_DETAIL_LENGTH = 300;

/** Assigns the unresolved findings among `refs` to the handoff's receiver. */
export function assignFindings(db: Transaction, handoff: Handoff, refs: string[]): void {
  for (const ref of refs.filter((candidate) => isId('F', candidate)))
    db.write(
      `UPDATE findings SET assignee=? WHERE id=? AND ${UNRESOLVED_SQL}`,
      handoff.receiver,
      toRowId(ref),
    );
}

/** Open findings go with their handoff when it moves to another lane. */
export function reassignFindings(db: Transaction, handoff: Handoff, receiver: string): void {
  db.write(
    `UPDATE findings SET assignee=?1 WHERE ${UNRESOLVED_SQL} AND assignee=?2 AND (handoff=?3
       OR 'F-'||id IN (SELECT ref FROM handoff_refs WHERE handoff=?3 AND role='context'))`,
    receiver,
    handoff.receiver,
    handoff.id,
  );
}

/** For a brief: what is still wrong with the work so far. The person's words come first. */
export function formatOpenFindings(db: Transaction, handoff: Handoff): string | undefined {
  const open = db.all<Finding>(
    `SELECT * FROM findings INDEXED BY findings_by_handoff WHERE handoff=? AND assignee=? AND ${UNRESOLVED_SQL}
     ORDER BY reporter<>'person', id`,
    handoff.id,
    handoff.receiver,
  );
  if (open.length === 0) return undefined;
  const rest = open.slice(MAX_BRIEF_LINES);
  const reviews = [...new Set(rest.map(({ review }) => formatId('V', review)))];
  return joinLines(
    'Findings to fix (get by id; after each fix: update id=F-n status=fixed with a note):',
    ...open.slice(0, MAX_BRIEF_LINES).map((finding) => {
      const detail = finding.detail ? ` | ${truncateToLine(finding.detail, MAX_DETAIL_LENGTH)}` : '';
      return `${formatFindingLine(toFindingRow(db, finding))}${finding.reporter === PERSON ? detail : ''}`;
    }),
    rest.length > 0 && `and ${rest.length} more: get ${formatList(reviews, 5)}`,
  );
}
