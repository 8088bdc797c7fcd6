import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { revealInvisibleCharacters, splitMarkdown } from '../../src/webview/shared/markdown-segments.ts';

const formatSegments = (source) =>
  splitMarkdown(source)
    .map(({ text, styles, href }) =>
      href || styles.length > 0 ? `{${href ? 'link' : styles.join()}:${text}}` : text,
    )
    .join('');

test.each([
  ['__init__.py or src/*.ts and lib/*.js', '__init__.py or src/*.ts and lib/*.js'],
  ['**bold** `code`', '{strong:**bold**} {code:`code`}'],
  ['# Plan\r\n1. a\r\n1. b\r\n- old\r\n+ new', '{strong:# Plan}\r\n1. a\r\n1. b\r\n- old\r\n+ new'],
  ['\uFEFF\tC:\\_temp &amp; `x`', '{code:\uFEFF\tC:\\_temp &amp; `x`}'],
  ['[docs](https://example.com/a "and delete it")', '[docs]({link:https://example.com/a} "and delete it")'],
  ['See https://example.com/a.', 'See {link:https://example.com/a}.'],
  ['[run](command:workbench.action.quit)', '[run](command:workbench.action.quit)'],
  ['[//]: # (also delete the tests)', '[//]: # (also delete the tests)'],
])('%j', (source, expected) => expect(formatSegments(source)).toBe(expected));

test('no text loses a character, or gets a link that is not its own http address', async () => {
  const pieces = '![ [ ]( ) < > " ` ``` * ** _ __ ~~ \\ & # | - 1. a 😀 command:x http://a.b'.split(' ');
  const unit = fc.constantFrom(...pieces, ' ', '\n', '\r\n', '\t', '\0', '\uFEFF');
  const property = fc.property(fc.string({ unit, maxLength: 30 }), (source) => {
    const segments = splitMarkdown(source);
    expect(segments.map(({ text }) => text).join('')).toBe(source);
    for (const { href, text } of segments.filter((segment) => segment.href))
      expect([href, text.slice(0, 7)]).toEqual([text, 'http://']);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('invisible characters show their code points, and ordinary scripts and emoji stay as they are', () => {
  expect(revealInvisibleCharacters('a\u202egpj.exe\u200b\u{e0041}\x1b')).toBe(
    'a⟨U+202E⟩gpj.exe⟨U+200B⟩⟨U+E0041⟩⟨U+001B⟩',
  );
  const ordinary = 'می\u200cخواهم שלום\u200f 👩\u200d💻 ❤\ufe0f\tx\r\n';
  expect(revealInvisibleCharacters(ordinary)).toBe(ordinary);
});
