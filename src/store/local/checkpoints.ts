import fs from 'node:fs';
import { join } from 'node:path';
import { listDirectory, syncDirectory } from '../../common/directories.ts';
import type { Checkpoint } from '../storage.ts';
import {
  readFileNoFollow,
  rejectSymlink,
  renameWithRetry,
  quarantineFile,
  writeFileDurably,
} from './file-system.ts';
import {
  readFormatVersion,
  IMAGE_HEADER_BYTES,
  isFromNewerRelease,
  decodeCheckpoint,
  encodeCheckpoint,
} from './image.ts';
import type { OwnerClaim } from './owners.ts';
import { buildSegmentChain, listSegments, formatSegmentName } from './segments.ts';

export const STATE_FILE = 'state.db';

function listPreviousCheckpoints(directory: string): { name: string; owner: number; seq: number }[] {
  return listDirectory(directory)
    .flatMap((name) => {
      const match = /^previous-(\d+)-at-(\d+)\.db$/.exec(name);
      return match ? [{ name, owner: Number(match[1]), seq: Number(match[2]) }] : [];
    })
    .sort((a, b) => b.seq - a.seq);
}

export function hasCheckpoint(directory: string): boolean {
  return fs.existsSync(join(directory, STATE_FILE)) || listPreviousCheckpoints(directory).length > 0;
}

export function readImageHeader(path: string): Buffer {
  const header = Buffer.alloc(IMAGE_HEADER_BYTES);
  const fd = fs.openSync(path, 'r');
  try {
    fs.readSync(fd, header);
  } finally {
    fs.closeSync(fd);
  }
  return header;
}

export function hasNewerFormat(directory: string, format: number): boolean {
  const path = join(directory, STATE_FILE);
  if (!fs.existsSync(path)) return false;
  rejectSymlink(path);
  return (
    readFormatVersion(readImageHeader(path)) > format && isFromNewerRelease(readFileNoFollow(path), format)
  );
}

export interface CheckpointReadResult {
  checkpoint: Checkpoint | undefined;
  /** Whether `state.db` itself is that checkpoint. */
  isCurrent: boolean;
  damage: string[];
}

/** Reads the latest intact checkpoint. */
export function readLocalCheckpoint(directory: string): CheckpointReadResult {
  const damage: string[] = [];
  for (const name of [STATE_FILE, ...listPreviousCheckpoints(directory).map((previous) => previous.name)]) {
    const path = join(directory, name);
    if (!fs.existsSync(path)) continue;
    const checkpoint = decodeCheckpoint(readFileNoFollow(path));
    if (checkpoint) return { checkpoint, isCurrent: name === STATE_FILE, damage };
    damage.push(`${name} was damaged and has been rebuilt from the journal. ${quarantineFile(path)}`);
  }
  return { checkpoint: undefined, isCurrent: false, damage };
}

/** A replaced host checks its ownership before it renames. Removing its temporary file makes that rename fail. */
export function removeTemporaryFiles(directory: string, beforeOwner: number): void {
  for (const name of listDirectory(directory)) {
    const owner = /^draft-(\d+)\.(?:db|log)$/.exec(name)?.[1];
    if (owner && Number(owner) < beforeOwner) fs.rmSync(join(directory, name), { force: true });
  }
}

/** Replaces `state.db`. The one that it replaces, at `currentSeq` if it is intact, is kept with its journal. */
export async function writeLocalCheckpoint(
  directory: string,
  claim: OwnerClaim,
  checkpoint: Checkpoint,
  currentSeq: number | undefined,
): Promise<void> {
  const temporaryPath = join(directory, `draft-${claim.number}.db`);
  const statePath = join(directory, STATE_FILE);
  try {
    await writeFileDurably(temporaryPath, encodeCheckpoint(checkpoint));
    claim.confirm();
    const previous = join(directory, `previous-${claim.number}-at-${currentSeq}.db`);
    if (currentSeq !== undefined && fs.existsSync(statePath) && !fs.existsSync(previous)) {
      // Some file systems have no hard links.
      await fs.promises.link(statePath, previous).catch(() => fs.promises.copyFile(statePath, previous));
    }
    await renameWithRetry(temporaryPath, statePath);
    syncDirectory(directory);
  } finally {
    await fs.promises.rm(temporaryPath, { force: true });
  }
  if (currentSeq !== undefined) await pruneObsoleteFiles(directory, claim, currentSeq);
}

async function pruneObsoleteFiles(directory: string, claim: OwnerClaim, previousSeq: number): Promise<void> {
  const segments = listSegments(directory);
  const needed = buildSegmentChain(segments).filter(({ end }) => end > previousSeq + 1);
  const neededNames = new Set(needed.map(formatSegmentName));
  const names = [
    ...listPreviousCheckpoints(directory).flatMap(({ name, seq }) => (seq < previousSeq ? [name] : [])),
    ...segments.map(formatSegmentName).filter((name) => !neededNames.has(name)),
  ];
  // Confirmed after listing, so that no successor's file can be on the list.
  claim.confirm();
  for (const name of names) await fs.promises.rm(join(directory, name), { force: true });
}
