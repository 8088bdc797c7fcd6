// Words are found here and not by SQLite, whose tokenizers split neither `refreshToken` nor Chinese.

const UNSPACED =
  '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ー';
const RUN = new RegExp(`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}_])+`, 'gu');
const ASCII_RUN = /\w+/g;
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');
const IS_ASCII = /^[\s -~]*$/;
/** Quick to find, and never cuts a run: only ASCII spaces and punctuation end one. */
const SEGMENT = /[\w\u0080-\uffff]+/g;
const IS_PLAIN = /^[A-Za-z][a-z]{0,63}$/;
const PART_BOUNDARY =
  /_+|(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L})(?=\p{N})|(?<=\p{N})(?=\p{L})/u;
const MAX_TERM_LENGTH = 64;
const MAX_CACHE_SIZE = 10_000;
const LETTERS_WITHOUT_A_BASE: Record<string, string> = {
  ß: 'ss',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  æ: 'ae',
  œ: 'oe',
  ı: 'i',
  ς: 'σ',
};

/** Lower case, with no accents. */
export function foldText(text: string): string {
  if (IS_ASCII.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/[ßøłđæœıς]/g, (letter) => LETTERS_WITHOUT_A_BASE[letter] ?? letter)
    .normalize('NFC');
}

export interface Word {
  /** An identifier as one term: `refreshtoken`. */
  whole?: string;
  /** Terms that together find it: `refresh` and `token`, or each pair of characters in Chinese. */
  parts: string[];
}

/** Identifiers and words, as they are written. */
export function splitIntoRuns(text: string): string[] {
  return (IS_ASCII.test(text) ? text.match(ASCII_RUN) : text.normalize('NFKC').match(RUN)) ?? [];
}

export function parseWord(run: string): Word {
  if (IS_UNSPACED.test(run)) {
    const characters = Array.from(run);
    const pairs = characters.slice(1).map((character, index) => characters[index] + character);
    return { parts: pairs.length > 0 ? pairs : characters };
  }
  const parts = run.split(PART_BOUNDARY).map(foldText).filter(Boolean);
  const whole = parts.length > 1 ? parts.join('').slice(0, MAX_TERM_LENGTH) : undefined;
  return { whole, parts: parts.map((part) => part.slice(0, MAX_TERM_LENGTH)) };
}

function listRunTerms(run: string): string[] {
  const { whole, parts } = parseWord(run);
  const characters = IS_UNSPACED.test(run) && run.length > 1 ? Array.from(run) : [];
  return [...(whole ? [whole] : []), ...parts, ...characters];
}

/** Splitting a word is slow, and most words of a text have been seen before. */
const termsBySegment = new Map<string, string[]>();

function listSegmentTerms(segment: string): string[] {
  let terms = termsBySegment.get(segment);
  if (terms) return terms;
  terms = splitIntoRuns(segment).flatMap(listRunTerms);
  if (termsBySegment.size >= MAX_CACHE_SIZE) termsBySegment.clear();
  // Copied, because a slice of a text would keep all of that text in memory.
  if (segment.length <= MAX_TERM_LENGTH) termsBySegment.set(structuredClone(segment), structuredClone(terms));
  return terms;
}

/** The terms to index for `text`. `deduplicate` omits repeats, which keeps a large file's index small. */
export function extractTerms(text: string, deduplicate = false): string {
  const terms: string[] = [];
  const segments = text.match(SEGMENT) ?? [];
  for (const segment of deduplicate ? new Set(segments) : segments) {
    if (IS_PLAIN.test(segment)) terms.push(segment.toLowerCase());
    else for (const term of listSegmentTerms(segment)) terms.push(term);
  }
  return (deduplicate ? [...new Set(terms)] : terms).join(' ');
}
