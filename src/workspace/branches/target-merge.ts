import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { hasErrorCode } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import { resolveCommit, execGit, tryExecGit, runGit, type GitResult } from '../git.ts';

/** A hook may run the project's whole test suite, and a merge that is killed leaves its files staged. */
export const HOOK_OPTIONS = { timeoutMs: 60 * 60_000 };
const TEMPORARY_WORKTREE = /^handoff-desk-merge-(\d+)-/;

export interface TargetMerge {
  target: { name: string; tip: string; worktree?: string };
  commit: string;
  isSquash: boolean;
  /** What the target must hold afterwards. */
  expectedTree: string;
  message: string;
}

export const formatGitOutput = ({ stdout, stderr }: GitResult): string =>
  `${stdout.toString()}\n${stderr}`.trim();

function isAbandoned(worktree: string): boolean {
  const processId = TEMPORARY_WORKTREE.exec(basename(worktree))?.[1];
  try {
    return processId !== undefined && !process.kill(Number(processId), 0);
  } catch (error) {
    return hasErrorCode(error, 'ESRCH');
  }
}

/** The worktree that has `branch` checked out. One that an interrupted merge left behind is removed. */
export async function findCheckout(repository: string, branch: string): Promise<string | undefined> {
  const records = (await execGit(repository, ['worktree', 'list', '--porcelain', '-z'])).split('\0\0');
  const fields = records
    .map((record) => record.split('\0'))
    .find((record) => record.includes(`branch refs/heads/${branch}`));
  const path = fields?.[0]?.slice('worktree '.length);
  if (!path) return undefined;
  if (!isAbandoned(path)) return fs.existsSync(path) ? fs.realpathSync.native(path) : undefined;
  await execGit(repository, ['worktree', 'remove', '--force', path]);
  return undefined;
}

/** Git's own commands, so that the user's hooks, signing and choice about fast-forwards all apply. */
async function mergeInWorktree(worktree: string, merge: TargetMerge, config: string[]): Promise<void> {
  const { target, commit, isSquash, expectedTree, message } = merge;
  const mergeCommand = ['merge', '--no-autostash', '--no-overwrite-ignore'];
  const commands = isSquash
    ? [
        [...mergeCommand, '--squash', '--no-commit', '--ff', '--no-verify-signatures', commit],
        ['hook', 'run', '--ignore-missing', 'pre-merge-commit'],
        ['commit', '--quiet', '--message', message],
      ]
    : [[...mergeCommand, '--commit', '--no-squash', '--no-edit', '--message', message, commit]];
  for (const [index, command] of commands.entries()) {
    const result = await runGit(worktree, [...config, ...command], HOOK_OPTIONS);
    if (result.code === 0) continue;
    if (index > 0 || (await resolveCommit(worktree, 'MERGE_HEAD')) === commit)
      await execGit(worktree, ['reset', '--quiet', '--merge']);
    throw new DeskError(
      'conflict',
      `Git did not merge, and the target is as it was: ${formatGitOutput(result)}`,
    );
  }
  if ((await tryExecGit(worktree, ['rev-parse', 'HEAD^{tree}'])) === expectedTree) return;
  // Only a commit that this merge made is undone. Any other was made meanwhile, and is not ours to drop.
  const isOwnCommit = (await resolveCommit(worktree, 'HEAD^')) === target.tip;
  if (isOwnCommit) await execGit(worktree, ['reset', '--quiet', '--merge', target.tip]);
  throw new DeskError(
    'conflict',
    isOwnCommit
      ? `A git hook or merge option changed the result, so it is not what was reviewed. ${target.name} is as it was.`
      : `${target.name} changed during the merge. Check its log. Nothing was signed off.`,
  );
}

/** A target that is checked out nowhere gets a temporary worktree, so that the same hooks run. */
export async function mergeIntoTarget(root: string, merge: TargetMerge): Promise<void> {
  const { target } = merge;
  if (target.worktree) return mergeInWorktree(target.worktree, merge, []);
  // A relative core.hooksPath may name an ignored directory, which a new worktree lacks.
  const hooksDirectory = resolve(root, (await execGit(root, ['rev-parse', '--git-path', 'hooks'])).trimEnd());
  const worktree = fs.mkdtempSync(join(tmpdir(), `handoff-desk-merge-${process.pid}-`));
  try {
    // In two steps, so that no post-checkout hook installs dependencies there.
    await execGit(root, ['worktree', 'add', '--quiet', '--no-checkout', worktree, target.name]);
    await execGit(worktree, ['reset', '--quiet', '--hard', '--no-recurse-submodules'], HOOK_OPTIONS);
    await mergeInWorktree(worktree, merge, ['-c', `core.hooksPath=${hooksDirectory}`]);
  } finally {
    fs.rmSync(worktree, { recursive: true, force: true, maxRetries: 3 });
    await runGit(root, ['worktree', 'remove', '--force', worktree]);
  }
}
