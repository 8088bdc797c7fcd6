import { parse, postprocess, preprocess } from 'micromark';
import { gfm } from 'micromark-extension-gfm';

// Agents read Markdown as source, so the person must too. Rendering would drop characters, as in `__init__.py` or
// `src/*.ts`, so Markdown only decides how each part of the source is styled.

/** A run of the source. The segments of a text, joined, are that text. */
export interface Segment {
  text: string;
  /** CSS classes. */
  styles: string[];
  /** Set where `text` is itself an http or https address. */
  href?: string;
}

/** The style of each micromark token type that has one. */
const TOKEN_STYLES: Record<string, string> = {
  atxHeading: 'strong',
  setextHeading: 'strong',
  strong: 'strong',
  codeText: 'code',
  codeFenced: 'code',
  codeIndented: 'code',
  table: 'code',
  literalAutolinkHttp: 'link',
  autolinkProtocol: 'link',
  resourceDestinationString: 'link',
};

export function splitMarkdown(source: string): Segment[] {
  // micromark does not count a leading byte order mark in its offsets.
  const chunks = preprocess()(source.replace(/^\uFEFF/, ' '), undefined, true);
  const events = postprocess(
    parse({ extensions: [gfm()] })
      .document()
      .write(chunks),
  );
  const segments: Segment[] = [];
  const styles: string[] = [];
  let offset = 0;
  function addSegment(end: number): void {
    if (end <= offset) return;
    const text = source.slice(offset, end);
    const isLink = styles.includes('link') && /^https?:\/\//i.test(text);
    segments.push({
      text,
      styles: styles.filter((style) => style !== 'link'),
      ...(isLink && { href: text }),
    });
    offset = end;
  }
  for (const [kind, { type, start, end }] of events) {
    const style = TOKEN_STYLES[type];
    // Between underscores it is more often a name, such as `__init__`.
    if (!style || (type === 'strong' && source[start.offset] === '_')) continue;
    addSegment(kind === 'enter' ? start.offset : end.offset);
    if (kind === 'enter') styles.push(style);
    else styles.pop();
  }
  addSegment(source.length);
  return segments;
}

/** Characters that draw nothing or reorder their neighbours. Joiners and direction marks belong to ordinary scripts. */
const INVISIBLE_CHARACTER =
  /(?![\t\n\r\u200c-\u200f\u061c]|\ufe0e|\ufe0f)[\p{Cc}\p{Default_Ignorable_Code_Point}]/gu;

/** Replaces each invisible character with its code point, as in `⟨U+202E⟩`. */
export function revealInvisibleCharacters(text: string): string {
  return text.replace(INVISIBLE_CHARACTER, (character) => {
    const hex = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    return `⟨U+${hex}⟩`;
  });
}
