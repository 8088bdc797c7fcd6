import { joinLines, truncateToLine, formatCount } from '../../common/text.ts';
import type { RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { formatHandoffId } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import type { Severity } from './finding-repository.ts';
import { saveReview } from './review-operation.ts';

export const COMMENTS_SCHEMA = `
  CREATE TABLE comments(
    id INTEGER PRIMARY KEY AUTOINCREMENT, handoff INTEGER NOT NULL REFERENCES handoffs ON DELETE CASCADE,
    source TEXT NOT NULL, side TEXT NOT NULL, worktree TEXT, path TEXT, line INTEGER NOT NULL,
    end_line INTEGER NOT NULL, anchor TEXT NOT NULL, severity TEXT NOT NULL, text TEXT NOT NULL);
  CREATE INDEX comments_by_handoff ON comments(handoff)`;

export const SIDES = ['after', 'before'] as const;
const MAX_TITLE_LENGTH = 160;

/** What the person has said about some lines, which no lane sees until a re-brief sends it. */
export interface Comment {
  id: number;
  handoff: string;
  /** The changes or the artifact that it is on. */
  source: string;
  side: (typeof SIDES)[number];
  worktree: string | null;
  /** Null in an artifact that never was a file. */
  path: string | null;
  line: number;
  endLine: number;
  anchor: string;
  severity: Severity;
  text: string;
}

export function listUnsentComments(db: Transaction, handoff?: RowId<'H'>): Comment[] {
  const select = `SELECT id, 'H-'||handoff AS handoff, source, side, worktree, path, line, end_line AS endLine,
    anchor, severity, text FROM comments`;
  return handoff === undefined
    ? db.all<Comment>(`${select} ORDER BY id`)
    : db.all<Comment>(`${select} WHERE comments.handoff=? ORDER BY id`, handoff);
}

/** Turns the comments into a review of the handoff, for the lane that is about to get its new revision. */
export function sendComments(
  call: TransactionContext,
  handoff: Handoff,
  receiver: string,
): string | undefined {
  const comments = listUnsentComments(call.db, handoff.id);
  if (comments.length === 0) return undefined;
  const located = comments.map(
    ({ source, side, worktree, path, line, endLine, anchor, severity, text: body }) => {
      const title = truncateToLine(body, MAX_TITLE_LENGTH);
      const lines = endLine > line ? `lines ${line}-${endLine}` : `line ${line}`;
      const locationNote =
        (path === null && `On ${lines} of ${source}.`) ||
        (side === 'before' && `On ${lines} as the file was before the change.`) ||
        (endLine > line && `On ${lines}.`);
      const detail = joinLines(title !== body.trim() && body, locationNote) || null;
      return {
        severity,
        title,
        detail,
        fix: null,
        worktree,
        path,
        line: path === null ? null : line,
        anchor,
        isMissing: false,
      };
    },
  );
  const subject = {
    label: formatHandoffId(handoff),
    handoff,
    author: receiver,
    worktree: call.location.worktree,
  };
  const { findings } = saveReview(call, subject, located, { verdict: 'request_changes' });
  call.db.write('DELETE FROM comments WHERE handoff=?', handoff.id);
  return `${formatCount(comments.length, 'comment')} sent as ${findings.join(' ')}.`;
}

/** Whether the person has written comments on the handoff that no re-brief has sent. */
export function hasUnsentComments(db: Transaction, handoff: RowId<'H'>): boolean {
  return db.number('SELECT 1 FROM comments WHERE handoff=? LIMIT 1', handoff) === 1;
}
