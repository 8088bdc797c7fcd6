import fs from 'node:fs';
import { posix } from 'node:path';
import { DeskError } from '../../protocol/errors.ts';
import { parseGitStatus, STATUS_ARGUMENTS, type GitStatus } from '../git-status.ts';
import { resolveCommit, runGit } from '../git.ts';
import { isReservedPath } from '../paths.ts';
import { decodePath, joinNul, toFileSystemPath, type GitPath } from './git-path.ts';
import { GITLINK_MODE } from './object-store.ts';
import type { SnapshotStore } from './snapshot-store.ts';
import type { Snapshot } from './types.ts';

export const MAX_TEXT_BYTES = 2 * 2 ** 20;
const MAX_UNTRACKED_BYTES = 256 * 2 ** 20;
const MAX_FILES_WITHOUT_GIT = 5000;
const TIMEOUT_WITHOUT_GIT_MS = 5000;

export interface SnapshotOptions {
  /** The snapshot that this one will be compared with. Without it, untracked files too large to diff are not read. */
  baseline?: Pick<Snapshot, 'untrackedPaths' | 'unreadFiles' | 'nested'>;
  /** Paths that are read whatever their size. */
  requiredPaths?: GitPath[];
}

export function statFile(worktree: string, path: GitPath): fs.Stats | undefined {
  try {
    return fs.lstatSync(toFileSystemPath(worktree, path));
  } catch {
    return undefined;
  }
}

export const formatFileStamp = ({ size, mtimeMs }: fs.Stats): string => `${size}@${mtimeMs}`;

function isReadable(worktree: string, path: GitPath): boolean {
  try {
    fs.accessSync(toFileSystemPath(worktree, path), fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

async function readStatus(store: SnapshotStore): Promise<GitStatus> {
  const args = [...STATUS_ARGUMENTS, '--ignore-submodules=none'];
  if (store.hasRepository) return parseGitStatus(await store.readRecords(args));
  const records = await store.readRecords(args, { timeoutMs: TIMEOUT_WITHOUT_GIT_MS }).catch(() => undefined);
  const entries = records && parseGitStatus(records).entries;
  if (entries && entries.length <= MAX_FILES_WITHOUT_GIT) return { entries };
  throw new DeskError(
    'too_large',
    'Outside a repository, changes are captured for up to 5,000 files, and git must be installed.',
  );
}

/** The untracked files that stay out of the tree, so that a directory of data sets is not copied at each take. */
function selectUnreadFiles(
  worktree: string,
  paths: GitPath[],
  { baseline, requiredPaths = [] }: SnapshotOptions,
) {
  const required = new Set([...requiredPaths, ...(baseline?.untrackedPaths ?? [])]);
  const baselineStamps = new Map(baseline?.unreadFiles);
  const files = paths.flatMap((path) => {
    const stat = statFile(worktree, path);
    return stat?.isFile() ? [{ path, size: stat.size, stamp: formatFileStamp(stat) }] : [];
  });
  const unreadFiles = new Map<GitPath, string>();
  let remainingBytes = MAX_UNTRACKED_BYTES;
  for (const { path, size, stamp } of files.sort((a, b) => a.size - b.size)) {
    const isNeeded = baseline ? baselineStamps.get(path) !== stamp : size <= MAX_TEXT_BYTES;
    const isSelected = required.has(path) || (isNeeded && size <= remainingBytes);
    if (!isSelected || !isReadable(worktree, path)) unreadFiles.set(path, stamp);
    else if (!required.has(path)) remainingBytes -= size;
  }
  return unreadFiles;
}

/** Git refuses a path below a symbolic link. `update-index --replace` removes it when the link is added. */
function omitPathsBelowLinks(worktree: string, paths: GitPath[]): GitPath[] {
  const listed = new Set(paths);
  const isBelowLink = (path: GitPath): boolean => {
    const parent = posix.dirname(path);
    if (parent === '.') return false;
    return (listed.has(parent) && !statFile(worktree, parent)?.isDirectory()) || isBelowLink(parent);
  };
  return [...listed].filter((path) => !isBelowLink(path));
}

async function listChanges(store: SnapshotStore, options: SnapshotOptions) {
  const { worktree } = store;
  const { commit = null, branch, entries: allEntries } = await readStatus(store);
  const entries = allEntries.filter(({ path }) => !isReservedPath(path));
  const tracked = entries.filter((entry) => entry.sort !== 'untracked');
  const others = entries.filter((entry) => entry.sort === 'untracked').map(({ path }) => path);
  const untrackedFiles = others.filter((path) => !path.endsWith('/'));
  const unreadFiles = selectUnreadFiles(worktree, untrackedFiles, options);
  const untrackedPaths = untrackedFiles.filter((path) => !unreadFiles.has(path));
  // A staged deletion is in the index already. If the file is still there and not ignored, it is listed as untracked.
  const unstaged = tracked.filter(({ sort, change }) => sort === 'unmerged' || change !== 'D.');
  const dirtyPaths = [...new Set([...tracked.map(({ path }) => path), ...untrackedPaths])];
  const repositories = new Map<GitPath, boolean>([
    ...others.filter((path) => path.endsWith('/')).map((path) => [path.slice(0, -1), false] as const),
    ...tracked.filter(({ diskMode }) => diskMode === GITLINK_MODE).map(({ path }) => [path, true] as const),
  ]);
  const hasStagedChanges = tracked.some(({ change }) => !change.startsWith('.'));
  const pathsToStage = omitPathsBelowLinks(worktree, [
    ...unstaged.map(({ path }) => path),
    ...untrackedPaths,
  ]);
  return {
    commit,
    branch,
    dirtyPaths,
    untrackedPaths,
    unreadFiles,
    repositories,
    hasStagedChanges,
    pathsToStage,
  };
}

/** Reads the index copy while `listing` is computed. Undefined when the worktree is clean. */
function writeTree(
  store: SnapshotStore,
  listing: ReturnType<typeof listChanges>,
): Promise<string | undefined> {
  return store.withIndex(store.indexFile, async (env) => {
    const input = listing.then(
      ({ pathsToStage }) => joinNul(pathsToStage),
      () => joinNul([]),
    );
    const args = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    // If both fail, the listing's error names the cause.
    await store.readBytes(args, { env, input }).finally(() => listing);
    if ((await listing).dirtyPaths.length === 0) return undefined;
    return store.readText(['write-tree', '--missing-ok'], { env });
  });
}

/** A repository that was unpacked or copied here brings its own config, and git would run the filters in it. */
async function definesCommands(worktree: string): Promise<boolean> {
  const pattern = String.raw`^(filter\.|merge\..*\.driver|core\.sshcommand|remote\..*\.(uploadpack|promisor)|extensions\.partialclone)`;
  const { stdout } = await runGit(worktree, [
    'config',
    '--show-scope',
    '--name-only',
    '--get-regexp',
    pattern,
  ]);
  return /^(?:local|worktree)\s/m.test(stdout.toString());
}

/** Null for a repository that cannot be read, and undefined for a worktree, whose changes are another lane's. */
async function snapshotNested(
  store: SnapshotStore,
  path: GitPath,
  isSubmodule: boolean,
  options: SnapshotOptions,
) {
  try {
    const nestedStore = store.openNested(decodePath(path));
    if (!nestedStore) return null;
    if (!isSubmodule && nestedStore.worktreeId !== '') return undefined;
    if (!isSubmodule && (await definesCommands(nestedStore.worktree))) return null;
    const baseline = options.baseline && (new Map(options.baseline.nested).get(path) ?? EMPTY_BASELINE);
    const snapshot = await takeSnapshot(nestedStore, { baseline });
    await nestedStore.retainObjects(snapshot);
    return snapshot;
  } catch {
    return null;
  }
}

export const EMPTY_BASELINE = { untrackedPaths: [], unreadFiles: [], nested: [] };

/** The worktree as `git add --all` would stage it, written through a copy of the index. */
export async function takeSnapshot(store: SnapshotStore, options: SnapshotOptions = {}): Promise<Snapshot> {
  const listing = listChanges(store, options);
  // A return usually has uncommitted files, and a take usually has none.
  const writesTree = options.baseline !== undefined || (await listing).dirtyPaths.length > 0;
  const [writtenTree, committedTree, mergeHead] = await Promise.all([
    writesTree ? writeTree(store, listing) : undefined,
    listing.then(({ commit, dirtyPaths }) => (dirtyPaths.length === 0 ? store.resolveTree(commit) : '')),
    listing.then(({ hasStagedChanges }) =>
      hasStagedChanges ? resolveCommit(store.worktree, 'MERGE_HEAD') : undefined,
    ),
  ]);
  const { commit, branch, dirtyPaths, untrackedPaths, unreadFiles, repositories } = await listing;
  const nested: Snapshot['nested'] = [];
  for (const [path, isSubmodule] of repositories) {
    const snapshot = await snapshotNested(store, path, isSubmodule, options);
    if (snapshot !== undefined) nested.push([path, snapshot]);
  }
  return {
    tree: writtenTree ?? committedTree,
    commit,
    mergeHead: mergeHead ?? null,
    branch: branch === undefined ? null : decodePath(branch),
    dirtyPaths,
    untrackedPaths,
    unreadFiles: [...unreadFiles],
    nested,
  };
}

/** A commit as the snapshot of a worktree that has nothing uncommitted. */
export async function snapshotCommit(store: SnapshotStore, commit: string | null): Promise<Snapshot> {
  const tree = await store.resolveTree(commit);
  return { ...EMPTY_BASELINE, tree, commit, mergeHead: null, branch: null, dirtyPaths: [] };
}
