import { useMemo } from 'preact/hooks';
import { revealInvisibleCharacters, splitMarkdown } from './markdown-segments.ts';

/** Shows every character of `text`, styled as its Markdown suggests. */
export function Markdown({ text }: { text: string }) {
  const content = useMemo(
    () =>
      splitMarkdown(text).map(({ text: source, styles, href }) => (
        <span class={styles.join(' ')}>
          {href ? <a href={href}>{revealInvisibleCharacters(source)}</a> : revealInvisibleCharacters(source)}
        </span>
      )),
    [text],
  );
  return (
    <div class="markdown" dir="auto">
      {content}
    </div>
  );
}
