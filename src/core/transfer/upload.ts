import { EXPORT_VERSION } from '../../protocol/export-file.ts';
import type { Blobs } from '../../store/storage.ts';
import {
  bodyLine,
  createDamagedFileError,
  headerLine,
  MAX_ROW_BYTES,
  createNewerFileError,
} from './format.ts';
import type { ExportContents, ExportHeader, Section } from './format.ts';

/** The largest stored file, in base64. */
const MAX_LINE_BYTES = 80 * 2 ** 20;
const NEWLINE = 10;

function parseJson(line: Buffer): unknown {
  try {
    return JSON.parse(line.toString());
  } catch {
    throw createDamagedFileError('a line is not JSON');
  }
}

function parseHeader(json: unknown): ExportHeader {
  if ((headerLine.pick({ version: true }).safeParse(json).data?.version ?? 0) > EXPORT_VERSION)
    throw createNewerFileError();
  const { data } = headerLine.safeParse(json);
  if (!data) throw createDamagedFileError('it has no header');
  return data;
}

/** An export as it arrives, piece by piece. Rows wait in memory; stored files go straight to the blob store. */
export class Upload {
  /** The pieces taken so far, by which a repeated one is known. */
  pieces = 0;
  #header: ExportHeader | undefined;
  readonly #sections: Section[] = [];
  #partialLine: Buffer[] = [];
  #rowBytes = 0;
  #stage: 'rows' | 'blobs' | 'ended' = 'rows';

  /** `needsBlobs` is called after the last row, so that a rejected file stores no blob. */
  async add(
    piece: Buffer,
    blobs: Blobs,
    needsBlobs: (contents: ExportContents) => Promise<boolean>,
  ): Promise<void> {
    this.pieces++;
    for (const line of this.#splitLines(piece)) {
      if (this.#stage === 'ended') return;
      const json = parseJson(line);
      if (!this.#header) {
        this.#header = parseHeader(json);
        continue;
      }
      const { data } = bodyLine.safeParse(json);
      if (!data) throw createDamagedFileError('a line is of no known kind');
      if ('end' in data) this.#stage = 'ended';
      else if ('blob' in data) {
        if (this.#stage === 'rows') this.#stage = (await needsBlobs(this.#getContents())) ? 'blobs' : 'ended';
        if (this.#stage === 'blobs' && (await blobs.put(Buffer.from(data.base64, 'base64'))) !== data.blob)
          throw createDamagedFileError('a stored file does not match its hash');
      } else if ('section' in data) this.#sections.push({ task: data.section, batches: [], index: [] });
      else {
        const section = this.#sections.at(-1);
        if (!section) throw createDamagedFileError('rows come before their section');
        if ((this.#rowBytes += line.length) > MAX_ROW_BYTES)
          throw createDamagedFileError('it is larger than any export');
        if ('table' in data) section.batches.push(data);
        else for (const note of data.index) section.index.push(note);
      }
    }
  }

  finish(): ExportContents {
    if (this.#stage !== 'ended') throw createDamagedFileError('its end is missing');
    return this.#getContents();
  }

  #getContents(): ExportContents {
    if (!this.#header) throw createDamagedFileError('it has no header');
    return { header: this.#header, sections: this.#sections };
  }

  *#splitLines(piece: Buffer): Iterable<Buffer> {
    let start = 0;
    for (let end; (end = piece.indexOf(NEWLINE, start)) >= 0; start = end + 1)
      yield Buffer.concat([...this.#partialLine.splice(0), piece.subarray(start, end)]);
    this.#partialLine.push(piece.subarray(start));
    if (this.#partialLine.reduce((sum, { length }) => sum + length, 0) > MAX_LINE_BYTES)
      throw createDamagedFileError('a line has no end');
  }
}
