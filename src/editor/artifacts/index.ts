import { basename } from 'node:path';
import * as vscode from 'vscode';
import { type ArtifactRow, DeskError } from '../../client/index.ts';
import { runCommand } from '../shell/commands.ts';
import { prefixDeskName } from '../shell/desk-scope.ts';
import type { Target } from '../shell/desk.ts';
import { registerDeskDocuments } from '../shell/documents.ts';
import type { Feature } from '../shell/feature.ts';
import { showLines } from '../shell/files.ts';
import { sanitizeLine } from '../shell/text.ts';

export const ARTIFACT_SCHEME = 'handoff-desk-artifact';

const loadArtifact = ({ desk, id }: Target) => desk.client.get('artifacts', id);

function getLiveUri({ desk }: Target, { worktree, target }: ArtifactRow): vscode.Uri {
  return vscode.Uri.file(desk.resolvePath(worktree, target));
}

async function openLink(url: string): Promise<void> {
  if (!/^https?:\/\//i.test(url)) throw new DeskError('invalid', 'Only http and https links open.');
  await vscode.env.openExternal(vscode.Uri.parse(url));
}

async function showDriftWarning({ desk, id }: Target, { target: path, live }: ArtifactRow): Promise<void> {
  const change = live === 'changed' ? 'has changed' : 'was deleted';
  const message = sanitizeLine(
    prefixDeskName(`${path} ${change} since it was linked. This is the pinned copy, which agents read.`),
    600,
  );
  const buttons = live === 'changed' ? ['Compare with Live File'] : [];
  // Not the row itself, which has just changed: the command would refuse it as a click on a row that moved.
  if (await vscode.window.showWarningMessage(message, ...buttons))
    await runCommand('compareArtifact', { desk, id });
}

/** Opens what a handoff links: the live file while it is unchanged, else the pinned copy. */
export const registerArtifacts: Feature = (shell) => {
  const getDocumentUri = registerDeskDocuments(
    shell,
    ARTIFACT_SCHEME,
    async ({ desk, id }) => (await desk.client.call('artifact_text', { id })).content,
  );
  const getPinnedUri = (target: Target, { id, kind, target: name }: ArtifactRow) =>
    getDocumentUri(target, kind === 'text' ? `${id} ${name}.md` : `${id} pinned/${name}`);
  const showArtifactLines = (file: vscode.Uri, { line }: Target, { lines }: ArtifactRow) =>
    line ? showLines(file, line) : showLines(file, lines?.start, lines?.end);

  shell.context.subscriptions.push(
    // The desk logs no edits, and any saved file may be a linked one, even in a worktree that is not open here.
    vscode.workspace.onDidSaveTextDocument(({ uri }) => {
      if (uri.scheme === 'file') for (const desk of shell.desks.inUse) desk.invalidate();
    }),
  );

  shell.openers.set('A', async (target) => {
    const artifact = await loadArtifact(target);
    const { kind, status, live } = artifact;
    if (kind === 'url') return openLink(artifact.target);
    if (kind === 'folder')
      return vscode.commands.executeCommand('revealInExplorer', getLiveUri(target, artifact));
    const isLive = status === 'pointer' || live === 'same';
    await showArtifactLines((isLive ? getLiveUri : getPinnedUri)(target, artifact), target, artifact);
    if (isLive || !live) return;
    // An edit by another program emits no event, so the row may be stale.
    target.desk.invalidate();
    void showDriftWarning(target, artifact);
  });

  return {
    async openPinned(target: Target) {
      const artifact = await loadArtifact(target);
      await showArtifactLines(getPinnedUri(target, artifact), target, artifact);
    },

    async compareArtifact(target: Target) {
      const artifact = await loadArtifact(target);
      const title = `${basename(artifact.target)} (pinned ↔ live)`;
      await vscode.commands.executeCommand(
        'vscode.diff',
        getPinnedUri(target, artifact),
        getLiveUri(target, artifact),
        title,
      );
    },
  };
};
