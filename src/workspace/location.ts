import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { computeSha256 } from '../common/sha256.ts';
import { getDeskDirectory } from '../protocol/desk-directory.ts';
import { fingerprintFiles, queryGit } from './git-query.ts';
import { findRoot, inspectGitDirectory, inspectWorktree, resolveRealPath } from './repository-layout.ts';
import type { GitDirectories } from './repository-layout.ts';

/** The git directories are absent outside a repository. */
export interface RepositoryLocation extends Partial<GitDirectories> {
  /** The main worktree or, for a bare repository, the directory that stands for it. */
  root: string;
  worktree: string;
  /** Why git cannot open the repository that `worktree` refers to. */
  error?: string;
}

export function isHomeOrFileSystemRoot(directory: string): boolean {
  return directory === dirname(directory) || directory === resolveRealPath(homedir());
}

function locateRepository(directory: string): RepositoryLocation | undefined {
  const directories = inspectWorktree(directory) ?? inspectGitDirectory(directory);
  if (!directories) return undefined;
  if ('error' in directories) return { root: directory, worktree: directory, error: directories.error };
  const root = findRoot(directory, directories);
  return { ...directories, root, worktree: directory === directories.commonDirectory ? root : directory };
}

/** Walks up from `cwd` to a repository, or to a desk that is in none. */
export function resolveLocation(cwd: string): RepositoryLocation {
  const start = fs.realpathSync.native(cwd);
  for (let directory = start; ; directory = dirname(directory)) {
    const repository = locateRepository(directory);
    if (repository) return repository;
    // A desk in the home directory would otherwise collect every project below it that does not use git.
    if (fs.existsSync(getDeskDirectory(directory)) && !isHomeOrFileSystemRoot(directory))
      return { root: directory, worktree: directory };
    if (directory === dirname(directory)) return { root: start, worktree: start };
  }
}

/** The branch that is checked out, or a short commit id when none is. */
export function readCurrentBranch({ worktree, gitDir }: RepositoryLocation): string | undefined {
  if (!gitDir) return undefined;
  const fingerprint = fingerprintFiles([join(gitDir, 'HEAD'), join(gitDir, 'reftable', 'tables.list')]);
  const queryWorktree = (...args: string[]) =>
    queryGit(worktree, [`--git-dir=${gitDir}`, ...args], fingerprint);
  const { lines, error } = queryWorktree('symbolic-ref', '--quiet', 'HEAD');
  if (error !== undefined) return undefined;
  return (
    lines[0]?.replace(/^refs\/heads\//, '') ??
    queryWorktree('rev-parse', '--verify', '--quiet', 'HEAD').lines[0]?.slice(0, 8)
  );
}

/** Changes when a linked worktree is added, moved or removed. Undefined when the repository has none. */
function fingerprintWorktrees(commonDirectory: string | undefined): string | undefined {
  const registry = commonDirectory && join(commonDirectory, 'worktrees');
  if (!registry || !fs.existsSync(registry)) return undefined;
  const files = fs
    .readdirSync(registry, { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? [join(registry, entry.name, 'gitdir')] : []));
  return files.length > 0 ? computeSha256(fingerprintFiles(files)).slice(0, 16) : undefined;
}

/** Where `directory` is in the repository at `root`. Undefined outside it. */
export function findWorktreeLocation(root: string, directory: string) {
  if (!fs.existsSync(directory)) return undefined;
  const location = resolveLocation(directory);
  if (location.root !== root && !(fs.existsSync(root) && location.root === resolveLocation(root).root))
    return undefined;
  const { worktree, gitDir, commonDirectory } = location;
  return {
    worktree,
    cwd: directory,
    branch: readCurrentBranch(location),
    isLinked: gitDir !== commonDirectory,
    worktreesFingerprint: fingerprintWorktrees(commonDirectory),
  };
}

function listLinkedWorktrees(commonDirectory: string | undefined): { worktree: string; gitDir: string }[] {
  const fingerprint = fingerprintWorktrees(commonDirectory);
  if (!commonDirectory || !fingerprint) return [];
  const args = [`--git-dir=${commonDirectory}`, 'worktree', 'list', '--porcelain'];
  const paths = queryGit(commonDirectory, args, fingerprint).lines.flatMap(
    (line) => /^worktree (.+)$/.exec(line)?.[1] ?? [],
  );
  // Git lists the main worktree first. A copied repository still lists the worktrees of the original.
  return paths.slice(1).flatMap((path) => {
    const worktree = resolveRealPath(path);
    const directories = worktree ? inspectWorktree(worktree) : undefined;
    const isLinked =
      directories && 'gitDir' in directories && directories.commonDirectory === commonDirectory;
    return worktree && isLinked ? [{ worktree, gitDir: directories.gitDir }] : [];
  });
}

/** The root, then every linked worktree that still exists and points back at the repository. */
export function listWorktrees(root: string): string[] {
  const repository = locateRepository(root);
  const linked = listLinkedWorktrees(repository?.commonDirectory);
  return [repository?.root ?? root, ...linked.map(({ worktree }) => worktree)];
}

/** Each linked worktree, with an id that survives `git worktree move`. */
export function identifyWorktrees(root: string): { id: string; worktree: string }[] {
  return listLinkedWorktrees(locateRepository(root)?.commonDirectory).map(({ worktree, gitDir }) => {
    // Git gives a removed worktree's name to the next one, and writes `commondir` only at creation.
    const createdAt = fs.statSync(join(gitDir, 'commondir'), { throwIfNoEntry: false })?.mtimeMs;
    return { id: `${basename(gitDir)} ${createdAt}`, worktree };
  });
}
