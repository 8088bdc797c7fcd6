import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { syncDirectory } from '../common/directories.ts';
import { hasErrorCode, getErrorMessage } from '../common/errors.ts';
import { parseTrustedJson } from '../common/json.ts';
import { DeskError } from '../protocol/errors.ts';
import { EXPORT_FILE_TYPE, type ExportFileHeader } from '../protocol/export-file.ts';

const CHUNK_BYTES = 4 * 2 ** 20;

const createNotAnExportError = (file: string) =>
  new DeskError('invalid', `${file} is not a Handoff Desk export. Name a file that export or archive wrote.`);

/** Yields the decompressed content in chunks that fit a request, each with the fraction of the file read so far. */
export async function* readExportChunks(file: string): AsyncIterable<{ piece: Buffer; fraction: number }> {
  const stat = fs.statSync(file, { throwIfNoEntry: false });
  if (!stat) throw new DeskError('not_found', `There is no file ${file}.`);
  if (!stat.isFile() || stat.size === 0) throw createNotAnExportError(file);
  const source = fs.createReadStream(file);
  let isGzip: boolean | undefined;
  source.once('data', (chunk) => (isGzip = chunk.length < 2 || (chunk[0] === 0x1f && chunk[1] === 0x8b)));
  const decompressed = source.pipe(createGunzip({ chunkSize: CHUNK_BYTES / 4 }));
  source.on('error', (error) => decompressed.destroy(error));
  const chunks: Buffer[] = [];
  let bytes = 0;
  const flushChunks = () => ({
    piece: Buffer.concat(chunks.splice(0)),
    fraction: source.bytesRead / stat.size,
  });
  try {
    for await (const chunk of decompressed as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((bytes += chunk.length) < CHUNK_BYTES) continue;
      bytes = 0;
      yield flushChunks();
    }
    if (bytes > 0) yield flushChunks();
  } catch (error) {
    if (isGzip === false) throw createNotAnExportError(file);
    if (!hasErrorCode(error, 'Z_DATA_ERROR', 'Z_BUF_ERROR')) throw error;
    throw new DeskError(
      'invalid',
      `${file} is damaged or cut short (${getErrorMessage(error)}). Copy or export it again.`,
    );
  } finally {
    source.destroy();
  }
}

/** Reads the file to the checksum at its end, and returns its header. */
export async function verifyExportFile(file: string): Promise<ExportFileHeader> {
  let header: ExportFileHeader | undefined;
  for await (const { piece } of readExportChunks(file)) {
    if (header) continue;
    const line = piece.subarray(0, Math.max(0, piece.indexOf('\n'))).toString();
    if (!line.startsWith(`{"file":"${EXPORT_FILE_TYPE}"`)) break;
    header = parseTrustedJson<ExportFileHeader>(line);
  }
  if (!header) throw createNotAnExportError(file);
  return header;
}

/** Writes `file` atomically. It is on disk when this resolves. */
export async function writeFileAtomically(
  file: string,
  text: AsyncIterable<string> | string[],
  isCompressed: boolean,
): Promise<void> {
  const temporaryPath = `${file}.${randomUUID()}.part`;
  try {
    fs.mkdirSync(dirname(file), { recursive: true });
    const target = fs.createWriteStream(temporaryPath, { flush: true });
    await (isCompressed ? pipeline(text, createGzip({ level: 3 }), target) : pipeline(text, target));
    fs.renameSync(temporaryPath, file);
  } finally {
    fs.rmSync(temporaryPath, { force: true });
  }
  syncDirectory(dirname(file));
}
