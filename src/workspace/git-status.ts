import { execGit, splitNul } from './git.ts';

export type StatusEntry =
  | { sort: 'untracked'; path: string }
  | {
      sort: 'changed' | 'unmerged';
      path: string;
      /** Git's two letters: what is staged, then what is not. */
      change: string;
      diskMode?: string;
    };

export interface GitStatus {
  /** Absent on a detached HEAD. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
  upstream?: string;
  /** Tracked files come first. A nested repository is one untracked entry, which ends in a slash. */
  entries: StatusEntry[];
}

export const STATUS_ARGUMENTS = [
  'status',
  '--porcelain=v2',
  '-z',
  '--branch',
  '--no-ahead-behind',
  '--no-renames',
  '--untracked-files=all',
];

/** Where each field is in a tracked file's record. */
const COLUMNS = {
  changed: { diskMode: 5, path: 8 },
  unmerged: { diskMode: 6, path: 10 },
};

function parseStatusEntry(record: string): StatusEntry {
  if (record.startsWith('?')) return { sort: 'untracked', path: record.slice(2) };
  const sort = record.startsWith('u') ? 'unmerged' : 'changed';
  const [fields, columns] = [record.split(' '), COLUMNS[sort]];
  return {
    sort,
    path: fields.slice(columns.path).join(' '),
    change: record.slice(2, 4),
    diskMode: fields[columns.diskMode],
  };
}

export function parseGitStatus(records: string[]): GitStatus {
  const readHeaderField = (name: string) => {
    const value = records.find((record) => record.startsWith(`# branch.${name} `))?.split(' ')[2];
    return value === '(detached)' || value === '(initial)' ? undefined : value;
  };
  return {
    branch: readHeaderField('head'),
    commit: readHeaderField('oid'),
    upstream: readHeaderField('upstream'),
    entries: records.filter((record) => !record.startsWith('#')).map(parseStatusEntry),
  };
}

/** Without `ignoreSubmodules`, the repository's own settings say which changes in a submodule count. */
export async function readGitStatus(
  worktree: string,
  ignoreSubmodules?: 'none' | 'dirty',
): Promise<GitStatus> {
  const submodules = ignoreSubmodules ? [`--ignore-submodules=${ignoreSubmodules}`] : [];
  return parseGitStatus(splitNul(await execGit(worktree, [...STATUS_ARGUMENTS, ...submodules])));
}
