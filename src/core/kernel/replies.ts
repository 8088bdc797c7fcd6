import { parseTrustedJson } from '../../common/json.ts';
import { joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { MAX_REPLY_BYTES } from '../../protocol/limits.ts';
import type { Transaction } from '../../store/transaction.ts';
import { getNextRowId } from './ids.ts';
import type { Concept, Reply, TransactionContext } from './operation.ts';
import { createCursorError } from './pagination.ts';
import { findCutOffset } from './slices.ts';

// Replies that are kept for a while: to answer a retry, and to continue one that was too long to send.

const MIN_RETAINED_COUNT = 2000;
const RETENTION_MS = 10 * 60_000;
const PRUNE_INTERVAL = 250;
const CONTINUATION_CURSOR = /^more\.(\d+)\.(\d+)$/;
const CURSOR_BYTES = 120;

export const replies = {
  schema: {
    1: `CREATE TABLE replies(
      id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, key TEXT UNIQUE, request TEXT NOT NULL,
      body TEXT NOT NULL)`,
  },
} satisfies Concept;

export interface RetryKey {
  key: string;
  /** Distinguishes a retry from a different call with the same key. */
  fingerprint: string;
}

export function findStoredReply(db: Transaction, retry: RetryKey): string | undefined {
  const row = db.first<{ request: string; body: string }>(
    'SELECT request, body FROM replies WHERE key=?',
    retry.key,
  );
  if (row && row.request !== retry.fingerprint) {
    throw new DeskError('conflict', 'That Idempotency-Key was used for a different call. Make a new one.');
  }
  return row?.body;
}

function storeReply(
  { db, now }: TransactionContext,
  key: string | null,
  request: string,
  body: string,
): number {
  const id = getNextRowId(db, 'replies');
  db.writeLater('INSERT INTO replies VALUES(?,?,?,?,?)', id, now, key, request, body);
  if (id % PRUNE_INTERVAL === 0) {
    const oldestRetainedId = db.number(
      'SELECT id FROM replies WHERE at>=? ORDER BY id LIMIT 1',
      now - RETENTION_MS,
    );
    db.writeLater('DELETE FROM replies WHERE id<?', Math.min(oldestRetainedId, id - MIN_RETAINED_COUNT));
  }
  return id;
}

export function storeRetryReply(call: TransactionContext, retry: RetryKey, body: string): void {
  storeReply(call, retry.key, retry.fingerprint, body);
}

export function isContinuationCursor(cursor: unknown): cursor is string {
  return typeof cursor === 'string' && CONTINUATION_CURSOR.test(cursor);
}

/** The reply as an agent gets it: within the size limit, then the news line, then any cursor. */
export function formatFirstPage(
  call: TransactionContext,
  reply: Omit<Reply, 'data'>,
  newsLine: string | undefined,
): string {
  if (Buffer.byteLength(reply.text) <= getPageCapacity(newsLine)) return appendFooter(reply, newsLine);
  const id = storeReply(call, null, call.lane, JSON.stringify({ text: reply.text, cursor: reply.cursor }));
  return formatPage(reply, id, 0, newsLine);
}

export function formatNextPage(
  call: TransactionContext,
  cursor: string,
  newsLine: string | undefined,
): string {
  const [, id, offset] = (CONTINUATION_CURSOR.exec(cursor) ?? []).map(Number);
  const sql = 'SELECT body FROM replies WHERE id=? AND key IS NULL AND request=?';
  const [body] = call.db.column<string>(sql, id ?? 0, call.lane);
  if (body === undefined) throw createCursorError();
  return formatPage(parseTrustedJson<Reply>(body), id ?? 0, offset ?? 0, newsLine);
}

function getPageCapacity(newsLine: string | undefined): number {
  return MAX_REPLY_BYTES - CURSOR_BYTES - Buffer.byteLength(newsLine ?? '');
}

function formatPage(
  reply: Omit<Reply, 'data'>,
  id: number,
  offset: number,
  newsLine: string | undefined,
): string {
  const endOffset = findCutOffset(reply.text, offset, reply.text.length, getPageCapacity(newsLine));
  const text = reply.text.slice(offset, endOffset);
  if (endOffset === reply.text.length) return appendFooter({ text, cursor: reply.cursor }, newsLine);
  const hint = '(cut: for the rest, call get with this cursor)';
  return appendFooter({ text, cursor: `more.${id}.${endOffset}` }, joinLines(newsLine, hint));
}

function appendFooter({ text, cursor }: Omit<Reply, 'data'>, footer: string | undefined): string {
  // Stored text that happens to end like a cursor must not be taken for one.
  const endsLikeCursor = !cursor && !footer && /(?:^|\n)cursor:[^\n]*\s*$/.test(text.slice(-1000));
  const tail = joinLines(footer, cursor && `cursor: ${cursor}`, endsLikeCursor && '(end)');
  return tail ? `${text}${text.endsWith('\n') ? '' : '\n'}${tail}` : text;
}
