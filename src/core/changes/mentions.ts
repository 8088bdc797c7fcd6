import { posix } from 'node:path';
import type { ChangedFile } from '../../workspace/changes/types.ts';

const foldPath = (text: string) => text.normalize('NFC').toLowerCase().replaceAll('\\', '/');
const NAME_CONTINUATION = /^(?:[a-z\d_-]|\.[a-z\d])/;

function containsName(
  text: string,
  name: string,
  isWholeName: (before: string, after: string) => boolean,
): boolean {
  for (let index = text.indexOf(name); index >= 0; index = text.indexOf(name, index + 1)) {
    const before = text.slice(Math.max(0, index - 2), index);
    if (
      !/[a-z\d_.-]$/.test(before) &&
      isWholeName(before, text.slice(index + name.length, index + name.length + 2))
    )
      return true;
  }
  return false;
}

/**
 * Tests whether `formatReturn` mentions a file: by its path, by a path suffix that no other changed file shares,
 * or by its directory, written as `docs/`, `docs/*` or `src/api`. `docs/**` covers subdirectories too.
 */
export function createMentionMatcher(
  returnText: string,
  worktree: string,
  files: ChangedFile[],
): (file: ChangedFile) => boolean {
  const text = foldPath(returnText)
    .replaceAll(`${foldPath(worktree)}/`, ' ')
    .replace(/(?<![\w.])\.\//g, ' ');
  const listSuffixes = (path: string) =>
    path.split('/').map((_, index, segments) => segments.slice(index).join('/'));
  const suffixCounts = new Map<string, number>();
  for (const suffix of files.flatMap(({ path }) => listSuffixes(foldPath(path))))
    suffixCounts.set(suffix, (suffixCounts.get(suffix) ?? 0) + 1);
  const mentionsName = (name: string) =>
    containsName(text, name, (before, after) => !before.endsWith('/') && !NAME_CONTINUATION.test(after));
  const mentionsDirectory = (directory: string) =>
    containsName(text, directory, (_, after) =>
      after.startsWith('/')
        ? !/^\/[\p{L}\p{N}_[(@]/u.test(after)
        : directory.includes('/') && !NAME_CONTINUATION.test(after),
    );
  const isUnder = (directory: string): boolean =>
    directory !== '.' && (text.includes(`${directory}/**`) || isUnder(posix.dirname(directory)));
  const mentionsPath = (path: string) => {
    const directory = posix.dirname(path);
    return (
      listSuffixes(path).some(
        (suffix) => (suffix === path || suffixCounts.get(suffix) === 1) && mentionsName(suffix),
      ) ||
      (directory !== '.' && (mentionsDirectory(directory) || isUnder(directory)))
    );
  };
  return ({ path, from }) =>
    mentionsPath(foldPath(path)) || (from !== undefined && mentionsPath(foldPath(from)));
}
