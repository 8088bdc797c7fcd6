import { distance } from 'fastest-levenshtein';

/** The candidate of which `input` is most likely a misspelling, if any is close. */
function findNearest(input: string, candidates: Iterable<string>): string | undefined {
  const word = input.slice(0, 200).toLowerCase();
  let best: { candidate: string; edits: number } | undefined;
  for (const candidate of candidates) {
    const edits = distance(word, candidate);
    const minLength = Math.min(word.length, candidate.length);
    const isClose =
      edits <= Math.min(2, Math.floor(minLength / 2)) ||
      (minLength >= 3 && (candidate.startsWith(word) || word.startsWith(candidate)));
    if (isClose && (!best || edits < best.edits)) best = { candidate, edits };
  }
  return best?.candidate;
}

export function formatSuggestion(input: string, candidates: Iterable<string>): string {
  const suggestion = findNearest(input, candidates);
  return suggestion ? ` Did you mean ${suggestion}?` : '';
}
