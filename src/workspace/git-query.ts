// Starting git takes longer than a whole call to the desk, so questions about a repository's layout are cached. An
// answer is valid while the metadata of the files that git derives it from is unchanged. Their content is never read.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { findExecutable } from '../common/executables.ts';
import { createGitEnvironment } from './git.ts';

export interface QueryResult {
  /** Empty when git answers "none", or fails. */
  lines: string[];
  error?: string;
}

const TIMEOUT_MS = 10_000;
const cache = new Map<string, { fingerprint: string; result: QueryResult }>();

/** Changes when any of `paths` is created, written, replaced or deleted. */
export function fingerprintFiles(paths: string[]): string {
  return paths
    .map((path) => {
      const stat = statSync(path, { throwIfNoEntry: false });
      return stat && `${stat.ino}:${stat.size}:${stat.ctimeMs}`;
    })
    .join();
}

/** Runs git in `directory`, unless it has already answered `args` under the same `fingerprint`. */
export function queryGit(directory: string, args: string[], fingerprint: string): QueryResult {
  const key = [directory, ...args].join('\0');
  const cached = cache.get(key);
  if (cached?.fingerprint === fingerprint) return cached.result;
  const program = findExecutable('git');
  if (program === undefined) return { lines: [], error: 'git was not found on PATH.' };
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd: directory,
    env: createGitEnvironment(),
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
    windowsHide: true,
  });
  // Exit code 1 is the answer "none". Other failures are not cached, because a change of configuration can fix them.
  if (status !== 0 && status !== 1) return { lines: [], error: error?.message ?? stderr.trim() };
  const result = { lines: stdout.split('\n').filter(Boolean) };
  cache.set(key, { fingerprint, result });
  return result;
}
