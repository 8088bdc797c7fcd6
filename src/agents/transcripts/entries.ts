import { createReadStream } from 'node:fs';
import { decodeText } from '../../common/decode.ts';
import { tryParseJson } from '../untyped-json.ts';

const NEWLINE = 0x0a;
/** Only pasted images and the like make a longer line. */
const MAX_LINE_BYTES = 32 * 2 ** 20;

export interface ByteRange {
  start?: number;
  end?: number;
  signal?: AbortSignal;
}

const parseLine = (pieces: Buffer[]): unknown => tryParseJson(decodeText(Buffer.concat(pieces)));

/** The entries of a JSON Lines file, one in memory at a time. A line that is cut off or damaged is `undefined`. */
export async function* readJsonLines(path: string, range: ByteRange = {}): AsyncGenerator {
  let pieces: Buffer[] = [];
  let bytes = 0;
  const chunks: AsyncIterable<Buffer> = createReadStream(path, { ...range, highWaterMark: 2 ** 18 });
  for await (const chunk of chunks) {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, from);
      const piece = chunk.subarray(from, end < 0 ? undefined : end);
      bytes += piece.length;
      if (bytes > MAX_LINE_BYTES) pieces = [];
      else pieces.push(piece);
      if (end < 0) break;
      if (bytes > 1) yield parseLine(pieces);
      [pieces, bytes, from] = [[], 0, end + 1];
    }
  }
  if (bytes > 1) yield parseLine(pieces);
}
