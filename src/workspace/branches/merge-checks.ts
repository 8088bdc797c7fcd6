import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { formatList } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { resolveCommit, execGit, tryExecGit } from '../git.ts';
import { readWorkingState } from './state.ts';

export function createMergeError(reason: string): DeskError {
  return new DeskError('conflict', `${reason} Nothing was merged.`);
}

const OPERATION_PATHS = { 'rebase-merge': 'rebase', 'rebase-apply': 'rebase', BISECT_LOG: 'bisection' };
const OPERATION_REFS = { CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert', MERGE_HEAD: 'merge' };

/** The git command that was begun in a worktree and is not finished. */
export async function findUnfinishedOperation(worktree: string): Promise<string | undefined> {
  const refs = Object.keys(OPERATION_REFS);
  const [paths, objects] = await Promise.all([
    execGit(worktree, ['rev-parse', ...Object.keys(OPERATION_PATHS).flatMap((name) => ['--git-path', name])]),
    execGit(worktree, ['cat-file', '--batch-check=%(objecttype)'], { input: `${refs.join('\n')}\n` }),
  ]);
  const index = [
    ...paths
      .trimEnd()
      .split(/\r?\n/)
      .map((path) => fs.existsSync(resolve(worktree, path))),
    ...objects.split('\n').map((type) => type === 'commit'),
  ].indexOf(true);
  return [...Object.values(OPERATION_PATHS), ...Object.values(OPERATION_REFS)][index];
}

/** Git overwrites an ignored file silently, so this looks at the disk instead of asking it. */
function isObstructed(worktree: string, added: string, replaced: Set<string>): boolean {
  const tryLstat = (path: string) => {
    try {
      return fs.lstatSync(join(worktree, path));
    } catch {
      return undefined;
    }
  };
  const containsOtherFiles = (path: string): boolean =>
    tryLstat(path)?.isDirectory()
      ? fs.readdirSync(join(worktree, path)).some((name) => containsOtherFiles(`${path}/${name}`))
      : tryLstat(path) !== undefined && !replaced.has(path) && !replaced.has(path.toLowerCase());
  for (let directory = dirname(added); directory !== '.'; directory = dirname(directory)) {
    if (tryLstat(directory)?.isDirectory() === false) return !replaced.has(directory);
  }
  return containsOtherFiles(added);
}

export async function checkMergeTarget(
  name: string,
  worktree: string,
  files: string[],
  added: string[],
): Promise<void> {
  const unfinished = await findUnfinishedOperation(worktree);
  if (unfinished)
    throw createMergeError(`A ${unfinished} is under way on ${name}, in ${worktree}. Finish it.`);
  const { modified, unmerged } = await readWorkingState(worktree);
  const isAdded = new Set(added);
  const tracked = files.filter((file) => !isAdded.has(file));
  // Where names ignore case, a file that is only renamed to another case seems to be there already.
  const foldsCase = fs.existsSync(join(worktree, '.GIT'));
  const replaced = new Set(foldsCase ? [...tracked, ...tracked.map((file) => file.toLowerCase())] : tracked);
  const blockingPaths = [
    ...modified,
    ...unmerged,
    ...added.filter((file) => isObstructed(worktree, file, replaced)),
  ];
  if (blockingPaths.length > 0) {
    throw createMergeError(
      `${name} has uncommitted work in ${worktree}: ${formatList([...new Set(blockingPaths)], 5)}. Commit it or put it aside first.`,
    );
  }
}

/** Whether a clone of the submodule has `commit` on a ref below `refPrefix`. Undefined where it is not cloned. */
async function hasCommitOnRef(
  submodule: string,
  commit: string,
  refPrefix: string,
): Promise<boolean | undefined> {
  if (!fs.existsSync(join(submodule, '.git'))) return undefined;
  if (!(await resolveCommit(submodule, commit))) return false;
  return Boolean(
    await tryExecGit(submodule, ['for-each-ref', '--count=1', `--contains=${commit}`, refPrefix]),
  );
}

/** Each worktree has its own clone of a submodule, so a commit made in the lane's exists nowhere else until pushed. */
export async function checkSubmoduleCommit(
  worktree: string,
  targetWorktree: string,
  path: string,
  commit: string,
) {
  if ((await hasCommitOnRef(join(worktree, path), commit, 'refs/remotes')) !== false) return;
  if (targetWorktree !== worktree && (await hasCommitOnRef(join(targetWorktree, path), commit, 'refs')))
    return;
  throw createMergeError(
    `The submodule ${path} would point to commit ${commit.slice(0, 8)}, which exists only in ${join(worktree, path)}. Push it from there first.`,
  );
}
