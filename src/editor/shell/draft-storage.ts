import fs from 'node:fs';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { computeSha256 } from '../../common/sha256.ts';

/**
 * What the person has typed in this workspace and not yet sent, in one file for each key.
 *
 * The editor flushes `workspaceState` and a webview's state only every few seconds, so a reload loses their latest
 * changes. `storageUri` will not do either: it names another directory while the previous extension host still runs.
 */
export class DraftStorage {
  readonly #context: vscode.ExtensionContext;

  constructor(context: vscode.ExtensionContext) {
    this.#context = context;
  }

  get<Value>(key: string): Value | undefined {
    const path = this.#getPath(key);
    // Version 0.1 kept drafts in `workspaceState`.
    if (!fs.existsSync(path)) return this.#context.workspaceState.get<Value>(key);
    return JSON.parse(fs.readFileSync(path, 'utf8')).value;
  }

  /** The value is in its file when this returns. */
  update(key: string, value: unknown): void {
    const path = this.#getPath(key);
    const temporaryPath = `${path}.${process.pid}`;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(temporaryPath, JSON.stringify({ value }), { mode: 0o600, flush: true });
    fs.renameSync(temporaryPath, path);
  }

  #getPath(key: string): string {
    const workspace = vscode.workspace.workspaceFile ?? vscode.workspace.workspaceFolders?.[0]?.uri;
    const name = computeSha256(JSON.stringify([workspace?.path, key])).slice(0, 32);
    return join(this.#context.globalStorageUri.fsPath, 'drafts', `${name}.json`);
  }
}
