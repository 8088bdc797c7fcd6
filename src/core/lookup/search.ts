import { joinLines, truncateToLine } from '../../common/text.ts';
import { countTokens } from '../../common/tokens.ts';
import { isId, type Id } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { addPulledTokens } from '../handoffs/pulled-tokens.ts';
import { actingLane, args, idOrLane, integer, shortText } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { PrepareContext } from '../kernel/operation.ts';
import { findSearchPage } from '../search/pages.ts';
import { parseSearchQuery } from '../search/query.ts';
import { findBestLine } from '../search/snippet.ts';
import { findIndexedText, ignoreMissingBlob } from '../search/sources.ts';
import { listSubjectsWithin } from './search-scope.ts';

export interface Hit {
  id: string;
  title: string;
  /** For an artifact or a record: the line to `get`. */
  line: number | null;
  snippet: string;
}

interface IndexEntry {
  subject: Id;
  part: string;
  line: number;
  start: number;
  stop: number;
}

function loadHitSource(desk: PrepareContext, db: Transaction, id: number) {
  return db
    .all<IndexEntry>('SELECT subject, part, line, start, stop FROM search_entries WHERE id=?', id)
    .flatMap((entry) => {
      const source = findIndexedText({ concepts: desk.concepts, db }, entry);
      return source ? [{ entry, source }] : [];
    });
}

export const searchOperation = defineOperation({
  name: 'search',
  description:
    'Ranked search of handoffs, records, findings and artifacts. Gives ids, lines and snippets; read a hit with get. Plain words, identifiers or paths.',
  access: 'anyone',
  effect: 'read',
  tool: true,
  input: args({
    query: shortText(),
    within: idOrLane.describe('A handoff, task or lane').optional(),
    cursor: shortText().optional(),
    limit: integer(1, 100).optional(),
    ...actingLane,
  }),
  async handle({ query: queryText, within, cursor, limit = 10 }, desk) {
    const query = parseSearchQuery(queryText);
    const page = await desk.readUnsynced((db) => {
      const subjects = within === undefined ? undefined : listSubjectsWithin({ ...desk, db }, within);
      const matches = findSearchPage(
        db,
        query,
        { lane: desk.isPerson ? null : desk.lane, subjects },
        cursor,
        limit,
      );
      return { ...matches, sources: matches.ids.flatMap((id) => loadHitSource(desk, db, id)) };
    });
    const hits: Hit[] = [];
    for (const { entry, source } of page.sources) {
      const text = await desk.texts.readFullText(source).catch(ignoreMissingBlob);
      const { offset, snippet } = findBestLine(text.slice(entry.start, entry.stop), query.terms);
      const line = /^[AR]/.test(entry.subject) ? entry.line + offset : null;
      hits.push({ id: entry.subject, title: truncateToLine(source.title, 100), line, snippet });
    }
    const lines = hits.map(
      ({ id, title, line, snippet }) => `${id} ${title}${line ? `, line ${line}` : ''}: ${snippet}`,
    );
    return (call) => {
      if (isId('H', within)) addPulledTokens(call, within, countTokens(lines.join('\n')));
      const noMatchesText = `No matches${within ? ` within ${within}` : ''}. Try fewer or other words.`;
      const text =
        joinLines(page.isPartial && 'Nothing has every word. The closest:', ...lines) || noMatchesText;
      return { data: { items: hits, cursor: page.cursor }, text, cursor: page.cursor };
    };
  },
});
