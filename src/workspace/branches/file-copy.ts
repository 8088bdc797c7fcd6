import { constants, existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { decodeText } from '../../common/decode.ts';
import { execGit, runGit, splitNul } from '../git.ts';
import { isReservedPath } from '../paths.ts';

const INCLUDE_FILE = '.worktreeinclude';
const COPY_CONCURRENCY = 32;

/** The files that `.worktreeinclude` names, in the syntax of `.gitignore`, and that git ignores. */
export async function listIncludedFiles(worktree: string): Promise<string[]> {
  const file = join(worktree, INCLUDE_FILE);
  if (!existsSync(file)) return [];
  const patterns = decodeText(await fs.readFile(file))
    .split(/\r\n?|\n/)
    // Git trims a line of a file by itself, but takes an argument as it is.
    .map((line) => line.replace(/(?<!\\)[ \t]+$/, ''))
    .filter((line) => line && !line.startsWith('#'));
  if (patterns.length === 0) return [];
  const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
  const matchedPaths = splitNul(
    await execGit(worktree, ['ls-files', '-z', '--others', '--ignored', ...excludes]),
  );
  // The dot keeps a name that starts with a colon from being read as a pathspec.
  const input = matchedPaths.map((path) => `./${path}\0`).join('');
  const ignored = await runGit(worktree, ['check-ignore', '-z', '--stdin'], { input });
  return splitNul(ignored.stdout.toString())
    .map((path) => path.slice(2))
    .filter((path) => !path.endsWith('/') && !isReservedPath(path));
}

/** Refuses to go through a link, which could lead out of the worktree. */
async function isPlainDirectory(worktree: string, directory: string): Promise<boolean> {
  if (directory === '.') return true;
  const stat = await fs.lstat(join(worktree, directory)).catch(() => undefined);
  return (stat?.isDirectory() ?? true) && isPlainDirectory(worktree, dirname(directory));
}

async function copyEntry(from: string, to: string, path: string): Promise<boolean> {
  const [source, copy] = [join(from, path), join(to, path)];
  const stat = await fs.lstat(source).catch(() => undefined);
  if (!stat || !(stat.isFile() || stat.isSymbolicLink())) return false;
  if (!(await isPlainDirectory(from, dirname(path))) || !(await isPlainDirectory(to, dirname(path))))
    return false;
  if (await fs.lstat(copy).catch(() => undefined)) return false;
  await fs.mkdir(dirname(copy), { recursive: true });
  if (stat.isSymbolicLink()) await fs.symlink(await fs.readlink(source), copy);
  else await fs.copyFile(source, copy, constants.COPYFILE_FICLONE);
  return true;
}

/** Copies files with their modes, and links as links. It overwrites nothing, and returns the copied paths. */
export async function copyFiles(from: string, to: string, paths: string[]): Promise<string[]> {
  const copied: string[] = [];
  for (let start = 0; start < paths.length; start += COPY_CONCURRENCY) {
    const batch = paths.slice(start, start + COPY_CONCURRENCY);
    const results = await Promise.all(batch.map((path) => copyEntry(from, to, path)));
    copied.push(...batch.filter((_, index) => results[index]));
  }
  return copied;
}
