import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors.ts';
import { parseTrustedJson } from '../../common/json.ts';
import type { Target } from './desk.ts';
import type { Shell } from './feature.ts';

const rejectWrite = (): never => {
  throw vscode.FileSystemError.NoPermissions('What is kept in the desk cannot be edited.');
};

/** `path` names the tab and picks the language. */
export function createDocumentUri(scheme: string, { desk, id }: Target, path: string): vscode.Uri {
  return vscode.Uri.from({
    scheme,
    path: `/${path.replace(/^\/+/, '')}`,
    query: JSON.stringify([desk.root, id]),
  });
}

export function parseDocumentUri({ desks }: Shell, { query }: vscode.Uri): Target {
  const [root, id] = parseTrustedJson<[string, string]>(query);
  return { desk: desks.requireByRoot(root), id };
}

/**
 * Shows text from a desk as read-only files that come back after a reload. What an id stands for must never
 * change. The manifest needs `onFileSystem:SCHEME`. Returns a function that creates a file's URI.
 */
export function registerDeskDocuments(
  shell: Shell,
  scheme: string,
  read: (target: Target) => Promise<string>,
) {
  async function readFile(uri: vscode.Uri): Promise<Uint8Array> {
    try {
      return Buffer.from(await read(parseDocumentUri(shell, uri)));
    } catch (error) {
      throw vscode.FileSystemError.Unavailable(getErrorMessage(error));
    }
  }
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
    watch: () => new vscode.Disposable(() => {}),
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    readDirectory: () => [],
    readFile,
    createDirectory: rejectWrite,
    writeFile: rejectWrite,
    delete: rejectWrite,
    rename: rejectWrite,
  };
  const isReadonly = new vscode.MarkdownString('This copy is kept in the desk, as it was then.');
  shell.context.subscriptions.push(
    vscode.workspace.registerFileSystemProvider(scheme, provider, { isCaseSensitive: true, isReadonly }),
  );
  return (target: Target, path: string) => createDocumentUri(scheme, target, path);
}
