// What deleting a worktree's directory and its git directory would destroy. `git status` shows only part of that.
import fs from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../../common/directories.ts';
import { execGit, tryExecGit, splitNul } from '../git.ts';
import { resolveLocation } from '../location.ts';

export interface RemovalInventory {
  /** Staged, unstaged and untracked paths. */
  uncommitted: string[];
  /** Submodules with commits or stashes that no other repository is known to have. */
  unpushedSubmodules: string[];
  /** Everything else that would be lost, each as the line that the person is shown. */
  deletions: string[];
  hasSubmodules: boolean;
}

const SUBMODULE_MODE = '160000';
const splitLines = (output: string | undefined): string[] => output?.split('\n').filter(Boolean) ?? [];

async function listIndexEntries(directory: string) {
  return splitNul(await execGit(directory, ['ls-files', '-z', '-v', '--stage'])).flatMap((line) => {
    // Only submodules and entries that are marked assume-unchanged (lower case) or skip-worktree (S).
    const [, mode, objectId, path] = /^(?:[a-zS] |. (?=160000))(\d+) (\w+) \d\t(.+)$/s.exec(line) ?? [];
    return mode && objectId && path ? [{ mode, objectId, path }] : [];
  });
}

async function findHiddenEdits(directory: string, entries: { objectId: string; path: string }[]) {
  const present = entries.filter(({ path }) =>
    fs.lstatSync(join(directory, path), { throwIfNoEntry: false })?.isFile(),
  );
  if (present.length === 0) return [];
  // Git reads a line in double quotes as a C string.
  const input = present.map(({ path }) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`);
  const objectIds = splitLines(
    await execGit(directory, ['hash-object', '--stdin-paths'], { input: input.join('') }),
  );
  return present.filter(({ objectId }, index) => objectId !== objectIds[index]).map(({ path }) => path);
}

/** Adds the files of the worktree or submodule at `prefix`, and of the submodules in it. */
async function addFiles(inventory: RemovalInventory, worktree: string, prefix: string): Promise<string[]> {
  const directory = join(worktree, prefix);
  const statusArgs = ['-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
  const [status, entries] = await Promise.all([
    execGit(directory, ['status', '--porcelain', ...statusArgs, '--ignore-submodules=dirty']),
    listIndexEntries(directory),
  ]);
  for (const line of splitNul(status)) {
    const path = prefix + line.slice(3);
    if (line.startsWith('!!')) inventory.deletions.push(`${path} (ignored)`);
    else inventory.uncommitted.push(path);
  }
  for (const path of await findHiddenEdits(directory, entries))
    inventory.deletions.push(`${prefix}${path} (edited, but marked assume-unchanged or skip-worktree)`);
  const checkedOut: string[] = [];
  for (const { path } of entries.filter(({ mode }) => mode === SUBMODULE_MODE)) {
    const names = listDirectory(join(directory, path));
    if (names.includes('.git'))
      checkedOut.push(prefix + path, ...(await addFiles(inventory, worktree, `${prefix}${path}/`)));
    else
      for (const name of names)
        inventory.deletions.push(`${prefix}${path}/${name} (in a submodule that is not checked out)`);
  }
  return checkedOut;
}

/** The git directories below `directory/modules`, by their path from `directory`. A submodule's name may have slashes. */
function listSubmoduleGitDirectories(directory: string, path = 'modules'): string[] {
  if (fs.existsSync(join(directory, path, 'HEAD')))
    return [path, ...listSubmoduleGitDirectories(directory, join(path, 'modules'))];
  return listDirectory(join(directory, path)).flatMap((name) =>
    listSubmoduleGitDirectories(directory, join(path, name)),
  );
}

/** Whether the repository `gitDir` has commits that neither its remotes nor the repository `siblingGitDir` can reach. */
async function hasUnsharedCommits(cwd: string, gitDir: string, siblingGitDir?: string): Promise<boolean> {
  // An explicit work tree, because `core.worktree` may name a directory that no longer exists.
  const select = (directory: string) => [`--git-dir=${directory}`, `--work-tree=${cwd}`];
  const tips = ['--ignore-missing', 'HEAD', 'refs/stash', '--branches'];
  const input = await execGit(cwd, [...select(gitDir), 'rev-list', ...tips, '--not', '--remotes', '--tags']);
  if (input === '') return false;
  if (!siblingGitDir || !fs.existsSync(siblingGitDir)) return true;
  const unreachable = await execGit(
    cwd,
    [...select(siblingGitDir), 'rev-list', '--stdin', '--not', '--all'],
    {
      input,
    },
  ).catch(() => input);
  return unreachable !== '';
}

/** Commits that only this worktree's reflog or its private refs reach, such as those left on a detached HEAD. */
async function describeOrphanedCommits(worktree: string): Promise<string[]> {
  const starts = await Promise.all([
    tryExecGit(worktree, ['rev-list', '--walk-reflogs', 'HEAD', '--']),
    tryExecGit(worktree, ['for-each-ref', '--format=%(objectname)', 'refs/worktree']),
  ]);
  const input = `${starts.flatMap(splitLines).join('\n')}\n`;
  const args = ['--stdin', '--oneline', '--not', 'HEAD', '--branches', '--tags', '--remotes', '--'];
  const commits = splitLines(await execGit(worktree, ['rev-list', ...args], { input }));
  return commits.map((commit) => `commit ${commit} (on no branch)`);
}

export async function takeRemovalInventory(worktree: string): Promise<RemovalInventory> {
  const inventory: RemovalInventory = {
    uncommitted: [],
    unpushedSubmodules: [],
    deletions: [],
    hasSubmodules: false,
  };
  const [checkedOut, commits] = await Promise.all([
    addFiles(inventory, worktree, ''),
    describeOrphanedCommits(worktree),
  ]);
  inventory.deletions.push(...commits);

  // A submodule's repository is in the worktree's git directory, even after `deinit`, or else in its own directory.
  const { gitDir = worktree, commonDirectory = worktree } = resolveLocation(worktree);
  const repositories = [
    ...listSubmoduleGitDirectories(gitDir).map((path) => ({
      name: path.replace(/modules[\\/]/g, ''),
      directory: join(gitDir, path),
      twin: join(commonDirectory, path),
    })),
    ...checkedOut
      .map((name) => ({ name, directory: join(worktree, name, '.git'), twin: undefined }))
      .filter(({ directory }) => fs.statSync(directory).isDirectory()),
  ];
  for (const { name, directory, twin: sibling } of repositories)
    if (await hasUnsharedCommits(worktree, directory, sibling)) inventory.unpushedSubmodules.push(name);
  inventory.hasSubmodules = repositories.length > 0;
  return inventory;
}
