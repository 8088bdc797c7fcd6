import type { Checkpoint } from '../storage.ts';
import { computeChecksum } from './file-system.ts';

// `state.db` must stay a plain SQLite file, so its position and checksum go in header fields that SQLite
// leaves to the application or only ever counts up.
const CHANGE_COUNTER = 24;
const USER_VERSION = 60;
const APPLICATION_ID = 68;
const VERSION_VALID_FOR = 92;
export const IMAGE_HEADER_BYTES = 100;
const MAGIC = 'SQLite format 3\0';

function computeImageChecksum(file: Buffer): string {
  return computeChecksum(file.subarray(0, APPLICATION_ID), file.subarray(APPLICATION_ID + 4));
}

export function encodeCheckpoint({ seq, image }: Checkpoint): Buffer {
  const file = Buffer.from(image.buffer, image.byteOffset, image.length);
  file.writeUInt32BE(seq, CHANGE_COUNTER);
  file.writeUInt32BE(seq, VERSION_VALID_FOR);
  file.write(computeImageChecksum(file), APPLICATION_ID, 'hex');
  return file;
}

/** Returns undefined if the checksum of `file` does not match. */
export function decodeCheckpoint(file: Buffer): Checkpoint | undefined {
  if (file.length < IMAGE_HEADER_BYTES) return undefined;
  if (file.toString('hex', APPLICATION_ID, APPLICATION_ID + 4) !== computeImageChecksum(file))
    return undefined;
  return { seq: file.readUInt32BE(CHANGE_COUNTER), image: file };
}

export function readFormatVersion(header: Buffer): number {
  return header.readUInt32BE(USER_VERSION);
}

/** Whether a later release wrote this file, as opposed to a flipped bit raising its format. */
export function isFromNewerRelease(file: Buffer, format: number): boolean {
  if (file.length < IMAGE_HEADER_BYTES || file.toString('latin1', 0, MAGIC.length) !== MAGIC) return false;
  const repaired = Buffer.from(file);
  for (let version = 1; version <= format; version++) {
    repaired.writeUInt32BE(version, USER_VERSION);
    if (decodeCheckpoint(repaired)) return false;
  }
  return true;
}
