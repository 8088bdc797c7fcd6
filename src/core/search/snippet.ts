import { findCharacterStart, truncateToLine } from '../../common/text.ts';
import { foldText } from './terms.ts';

const MAX_SNIPPET_LENGTH = 160;
const LEAD_LENGTH = 50;

/** The line that holds the most of the terms, cut to the part around them. `offset` counts lines from 0. */
export function findBestLine(text: string, terms: string[]): { offset: number; snippet: string } {
  let best = { offset: 0, score: 0, line: text, at: 0 };
  text.split('\n').forEach((line, offset) => {
    const folded = foldText(line);
    const present = terms.filter((term) => folded.includes(term));
    const score = present.reduce((sum, term) => sum + term.length, 0);
    if (score <= best.score) return;
    const longest = present.reduce((a, b) => (b.length > a.length ? b : a));
    best = { offset, score, line, at: Math.round((folded.indexOf(longest) * line.length) / folded.length) };
  });
  const start =
    best.line.length > MAX_SNIPPET_LENGTH
      ? findCharacterStart(best.line, Math.max(0, best.at - LEAD_LENGTH))
      : 0;
  return {
    offset: best.offset,
    snippet: (start > 0 ? '…' : '') + truncateToLine(best.line.slice(start), MAX_SNIPPET_LENGTH),
  };
}
