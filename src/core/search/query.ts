import { splitIntoRuns, parseWord } from './terms.ts';
import type { Word } from './terms.ts';

const MAX_WORDS = 16;
const MAX_PARTS = 16;

export interface SearchQuery {
  /** FTS expressions from strict to loose. The first that finds anything is used. */
  tiers: { match: string; isPartial: boolean }[];
  terms: string[];
}

function formatWordExpression({ whole, parts }: Word, term: (text: string) => string): string {
  const all = parts.slice(0, MAX_PARTS).map(term).join(' ');
  return whole ? `(${term(whole)} OR (${all}))` : all;
}

const formatExactTerm = (term: string) => `"${term}"`;
const formatPrefixTerm = (term: string) =>
  term.length < 3 ? formatExactTerm(term) : `"${term.replace(/(?<=...)s$/, '')}*"`;

/** Only terms made of letters and digits reach SQLite, each in quotes, so nothing typed can be syntax. */
export function parseSearchQuery(input: string): SearchQuery {
  const groups = input
    .split(/\s+/)
    .map((token) =>
      splitIntoRuns(token)
        .map(parseWord)
        .filter(({ parts }) => parts.length > 0)
        .slice(0, MAX_PARTS),
    )
    .filter((words) => words.length > 0)
    .slice(0, MAX_WORDS);
  if (groups.length === 0) return { tiers: [], terms: [] };
  const formatGroups = (term: (text: string) => string) =>
    groups.map((words) => `(${words.map((word) => formatWordExpression(word, term)).join(' ')})`);
  const tiers = [
    { match: formatGroups(formatExactTerm).join(' '), isPartial: false },
    { match: formatGroups(formatPrefixTerm).join(' '), isPartial: false },
  ];
  if (groups.length > 1) tiers.push({ match: formatGroups(formatExactTerm).join(' OR '), isPartial: true });
  const terms = groups.flat().flatMap(({ whole, parts }) => (whole ? [whole, ...parts] : parts));
  return { tiers, terms: [...new Set(terms)] };
}
