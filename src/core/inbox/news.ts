import { truncateToLine } from '../../common/text.ts';
import { DESK, PERSON } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext, Concept } from '../kernel/operation.ts';
import { isTrusted } from '../settings/trust.ts';

export type NewsKind =
  /** Work that the lane can take now. */
  | 'ready'
  /** The lane's active handoff has a new revision; the text is the new brief. */
  | 'rebriefed'
  /** The lane's active handoff was moved or cancelled. */
  | 'stop'
  /** What became of a brief that the lane sent, when there is nothing to do about it. */
  | 'progress'
  | 'rejected'
  | 'returned'
  /** Anything else that the person said to the lane. */
  | 'answer'
  /** A change to a record or item that the lane relies on. It does not wake an idle agent. */
  | 'guidance'
  /** From another lane, unreviewed. */
  | 'message'
  | 'finding'
  | 'conflict';

export interface News {
  id: number;
  lane: string;
  kind: NewsKind;
  subject: string;
  /** A few words, which start with the subject's id or with STOP. */
  headline: string;
  text: string | null;
  /** For a brief in `text`: the revision that reading it delivers. */
  revision: number | null;
}

/** A row is deleted when it has been delivered, so every row is unread. */
export const inbox = {
  schema: {
    1: `CREATE TABLE news(
      id INTEGER PRIMARY KEY AUTOINCREMENT, lane TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
      headline TEXT NOT NULL, text TEXT, revision INTEGER);
    CREATE INDEX news_by_lane ON news(lane);
    CREATE INDEX news_by_subject ON news(subject);
    CREATE INDEX news_to_stop ON news(lane) WHERE kind='stop'`,
  },
  laneColumns: { news: ['lane'] },
} satisfies Concept;

export type NewsInput = Pick<News, 'kind' | 'subject' | 'headline'> &
  Partial<Pick<News, 'text' | 'revision'>>;

/** Skips the person, who has the sidebar, and the acting lane, unless the news is of work to take. */
export function enqueueNews(call: TransactionContext, lane: string, input: NewsInput): void {
  if (lane === PERSON || lane === DESK || (lane === call.lane && input.kind !== 'ready')) return;
  const { kind, subject, headline, text = null, revision = null } = input;
  call.db.insert('news', {
    id: getNextRowId(call.db, 'news'),
    lane,
    kind,
    subject,
    headline,
    text,
    revision,
  });
  // Progress is not worth a turn of a waiting agent. It goes out with the next reply.
  if (kind !== 'progress') call.db.afterSync(() => call.signals.wake(lane));
}

/** Deletes unread news that is outdated, or whose content the lane has just read through another operation. */
export function deleteNews(
  db: Transaction,
  subject: string,
  kinds: readonly NewsKind[],
  lane?: string,
): void {
  for (const item of db.all<News>('SELECT id, lane, kind FROM news WHERE subject=?', subject)) {
    if (kinds.includes(item.kind) && (lane ?? item.lane) === item.lane) markNewsRead(db, item);
  }
}

export function markNewsRead(db: Transaction, { id }: Pick<News, 'id'>): void {
  db.write('DELETE FROM news WHERE id=?', id);
}

/** Oldest first, after any order to stop. Empty on an untrusted desk. */
export function listUnreadNews(
  reader: Pick<TransactionContext, 'db' | 'trust'>,
  lane: string,
  limit: number,
): News[] {
  const oldest = reader.db.all<News>('SELECT * FROM news WHERE lane=? ORDER BY id LIMIT ?', lane, limit);
  if (oldest.length === 0 || !isTrusted(reader)) return [];
  const sql = "SELECT * FROM news INDEXED BY news_to_stop WHERE lane=? AND kind='stop' LIMIT ?";
  const stops = reader.db.all<News>(sql, lane, limit);
  return [...stops, ...oldest.filter(({ kind }) => kind !== 'stop')].slice(0, limit);
}

const MAX_COUNTED = 100;

export function formatNewsLine(
  reader: Pick<TransactionContext, 'db' | 'trust'>,
  lane: string,
): string | undefined {
  const firstItems = listUnreadNews(reader, lane, 2);
  if (firstItems.length === 0) return undefined;
  const count = reader.db.number(
    `SELECT count(*) FROM (SELECT 1 FROM news WHERE lane=? LIMIT ${MAX_COUNTED})`,
    lane,
  );
  const headlines = firstItems.map(({ headline }) => truncateToLine(headline, 90)).join('; ');
  const more = count > firstItems.length ? '; …' : '';
  return `news: ${count}${count === MAX_COUNTED ? '+' : ''} unread (${headlines}${more}). Call wait to read.`;
}

/** Wakes the lane that asked, which may have been waiting for this to go on. */
export function notifyVerdict(
  call: TransactionContext,
  lane: string,
  subject: string,
  rejection: string | undefined,
  note?: string,
): void {
  enqueueNews(
    call,
    lane,
    rejection === undefined
      ? { kind: 'answer', subject, headline: `${subject} was approved by the person`, text: note }
      : {
          kind: 'rejected',
          subject,
          headline: `${subject} was rejected by the person`,
          text: `Reason: ${rejection}`,
        },
  );
}
