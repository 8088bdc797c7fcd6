import { join, sep } from 'node:path';

/** A path's bytes, one per character. File names need not be valid UTF-8, and git must get them back unchanged. */
export type GitPath = string;

export const decodePath = (path: GitPath): string => Buffer.from(path, 'latin1').toString();

export const encodePath = (path: string): GitPath => Buffer.from(path).toString('latin1');

/** The input of a git command that runs with `-z`. */
export const joinNul = (records: string[]): Buffer =>
  Buffer.from(records.map((record) => `${record}\0`).join(''), 'latin1');

export const toFileSystemPath = (worktree: string, path: GitPath): Buffer =>
  Buffer.from(encodePath(join(worktree, sep)) + path, 'latin1');
