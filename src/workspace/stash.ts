import { tryExecGit, runGit } from './git.ts';

/** Whether any stash entry holds one of `paths` as an untracked or ignored file. */
export async function isAnyStashed(worktree: string, paths: string[]): Promise<boolean> {
  const entries = await tryExecGit(worktree, ['rev-list', '--walk-reflogs', 'refs/stash', '--']);
  if (!entries) return false;
  // An entry's third parent holds its untracked files.
  const input = entries.split('\n').flatMap((entry) => paths.map((path) => `${entry}^3:${path}\n`));
  const { stdout } = await runGit(worktree, ['cat-file', '--batch-check=%(objecttype)'], {
    input: input.join(''),
  });
  return stdout.toString().split('\n').includes('blob');
}
