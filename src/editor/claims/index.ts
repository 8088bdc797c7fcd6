import { realpathSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import type { ClaimRow } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { resolveLocation } from '../../workspace/location.ts';
import { coalesceCalls } from '../shell/coalesce.ts';
import type { Target } from '../shell/desk.ts';
import type { Feature } from '../shell/feature.ts';
import { filterSelection, forEachTarget } from '../shell/targets.ts';
import type { TreeNode } from '../shell/tree-row.ts';
import { formatClaimHolder } from './tree-items.ts';

/** The claims on one workspace folder, which may lie anywhere in any worktree. */
async function createClaimMatcher(
  folder: vscode.WorkspaceFolder,
  claims: ClaimRow[],
): Promise<(file: vscode.Uri) => ClaimRow[]> {
  const { createPathMatcher } = await import('../../common/globs.ts');
  const directory = folder.uri.fsPath;
  const prefix = relative(resolveLocation(directory).worktree, realpathSync.native(directory));
  const matchers = claims.map((claim) => ({ claim, matches: createPathMatcher(claim.pattern) }));
  return (file) => {
    const path = join(prefix, relative(directory, file.fsPath)).replaceAll(sep, '/');
    return matchers.filter(({ matches }) => matches(path)).map(({ claim }) => claim);
  };
}

/** A badge on each claimed file and directory. */
export const registerClaims: Feature = ({ context, desks, log }) => {
  const changeEmitter = new vscode.EventEmitter<undefined>();
  let matchersByFolder = new Map<string, (file: vscode.Uri) => ClaimRow[]>();
  let expiryTimer: NodeJS.Timeout | undefined;

  const refresh = coalesceCalls(async () => {
    const nextMatchers: typeof matchersByFolder = new Map();
    let firstExpiry = Infinity;
    for (const [folder, desk] of desks.folders) {
      const deskClaims = desk.isInUse ? await listAllItems(desk.client, 'claims') : [];
      if (deskClaims.length > 0)
        nextMatchers.set(folder.uri.toString(), await createClaimMatcher(folder, deskClaims));
      firstExpiry = Math.min(firstExpiry, ...deskClaims.map(({ expiresAt }) => expiresAt));
    }
    const hadClaims = matchersByFolder.size > 0;
    matchersByFolder = nextMatchers;
    if (hadClaims || nextMatchers.size > 0) changeEmitter.fire(undefined);
    clearTimeout(expiryTimer);
    if (firstExpiry < Infinity) expiryTimer = setTimeout(refresh, Math.max(firstExpiry - Date.now(), 1000));
  }, log);

  context.subscriptions.push(
    { dispose: () => clearTimeout(expiryTimer) },
    desks.onDidChange(({ event }) => (!event || /^(claim|lane|desk)\./.test(event.type)) && refresh()),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changeEmitter.event,
      provideFileDecoration(file) {
        const folder =
          matchersByFolder.size > 0 && file.scheme === 'file' && vscode.workspace.getWorkspaceFolder(file);
        const fileClaims = (folder && matchersByFolder.get(folder.uri.toString())?.(file)) || [];
        if (fileClaims.length === 0) return undefined;
        return {
          badge: '⚑',
          tooltip: `Claimed by ${[...new Set(fileClaims.map(formatClaimHolder))].join(', and by ')}`,
        };
      },
    }),
  );

  return {
    releaseClaim: (clicked: Target, selection?: TreeNode[]) =>
      forEachTarget(filterSelection(['claim:release'], clicked, selection), ({ desk, id }) =>
        desk.client.call('claim_release', { id }),
      ),
  };
};
