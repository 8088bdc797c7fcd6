import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { hasErrorCode } from '../common/errors.ts';
import { fingerprintFiles, queryGit } from './git-query.ts';

export interface GitDirectories {
  /** The git directory of one worktree. */
  gitDir: string;
  /** The git directory that all worktrees of the repository share. */
  commonDirectory: string;
}

/** After `git init --separate-git-dir`, git does not know the main worktree's path. This file records it. */
const MAIN_WORKTREE_FILE = 'handoff-desk-main-worktree';

export function resolveRealPath(path: string): string | undefined {
  return fs.existsSync(path) ? fs.realpathSync.native(path) : undefined;
}

function queryGitDirectories(directory: string, dependency: string): GitDirectories | { error: string } {
  const args = ['rev-parse', '--git-dir', '--git-common-dir'];
  const { lines, error } = queryGit(directory, args, fingerprintFiles([dependency]));
  const [gitDir, commonDirectory] = lines.map((line) => resolveRealPath(resolve(directory, line)));
  if (gitDir && commonDirectory) return { gitDir, commonDirectory };
  return { error: error ?? 'Its git directory was moved or deleted.' };
}

/** Undefined unless `directory` has a `.git` entry. Git is started only when that entry is a file. */
export function inspectWorktree(directory: string): GitDirectories | { error: string } | undefined {
  const dotGit = join(directory, '.git');
  const stat = fs.statSync(dotGit, { throwIfNoEntry: false });
  if (!stat) return undefined;
  if (!stat.isDirectory()) return queryGitDirectories(directory, dotGit);
  if (!fs.existsSync(join(dotGit, 'HEAD'))) return undefined;
  const gitDir = fs.realpathSync.native(dotGit);
  return { gitDir, commonDirectory: gitDir };
}

/** Undefined unless `directory` is itself a common git directory, such as a bare repository. */
export function inspectGitDirectory(directory: string): GitDirectories | undefined {
  if (!['HEAD', 'objects', 'refs'].every((name) => fs.existsSync(join(directory, name)))) return undefined;
  const result = queryGitDirectories(directory, join(directory, 'HEAD'));
  return 'gitDir' in result && result.gitDir === directory ? result : undefined;
}

function verifyMainWorktree(candidate: string | undefined, commonDirectory: string): string | undefined {
  const path = candidate && resolveRealPath(resolve(commonDirectory, candidate));
  const directories = path ? inspectWorktree(path) : undefined;
  return directories && 'gitDir' in directories && directories.gitDir === commonDirectory ? path : undefined;
}

function readRecordedMainWorktree(commonDirectory: string): string | undefined {
  const file = join(commonDirectory, MAIN_WORKTREE_FILE);
  return fs.existsSync(file) ? verifyMainWorktree(fs.readFileSync(file, 'utf8'), commonDirectory) : undefined;
}

/** The parent in an ordinary repository, and `core.worktree` in a submodule. */
function deriveMainWorktree(commonDirectory: string): string | undefined {
  const parent = verifyMainWorktree(dirname(commonDirectory), commonDirectory);
  if (parent) return parent;
  const args = [`--git-dir=${commonDirectory}`, 'config', '--local', '--get', 'core.worktree'];
  const { lines } = queryGit(commonDirectory, args, fingerprintFiles([join(commonDirectory, 'config')]));
  return verifyMainWorktree(lines[0], commonDirectory);
}

/**
 * The repository's root, as seen from `worktree`: the directory whose `.git` entry leads to the common directory or,
 * where there is none, the bare repository itself.
 */
export function findRoot(worktree: string, { gitDir, commonDirectory }: GitDirectories): string {
  const recorded = readRecordedMainWorktree(commonDirectory);
  if (recorded) return recorded;
  if (commonDirectory === join(worktree, '.git')) return worktree;
  const derived = deriveMainWorktree(commonDirectory);
  if (gitDir !== commonDirectory || worktree === commonDirectory) return derived ?? commonDirectory;
  try {
    if (derived !== worktree) fs.writeFileSync(join(commonDirectory, MAIN_WORKTREE_FILE), worktree);
  } catch (error) {
    if (!hasErrorCode(error, 'EROFS', 'EACCES', 'EPERM', 'ENOSPC')) throw error;
  }
  return worktree;
}
