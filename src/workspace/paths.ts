import fs from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { truncateToLine } from '../common/text.ts';
import { DESK_DIRECTORY } from '../protocol/desk-directory.ts';
import { DeskError } from '../protocol/errors.ts';
import { listWorktrees, resolveLocation } from './location.ts';
import { removeMention } from './pointer.ts';

/** Where relative paths start: the directory that the agent runs in, then the top of its worktree. */
export interface PathBase {
  worktree: string;
  cwd?: string;
}

export interface RepoPath {
  worktree: string;
  /** From the top of the worktree, with forward slashes. */
  path: string;
}

export function toAbsolutePath({ worktree, path }: RepoPath): string {
  return join(worktree, path);
}

/** Resolves the links in as much of the path as exists. */
function resolveExistingPrefix(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync.native(path);
  return dirname(path) === path ? path : join(resolveExistingPrefix(dirname(path)), basename(path));
}

export function isPathInside(directory: string, path: string): boolean {
  const relativePath = relative(directory, path);
  return relativePath.split(sep)[0] !== '..' && !isAbsolute(relativePath);
}

export function isReservedPath(path: string): boolean {
  return path.split('/').some((segment) => ['.git', DESK_DIRECTORY].includes(segment.toLowerCase()));
}

/** Resolves and validates a path from a caller. Every file read goes through this. The file need not exist. */
export function resolveInRepository(root: string, base: PathBase, rawPath: string): RepoPath {
  const displayPath = truncateToLine(rawPath, 200);
  const worktrees = listWorktrees(root);
  const baseDirectories = worktrees.includes(base.worktree)
    ? [base.cwd ?? base.worktree, base.worktree]
    : [root];
  const path = removeMention(rawPath, (name) =>
    baseDirectories.some((start) => fs.existsSync(join(start, name))),
  );
  // A file name keeps the Unicode normalization form that it was created with.
  const spellings = [path, path.normalize('NFC'), path.normalize('NFD')];
  const candidates = baseDirectories.flatMap((start) =>
    spellings.map((spelling) => resolve(start, spelling)),
  );
  const real = resolveExistingPrefix(
    candidates.find((candidate) => fs.existsSync(candidate)) ??
      candidates.find((candidate) => fs.existsSync(dirname(candidate))) ??
      resolve(baseDirectories.at(-1) ?? root, path),
  );
  const worktree = worktrees
    .filter((directory) => isPathInside(directory, real))
    .sort((a, b) => b.length - a.length)[0];
  if (!worktree || (/^[a-z]:\//i.test(path) && !isAbsolute(path))) {
    throw new DeskError(
      'forbidden',
      `${displayPath} is outside the repository. Give a path in one of its worktrees.`,
    );
  }
  const inside = relative(worktree, real).split(sep).join('/');
  // A git directory need not be named `.git`, and a bare one can contain its worktrees.
  const { commonDirectory } = fs.existsSync(worktree) ? resolveLocation(worktree) : {};
  const isInGitDirectory =
    commonDirectory && isPathInside(worktree, commonDirectory) && isPathInside(commonDirectory, real);
  if (isReservedPath(inside) || isInGitDirectory) {
    throw new DeskError(
      'forbidden',
      `${displayPath} belongs to git or to the desk. Give a file of the project.`,
    );
  }
  return { worktree, path: inside || '.' };
}
