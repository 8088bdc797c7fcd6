import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { parseTrustedJson } from '../../common/json.ts';
import { runGit } from '../../workspace/git.ts';
import type { Target } from '../shell/desk.ts';
import { registerDeskDocuments } from '../shell/documents.ts';
import type { Shell } from '../shell/feature.ts';

/** A file in a worktree, and the commit to compare it with. */
export const encodeWorktreeFileId = (worktree: string, commit: string | undefined, path: string): string =>
  JSON.stringify([worktree, commit ?? null, path]);

/** Returns a function that shows a file of a worktree against an earlier commit. */
export function registerWorktreeDiffs(shell: Shell): (target: Target) => Promise<void> {
  const getGitUri = registerDeskDocuments(shell, 'handoff-desk-git', async ({ desk, id }) => {
    // A file that the commit does not have reads as empty.
    if (!id) return '';
    const { decodeText } = await import('../../common/decode.ts');
    return decodeText((await runGit(desk.root, ['cat-file', 'blob', '--end-of-options', id])).stdout);
  });
  return async ({ desk, id }) => {
    const [worktree, commit, path] = parseTrustedJson<[string, string | null, string]>(id);
    const file = join(worktree, path);
    const before = getGitUri({ desk, id: commit ? `${commit}:${path}` : '' }, path);
    const after = existsSync(file) ? vscode.Uri.file(file) : getGitUri({ desk, id: '' }, path);
    await vscode.commands.executeCommand(
      'vscode.diff',
      before,
      after,
      `${basename(path)} (${basename(worktree)})`,
    );
  };
}
