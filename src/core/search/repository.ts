import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { countNewlines, findCharacterStart } from '../../common/text.ts';
import type { Transaction } from '../../store/transaction.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { Concept } from '../kernel/operation.ts';
import { extractTerms } from './terms.ts';

/**
 * `search_index` holds terms and no text. An entry ties one of its documents to the item that a hit names.
 * Items with the same blob share documents. Deleting an entry is enough to hide a document.
 */
const SEARCH_SCHEMA = `
  CREATE VIRTUAL TABLE search_index USING fts4(content="", order=desc, title, body);
  CREATE TABLE search_entries(
    id INTEGER PRIMARY KEY AUTOINCREMENT, doc INTEGER NOT NULL, subject TEXT NOT NULL, part TEXT NOT NULL,
    only_for TEXT, is_latest INTEGER NOT NULL DEFAULT 1, line INTEGER NOT NULL, start INTEGER NOT NULL,
    stop INTEGER NOT NULL);
  CREATE INDEX search_entries_by_doc ON search_entries(doc);
  CREATE INDEX search_entries_by_subject ON search_entries(subject)`;

const CHUNK_LENGTH = 2000;
const MAX_CHUNKS = 800;
const YIELD_AFTER_CHARS = 200_000;

/** A range of a text. A search hit points at one. */
export interface Chunk {
  line: number;
  start: number;
  stop: number;
  terms: string;
}

export function* splitIntoChunks(text: string): Iterable<Chunk> {
  const size = Math.max(CHUNK_LENGTH, Math.ceil(text.length / MAX_CHUNKS));
  let [start, line] = [0, 1];
  do {
    const stop = findChunkEnd(text, start + size);
    yield { line, start, stop, terms: extractTerms(text.slice(start, stop), size > 2 * CHUNK_LENGTH) };
    line += countNewlines(text, start, stop);
    start = stop;
  } while (start < text.length);
}

/** At the end of a line if one is near, and else between words. */
function findChunkEnd(text: string, from: number): number {
  const lookahead = text.slice(from, from + CHUNK_LENGTH);
  if (lookahead.length < CHUNK_LENGTH / 2) return text.length;
  const boundary = lookahead.indexOf('\n') + 1 || lookahead.search(/[\s\p{P}]/u) + 1;
  return findCharacterStart(text, from + boundary);
}

/** Like `splitIntoChunks`, but yields to the event loop on a large text. */
export async function splitIntoChunksAsync(text: string): Promise<Chunk[]> {
  const chunks: Chunk[] = [];
  let yieldedAt = 0;
  for (const chunk of splitIntoChunks(text)) {
    chunks.push(chunk);
    if (chunk.stop - yieldedAt < YIELD_AFTER_CHARS) continue;
    yieldedAt = chunk.stop;
    await yieldToEventLoop();
  }
  return chunks;
}

export interface IndexTarget {
  subject: string;
  /** Which of the item's texts this is, for its kind's `indexed`. */
  part?: string;
  /** The one lane that may find it, until it is shared. */
  onlyFor?: string | null;
}

/** A contentless FTS table cannot delete one document, so it is dropped and created again. */
export function clearIndex(db: Transaction): void {
  db.write(`DROP TABLE search_index; DROP TABLE search_entries; ${SEARCH_SCHEMA}`);
}

export function addToIndex(db: Transaction, item: IndexTarget, title: string, chunks: Iterable<Chunk>): void {
  let id = getNextRowId(db, 'search_entries');
  for (const { line, start, stop, terms } of chunks) {
    db.write(
      'INSERT INTO search_index(docid,title,body) VALUES(?,?,?)',
      id,
      start === 0 ? extractTerms(title) : '',
      terms,
    );
    db.write(
      'INSERT INTO search_entries VALUES(?1,?1,?,?,?,1,?,?,?)',
      id++,
      item.subject,
      item.part ?? '',
      item.onlyFor ?? null,
      line,
      start,
      stop,
    );
  }
}

/** For an item whose text is already indexed under the subject `duplicate`. */
export function copyIndexEntries(db: Transaction, item: IndexTarget, duplicate: string): void {
  db.write(
    `INSERT INTO search_entries(doc, subject, part, only_for, line, start, stop)
     SELECT doc, ?, part, ?, line, start, stop FROM search_entries WHERE subject=? ORDER BY id`,
    item.subject,
    item.onlyFor ?? null,
    duplicate,
  );
}

export function shareInIndex(db: Transaction, subject: string, part = ''): void {
  db.write('UPDATE search_entries SET only_for=NULL WHERE subject=? AND part=?', subject, part);
}

export function removeFromIndex(db: Transaction, subject: string, part = ''): void {
  db.write('DELETE FROM search_entries WHERE subject=? AND part=?', subject, part);
}

/** An outdated version is found only within a handoff that pinned it. */
export function markOutdatedInIndex(db: Transaction, subject: string): void {
  db.write('UPDATE search_entries SET is_latest=0 WHERE subject=?', subject);
}

export const search = {
  schema: { 1: SEARCH_SCHEMA },
  laneColumns: { search_entries: ['only_for'] },
} satisfies Concept;
