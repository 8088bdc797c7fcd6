import * as fc from 'fast-check';
import { micromark } from 'micromark';
import { gfm, gfmHtml } from 'micromark-extension-gfm';
import { expect, test } from 'vitest';
import { escapeMarkdown, sanitizeLine } from '../../../src/editor/shell/text.ts';

const pieces = [
  '$(',
  '](',
  '[',
  ')',
  '*',
  '`',
  '<b>',
  '# ',
  '- ',
  '\\',
  '\n',
  '\r',
  '\0',
  '\u202e',
  ' ',
  'a',
  '👩‍💻',
];
const unsafeText = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 30 });

test('a plain line keeps ordinary text in any script', () => {
  expect(sanitizeLine('  Fix\r\n\tthe café 登录 שלום f(x) ')).toBe('Fix the café 登录 שלום f(x)');
});

test('a plain line holds no icon, link, control or direction override', async () => {
  await fc.assert(
    fc.property(unsafeText, (text) => {
      expect(sanitizeLine(text)).not.toMatch(/[$\]]\(|\p{Cc}|\u202e/u);
    }),
    { seed: 1 },
  );
});

test('escaped Markdown renders as nothing but paragraphs and line breaks', async () => {
  await fc.assert(
    fc.property(unsafeText, (text) => {
      const html = micromark(escapeMarkdown(text), { extensions: [gfm()], htmlExtensions: [gfmHtml()] });
      expect(html.replaceAll(/<\/?p>|<br \/>/g, '')).not.toContain('<');
    }),
    { seed: 1 },
  );
});
