import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DeskError } from '../../src/protocol/errors.ts';
import { parsePointer } from '../../src/workspace/pointer.ts';

test.each([
  ['src/a.ts', { path: 'src/a.ts' }],
  [' `src\\my file.ts:10` ', { path: 'src/my file.ts', lines: { start: 10, end: 10 } }],
  ['a.ts:10-20', { path: 'a.ts', lines: { start: 10, end: 20 } }],
  ['a.ts#L10-L20', { path: 'a.ts', lines: { start: 10, end: 20 } }],
  ['a.ts:10:5', { path: 'a.ts', lines: { start: 10, end: 10 } }],
  ['C:\\repo\\a.ts:3', { path: 'C:/repo/a.ts', lines: { start: 3, end: 3 } }],
  ['https://example.com:8080', { url: 'https://example.com:8080' }],
])('%s is read as a pointer', (raw, pointer) => expect(parsePointer(raw)).toEqual(pointer));

test('any text is a path, an http URL or a clear refusal', async () => {
  const piece = fc.constantFrom(
    ':',
    '-',
    '#L',
    '0',
    '12',
    '"',
    '\\',
    '//',
    'file:',
    'http:',
    'javascript:',
    '%',
    '\0',
    '\n',
  );
  const raw = fc.array(fc.oneof(piece, fc.string({ maxLength: 3 }))).map((parts) => parts.join(''));
  await fc.assert(
    fc.property(raw, (text) => {
      try {
        const { url, path, lines } = parsePointer(text);
        if (url) return ['http:', 'https:'].includes(new URL(url).protocol);
        return (
          !path.includes('\\') &&
          !path.includes('\0') &&
          (!lines || (lines.start >= 1 && lines.end >= lines.start))
        );
      } catch (error) {
        return error instanceof DeskError;
      }
    }),
    { numRuns: 5000 },
  );
});
