import { findRowId, toRowId } from '../../protocol/ids.ts';
import {
  findAttachedChanges,
  findContinuationChanges,
  formatChangesId,
  readChangesDetail,
} from '../changes/repository.ts';
import type { Changes } from '../changes/repository.ts';
import { requireHandoff } from '../handoffs/repository.ts';
import { formatHandoffLine, toHandoffRow } from '../handoffs/views.ts';
import { args, id } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import { listChainHandoffs } from './chains.ts';
import { listUnsentComments } from './comments.ts';
import { toFindingRow } from './finding-repository.ts';
import type { Finding } from './finding-repository.ts';
import { listReviews } from './review-kind.ts';

export const evidenceOperation = defineOperation({
  name: 'evidence',
  description:
    'What there is to judge a handoff by, beside its own words: changes, reviews, findings, comments and its chain.',
  access: 'person',
  effect: 'read',
  input: args({ id: id('H') }),
  async handle(input, desk) {
    const number = toRowId(input.id);
    const sql =
      'SELECT * FROM changes WHERE handoff=? AND return_number IS NOT NULL ORDER BY id DESC LIMIT 2';
    const [attached, continuation, returned, earlier] = await desk.readUnsynced((db) => [
      findAttachedChanges(db, number),
      findContinuationChanges(db, number),
      ...db.all<Changes>(sql, number),
    ]);
    const readDetail = async (row: Changes | undefined) => (row ? readChangesDetail(desk, row) : null);
    const changes = {
      attached: await readDetail(attached),
      /** What the previous agent left uncommitted, where `attached` is something else. */
      continuation: await readDetail(continuation),
      returned: await readDetail(returned),
      /** Those of the return before, to see what the last round changed. */
      earlier: earlier?.files && earlier.worktree === returned?.worktree ? formatChangesId(earlier) : null,
    };
    return (call) => {
      const { db } = call;
      const chain = listChainHandoffs(db, requireHandoff(db, input.id)).map((handoff) =>
        toHandoffRow(call, handoff),
      );
      const reviewers = db.column<string>(
        "SELECT 'H-'||h.id FROM handoffs h CROSS JOIN changes c ON c.handoff=h.id WHERE h.parent=?1 AND c.origin=?1",
        number,
      );
      const reviews = listReviews(db, [input.id, ...reviewers]);
      const findings = db.all<Finding>(
        `SELECT * FROM findings WHERE id IN (SELECT id FROM findings WHERE handoff=?1 UNION SELECT value FROM json_each(?2)
           UNION SELECT CAST(substr(ref,3) AS INTEGER) FROM handoff_refs WHERE handoff=?1 AND ref LIKE 'F-%')`,
        number,
        JSON.stringify(
          reviews.flatMap((review) => review.findings.map((finding) => findRowId('F', finding))),
        ),
      );
      const data = {
        changes,
        reviews,
        findings: findings.map((finding) => toFindingRow(db, finding)),
        comments: listUnsentComments(db, number),
        chain,
      };
      return { data, text: chain.map((row) => formatHandoffLine(row, call.now)).join('\n') };
    };
  },
});
