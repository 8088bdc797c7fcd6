import { existsSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { formatList } from '../../common/text.ts';
import { execGit, isAncestor, runGit } from '../git.ts';
import { listWorktrees, resolveLocation } from '../location.ts';
import { isPathInside } from '../paths.ts';
import { takeRemovalInventory } from './removal-inventory.ts';
import { formatBaseConfigKey } from './state.ts';
import { getWorktreesDirectory } from './worktree-creation.ts';

export type RemovalCheck =
  | { canRemove: false; reason: string }
  | { canRemove: true; deletions: string[]; hasSubmodules: boolean };

/** Their state, such as an autostash, exists only in the worktree's git directory. */
const UNFINISHED_OPERATIONS = ['rebase-merge', 'rebase-apply', 'sequencer', 'BISECT_LOG'];

async function isLocked(root: string, worktree: string): Promise<boolean> {
  const records = (await execGit(root, ['worktree', 'list', '--porcelain'])).split('\n\n');
  return records.some((record) => {
    const [first = '', ...attributes] = record.split('\n');
    return (
      join(first.slice('worktree '.length)) === worktree && attributes.some((line) => /^locked\b/.test(line))
    );
  });
}

async function findStructuralObstacle(root: string, worktree: string): Promise<string | undefined> {
  const worktrees = listWorktrees(root);
  if (worktree === root) return 'it is the main worktree';
  if (!worktrees.includes(worktree)) return 'it is not on this machine';
  const inner = worktrees.find((other) => other !== worktree && isPathInside(worktree, other));
  if (inner) return `the worktree ${inner} is inside it`;
  const { gitDir = worktree } = resolveLocation(worktree);
  if (UNFINISHED_OPERATIONS.some((name) => existsSync(join(gitDir, name))))
    return 'a rebase, cherry-pick or bisection is in progress there';
  return (await isLocked(root, worktree)) ? 'it is locked (see "git worktree unlock")' : undefined;
}

/** Why `worktree` must stay or, if all of its work is in the branch `target`, what else its removal would delete. */
export async function checkWorktreeRemoval(
  root: string,
  worktree: string,
  target: string,
): Promise<RemovalCheck> {
  const createDenial = (reason: string) => ({ canRemove: false, reason }) as const;
  const obstacle = await findStructuralObstacle(root, worktree);
  if (obstacle) return createDenial(obstacle);
  const { uncommitted, unpushedSubmodules, deletions, hasSubmodules } = await takeRemovalInventory(worktree);
  if (uncommitted.length > 0) return createDenial(`it has uncommitted work: ${formatList(uncommitted, 5)}`);
  if (unpushedSubmodules.length > 0)
    return createDenial(
      `the submodule ${formatList(unpushedSubmodules, 5)} has commits that exist only there`,
    );
  if (!(await isAncestor(worktree, 'HEAD', `refs/heads/${target}`)))
    return createDenial(`it has commits that are not in ${target}`);
  return { canRemove: true, deletions, hasSubmodules };
}

/**
 * Removes `worktree`, and its branch if the desk created that. Returns the reason if it stays, which it also does when
 * removal would delete anything that is not in `acceptedDeletions`.
 */
export async function removeWorktree(
  root: string,
  worktree: string,
  target: string,
  acceptedDeletions: string[],
): Promise<string | undefined> {
  const check = await checkWorktreeRemoval(root, worktree, target);
  if (!check.canRemove) return check.reason;
  const added = [...new Set(check.deletions).difference(new Set(acceptedDeletions))];
  if (added.length > 0) return `it has gained ${formatList(added, 5)} since you were asked`;
  const branch = (await execGit(worktree, ['branch', '--show-current'])).trim();
  // Git refuses every worktree with a submodule unless it is forced, and the check above covers what it would test.
  await execGit(root, ['worktree', 'remove', ...(check.hasSubmodules ? ['--force'] : []), worktree]);
  // Fails while the directory holds another worktree.
  await rmdir(getWorktreesDirectory(root)).catch(() => {});
  const isDeskBranch =
    branch && (await runGit(root, ['config', '--get', formatBaseConfigKey(branch)])).code === 0;
  if (isDeskBranch && (await isAncestor(root, `refs/heads/${branch}`, `refs/heads/${target}`)))
    await execGit(root, ['branch', '--delete', '--force', branch]);
  return undefined;
}
