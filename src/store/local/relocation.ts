// Moves a desk between directories. The source is claimed, which stops its host; its files are duplicated into a
// draft directory; one rename publishes the draft; and only then are the source's files deleted. After a kill before
// that rename the move starts again, and after it a marker file in both directories shows that only deletion remains.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listDirectory, syncDirectory } from '../../common/directories.ts';
import { hasErrorCode } from '../../common/errors.ts';
import { hasCheckpoint, removeTemporaryFiles } from './checkpoints.ts';
import { rejectSymlink, renameWithRetry } from './file-system.ts';
import { findReplaceableOwner } from './local-storage.ts';
import { OwnerClaim, type Owner } from './owners.ts';
import { listSegments } from './segments.ts';

const STORED_FILE = /^(?:state\.db|ids|previous-.*\.db|journal-.*\.log|damaged-.*)$/;
const MARKER_PREFIX = 'move-';

export function containsDesk(directory: string): boolean {
  return hasCheckpoint(directory) || listSegments(directory).length > 0;
}

function listMarkers(directory: string): string[] {
  return listDirectory(directory).filter((name) => name.startsWith(MARKER_PREFIX));
}

/** Beside a desk in `destination`, a `state.db` without a journal is only the workspace's copy of it. */
export function needsRelocation(source: string, destination: string): boolean {
  if (!fs.lstatSync(source, { throwIfNoEntry: false })?.isDirectory() && containsDesk(destination))
    return false;
  if (listSegments(source).length > 0 || listMarkers(source).length > 0) return true;
  return !containsDesk(destination) && hasCheckpoint(source);
}

/** Where the move with this marker puts its desk when `destination` already has one. */
function getSecondDeskDirectory(destination: string, marker: string): string {
  return join(destination, `second-desk-${marker.slice(MARKER_PREFIX.length)}`);
}

/** Links where the file system can, because blobs may total gigabytes. */
async function duplicateFile(from: string, to: string): Promise<void> {
  try {
    await fs.promises.link(from, to);
  } catch {
    await fs.promises.copyFile(from, to);
    const copy = await fs.promises.open(to, 'r+');
    await copy.sync().finally(() => copy.close());
  }
}

async function duplicateFiles(source: string, stagingDirectory: string, pattern: RegExp): Promise<void> {
  fs.mkdirSync(stagingDirectory);
  rejectSymlink(source);
  for (const name of listDirectory(source).filter((entry) => pattern.test(entry))) {
    rejectSymlink(join(source, name));
    await duplicateFile(join(source, name), join(stagingDirectory, name)).catch((error: unknown) => {
      // The replaced host may still be pruning files that its latest checkpoint made unnecessary.
      if (!hasErrorCode(error, 'ENOENT') || fs.existsSync(join(source, name))) throw error;
    });
  }
  syncDirectory(stagingDirectory);
}

/** Each is renamed first, so that a host which was frozen during its move cannot publish a half-deleted draft. */
function removeStagingDirectories(destination: string): void {
  const parent = dirname(destination);
  const prefix = `${basename(destination)}.draft-`;
  for (const name of listDirectory(parent).filter((entry) => entry.startsWith(prefix))) {
    const discarded = join(parent, prefix + randomUUID());
    fs.renameSync(join(parent, name), discarded);
    fs.rmSync(discarded, { recursive: true, force: true });
  }
}

async function publishCopy(source: string, destination: string, claim: OwnerClaim): Promise<string> {
  const id = randomUUID().slice(0, 8);
  const marker = MARKER_PREFIX + id;
  const stagingDirectory = `${destination}.draft-${id}`;
  try {
    await duplicateFiles(source, stagingDirectory, STORED_FILE);
    await duplicateFiles(join(source, 'blobs'), join(stagingDirectory, 'blobs'), /./);
    for (const directory of [source, stagingDirectory]) {
      fs.writeFileSync(join(directory, marker), '', { flag: 'wx' });
      syncDirectory(directory);
    }
    claim.confirm();
    const target = containsDesk(destination) ? getSecondDeskDirectory(destination, marker) : destination;
    // Without a journal or a checkpoint, it holds only the blobs of a first write that failed.
    if (target === destination) fs.rmSync(destination, { recursive: true, force: true });
    await renameWithRetry(stagingDirectory, target);
    syncDirectory(dirname(target));
    return target;
  } finally {
    fs.rmSync(stagingDirectory, { recursive: true, force: true });
  }
}

function findPublishedCopy(source: string, destination: string): string | undefined {
  return listMarkers(source).flatMap((marker) =>
    [destination, getSecondDeskDirectory(destination, marker)].filter((directory) =>
      fs.existsSync(join(directory, marker)),
    ),
  )[0];
}

/** The owner file stays: it keeps the replaced host, and any program of an earlier format, out of `source`. */
function deleteOriginal(source: string, copy: string): void {
  for (const name of listDirectory(source)) {
    if (STORED_FILE.test(name) || name === 'blobs' || name.startsWith('draft-'))
      fs.rmSync(join(source, name), { recursive: true, force: true });
  }
  for (const directory of [source, copy]) {
    syncDirectory(source);
    for (const marker of listMarkers(directory)) fs.rmSync(join(directory, marker), { force: true });
  }
}

/**
 * Moves the desk in `source` to `destination` or, if a desk is there already, to a subdirectory of it. Returns the
 * directory that it is now in. `mayReplace` rejects when the source's owner must not be replaced.
 */
export async function relocateDesk(
  source: string,
  destination: string,
  self: Owner,
  mayReplace: (owner: Owner) => Promise<void>,
): Promise<string> {
  rejectSymlink(source);
  const claim = new OwnerClaim(source, await findReplaceableOwner(source, self, mayReplace), self);
  try {
    removeTemporaryFiles(source, claim.number);
    claim.prunePredecessors();
    removeStagingDirectories(destination);
    const copy = findPublishedCopy(source, destination) ?? (await publishCopy(source, destination, claim));
    deleteOriginal(source, copy);
    return copy;
  } finally {
    claim.release();
  }
}
