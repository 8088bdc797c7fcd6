import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { DeskError } from '../../protocol/errors.ts';
import { encodePath, toFileSystemPath, type GitPath } from './git-path.ts';
import type { TreeEntry } from './object-store.ts';
import type { SnapshotStore } from './snapshot-store.ts';
import { formatFileStamp, MAX_TEXT_BYTES, snapshotCommit, statFile } from './snapshot.ts';
import type { LegacyTake, Snapshot } from './types.ts';

/** Format 1 identified a file by the SHA-1 of its bytes, or else by its size and modification time. */
function hasIdentity(worktree: string, path: GitPath, identity: string): boolean {
  const stat = statFile(worktree, path);
  if (!stat || stat.isDirectory()) return false;
  if (formatFileStamp(stat) === identity) return true;
  if (stat.size > MAX_TEXT_BYTES) return false;
  const file = toFileSystemPath(worktree, path);
  const bytes = stat.isSymbolicLink() ? fs.readlinkSync(file, 'buffer') : fs.readFileSync(file);
  return createHash('sha1').update(bytes).digest('hex') === identity;
}

/** Rebuilds the tree of a take that was recorded in desk format 1 and is returned after the upgrade. */
export async function convertLegacyTake(
  store: SnapshotStore,
  take: LegacyTake,
  end: Snapshot,
): Promise<Snapshot> {
  if (take.commit && !/^[\da-f]+$/.test(take.commit)) throw new DeskError('invalid', 'That is no commit.');
  const committed = await snapshotCommit(store, take.commit);
  const changes = await store.diffEntries(committed.tree, end.tree);
  const unreadFiles = new Map(end.unreadFiles);
  const entries: [GitPath, TreeEntry | null][] = [];
  for (const { path: name, side } of take.dirty) {
    const path = encodePath(name);
    const current = changes.get(path)?.after;
    if (!side) entries.push([path, null]);
    else if (current && hasIdentity(store.worktree, path, side.identity)) entries.push([path, current]);
    else if (side.text !== undefined && !unreadFiles.has(path)) {
      const oid = await store.readText(['hash-object', '-w', '--stdin', `--path=${name}`], {
        input: side.text,
      });
      entries.push([path, { oid, mode: side.mode ?? current?.mode ?? '100644' }]);
    }
  }
  const tree = await store.replaceEntries(committed.tree, entries);
  const dirtyPaths = entries.map(([path]) => path);
  // Format 1 recorded nothing about nested repositories, so they count as unchanged.
  return {
    ...committed,
    tree,
    branch: end.branch,
    dirtyPaths,
    unreadFiles: end.unreadFiles,
    nested: end.nested,
  };
}
