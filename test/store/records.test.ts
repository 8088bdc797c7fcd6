import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeSegment, encodeRecord, JOURNAL_PADDING } from '../../src/store/local/records.ts';

const param = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 30 }),
  fc.constantFrom('\n', '\t\t', ']]]', '\ud800', '0a1b2c3d 9 [[["', null),
  fc.integer(),
);
const write = fc.array(param, { maxLength: 3 }).map((params) => ['INSERT INTO t VALUES(?)', ...params]);
const createShortArray = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
const journal = fc
  .array(createShortArray(createShortArray(write)), { minLength: 1, maxLength: 5 })
  .map((all) => {
    const records = all.map((transactions, index) => ({ seq: index + 1, transactions }));
    const lines = records.map(encodeRecord);
    const ends = lines.map((_, index) => Buffer.concat(lines.slice(0, index + 1)).length);
    return { records, ends, file: Buffer.concat([...lines, Buffer.alloc(64, JOURNAL_PADDING)]) };
  });
const runs = { numRuns: 2000 };

function decode(bytes) {
  const { lines, damaged } = decodeSegment(bytes);
  return { records: lines.map(({ seq, json }) => ({ seq, transactions: JSON.parse(json) })), damaged };
}

/** The records whose own bytes, line break aside, lie outside a range of the file. */
const listRecordsOutside = ({ records, ends }, from, to) =>
  records.filter((_, index) => ends[index] - 1 <= from || (ends[index - 1] ?? 0) >= to);

test('records are read as they were written', () =>
  fc.assert(
    fc.property(journal, ({ records, file }) => {
      expect(decode(file)).toEqual({ records, damaged: false });
    }),
    runs,
  ));

test('a journal whose line ends were changed to CRLF gives every record', () =>
  fc.assert(
    fc.property(journal, ({ records, file }) => {
      expect(decode(Buffer.from(String(file).replaceAll('\n', '\r\n'))).records).toEqual(records);
    }),
  ));

test('a last write that reached the disk only in part is dropped without a damage report', () =>
  fc.assert(
    fc.property(journal, fc.nat(), fc.nat(), (written, offset, length) => {
      const [start, end] = [written.ends.at(-2) ?? 0, written.ends.at(-1)];
      const from = start + (offset % (end - start));
      // Of a sector that was not written, the record may hold a single byte only at its start or its end.
      const to = Math.min(end, from + (from === start ? 1 : 2) + (length % 600));
      const torn = Buffer.from(written.file).fill(JOURNAL_PADDING, from, to);
      expect(decode(torn)).toEqual({ records: listRecordsOutside(written, from, to), damaged: false });
    }),
    runs,
  ));

test('a flipped bit in a record is noticed, and costs that record at most', () =>
  fc.assert(
    fc.property(journal, fc.nat(), fc.nat(7), fc.boolean(), (written, position, bit, atLineBreak) => {
      const { ends } = written;
      const offset = atLineBreak ? ends[position % ends.length] - 1 : position % ends.at(-1);
      const file = Buffer.from(written.file);
      file[offset] ^= 1 << bit;
      const { records, damaged } = decode(file);
      expect(records).toEqual(listRecordsOutside(written, offset, offset + 1));
      if (records.length < written.records.length) expect(damaged).toBe(true);
    }),
    runs,
  ));

test.each([
  ['cut', (file, from) => [file.subarray(0, from), Infinity]],
  ['zeroed', (file, from, length) => [Buffer.from(file).fill(0, from, from + length), from + length]],
])('a file that was %s is noticed, and returns every record that it still holds', (_, corrupt) =>
  fc.assert(
    fc.property(journal, fc.nat(), fc.nat(), (written, position, length) => {
      const from = position % written.ends.at(-1);
      const [file, to] = corrupt(written.file, from, 1 + (length % (written.file.length - from)));
      expect(decode(file)).toEqual({ records: listRecordsOutside(written, from, to), damaged: true });
    }),
    runs,
  ),
);

test('any bytes put anywhere yield no record that was not written', () =>
  fc.assert(
    fc.property(journal, fc.nat(), fc.nat(40), fc.uint8Array(), ({ records, file }, position, cut, noise) => {
      const offset = position % file.length;
      const read = decode(
        Buffer.concat([file.subarray(0, offset), noise, file.subarray(offset + cut)]),
      ).records;
      expect(read).toEqual(records.filter(({ seq }) => read.some((record) => record.seq === seq)));
    }),
    runs,
  ));
