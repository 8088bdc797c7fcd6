import { resolveCommit } from '../git.ts';
import { isSecretPath } from '../secrets.ts';
import { describeChanges, type DescribedChange } from './description.ts';
import { decodePath, type GitPath } from './git-path.ts';
import { GITLINK_MODE, type TreeEntry } from './object-store.ts';
import type { SnapshotStore } from './snapshot-store.ts';
import { snapshotCommit, statFile } from './snapshot.ts';
import type { ChangedFile, FileContent, Snapshot, StoredCapture } from './types.ts';

export interface Comparison extends Pick<StoredCapture, 'paths' | 'excludedPaths' | 'dirtySubmodules'> {
  changes: { file: ChangedFile; content: FileContent }[];
  withheld: string[];
  notices: string[];
}

const getGitlink = (entry: TreeEntry | null | undefined) =>
  entry?.mode === GITLINK_MODE ? entry.oid : undefined;

/** Files that are too large to be in one of the trees are compared by size and modification time. */
function addUnreadFiles(
  result: Comparison,
  worktree: string,
  start: Snapshot,
  end: Snapshot,
  prefix: string,
) {
  const [before, after] = [new Map(start.unreadFiles), new Map(end.unreadFiles)];
  for (const path of new Set([...before.keys(), ...after.keys()])) {
    const isChanged = after.has(path) ? after.get(path) !== before.get(path) : !statFile(worktree, path);
    if (!isChanged) continue;
    const name = prefix + decodePath(path);
    result.excludedPaths.push(path);
    if (isSecretPath(name)) {
      result.withheld.push(name);
      continue;
    }
    let status: ChangedFile['status'] = 'modified';
    if (!before.has(path)) status = 'added';
    if (!after.has(path)) status = 'deleted';
    result.changes.push({
      file: { path: name, status, added: 0, removed: 0, omitted: 'large', isUncommitted: true },
      content: { before: before.has(path) ? {} : null, after: after.has(path) ? {} : null, patch: '' },
    });
  }
}

/** Undefined when the repository is gone, or lacks one of the commits. */
async function compareNested(
  store: SnapshotStore,
  path: GitPath,
  { start, end, gitlink }: { start?: Snapshot | null; end?: Snapshot | null; gitlink?: DescribedChange },
  prefix: string,
): Promise<Comparison | undefined> {
  const nestedStore = store.openNested(decodePath(path));
  if (!nestedStore || start === null || end === null) return undefined;
  const after =
    end ?? (await snapshotCommit(nestedStore, (await resolveCommit(nestedStore.worktree)) ?? null));
  // Of a repository that is new here, only what its remote lacks is the lane's work.
  const findStartCommit = async () =>
    getGitlink(gitlink?.before) ??
    (!gitlink && (await isSubmodule(store, path))
      ? after.commit
      : nestedStore.findMergeBase(after.commit, ...(await listRemoteTips(nestedStore))));
  const before = start ?? (await snapshotCommit(nestedStore, await findStartCommit()));
  return compareSnapshots(nestedStore, before, after, `${prefix}${decodePath(path)}/`);
}

async function listRemoteTips(store: SnapshotStore): Promise<string[]> {
  const args = [
    'for-each-ref',
    '--count=200',
    '--sort=-committerdate',
    '--format=%(objectname)',
    'refs/remotes',
  ];
  return (await store.readText(args)).split('\n').filter(Boolean);
}

async function isSubmodule(store: SnapshotStore, path: GitPath): Promise<boolean> {
  const entry = await store.readText(['--literal-pathspecs', 'ls-files', '--stage', '--', decodePath(path)]);
  return entry.startsWith(GITLINK_MODE);
}

async function addNestedChanges(
  result: Comparison,
  store: SnapshotStore,
  [start, end]: [Snapshot, Snapshot],
  described: DescribedChange[],
  prefix: string,
) {
  const [before, after] = [new Map(start.nested), new Map(end.nested)];
  const gitlinks = new Map(
    described.filter((change) => getGitlink(change.after)).map((change) => [change.path, change]),
  );
  for (const path of new Set([...before.keys(), ...after.keys(), ...gitlinks.keys()])) {
    const name = prefix + decodePath(path);
    const states = { start: before.get(path), end: after.get(path), gitlink: gitlinks.get(path) };
    const inner = await compareNested(store, path, states, prefix).catch(() => undefined);
    if (!inner) {
      const isGone = !statFile(store.worktree, path);
      result.notices.push(
        isGone
          ? `The repository ${name} was deleted.`
          : `Changes inside the repository ${name} could not be read.`,
      );
      continue;
    }
    const isInTree = gitlinks.has(path) || (await isSubmodule(store, path));
    if (!isInTree && !before.has(path)) result.notices.push(`${name} is a new repository inside this one.`);
    if (inner.changes.length + inner.withheld.length === 0) continue;
    result.changes = result.changes.concat(inner.changes);
    result.withheld.push(...inner.withheld);
    result.notices.push(...inner.notices);
    if (!isInTree) result.excludedPaths.push(path);
    else if (inner.changes.some(({ file }) => file.isUncommitted)) result.dirtySubmodules.push(path);
  }
}

/** All that differs between two snapshots, inside submodules and nested repositories too. */
export async function compareSnapshots(
  store: SnapshotStore,
  start: Snapshot,
  end: Snapshot,
  prefix = '',
): Promise<Comparison> {
  const described = await describeChanges(store, start.tree, end.tree, prefix);
  const result: Comparison = {
    changes: [],
    withheld: [],
    notices: [],
    paths: [],
    excludedPaths: [],
    dirtySubmodules: [],
  };
  const dirty = new Set(end.dirtyPaths);
  const [wasUnread, isUnread] = [new Map(start.unreadFiles), new Map(end.unreadFiles)];
  for (const { path, oldPath, file, content } of described) {
    if (isUnread.has(path)) continue;
    const paths = [...new Set([oldPath, path])];
    if (file.omitted === 'secret' && file.status !== 'deleted') {
      result.withheld.push(file.path);
      result.excludedPaths.push(...paths);
      continue;
    }
    const isUncommitted = paths.some((candidate) => dirty.has(candidate));
    result.paths.push(...paths);
    result.changes.push(
      wasUnread.has(path) && file.status === 'added'
        ? {
            file: { ...file, status: 'modified', added: 0, omitted: 'large', isUncommitted },
            content: { before: {}, after: {}, patch: '' },
          }
        : { file: { ...file, isUncommitted }, content },
    );
  }
  addUnreadFiles(result, store.worktree, start, end, prefix);
  await addNestedChanges(result, store, [start, end], described, prefix);
  result.changes.sort((a, b) => (a.file.path < b.file.path ? -1 : 1));
  return result;
}
