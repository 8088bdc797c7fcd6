import * as vscode from 'vscode';
import type { Comment, OutputOf } from '../../client/index.ts';
import { type Anchor, findAnchoredLine } from '../../common/anchor.ts';
import { parseTrustedJson } from '../../common/json.ts';
import { ARTIFACT_SCHEME } from '../artifacts/index.ts';
import { loadChangeTexts, createChangeUri } from '../changes/documents.ts';
import type { Desk, Target } from '../shell/desk.ts';
import { parseDocumentUri } from '../shell/documents.ts';
import type { Shell } from '../shell/feature.ts';
import { findLiveFileUri, splitDocumentLines } from '../shell/files.ts';

export interface DraftComment extends vscode.Comment {
  desk: Desk;
  number: number;
  text: string;
  thread: vscode.CommentThread;
}

export type LinkedArtifact = OutputOf<'comments'>['artifacts'][number] & { desk: Desk };

/** The person's comments that no re-brief has sent yet, as threads. They are kept in the desk, not in the window. */
export class CommentDrafts {
  readonly targets = new WeakMap<vscode.CommentThread, Target>();
  /** The pinned files of open handoffs, on which the person can comment. */
  linked: LinkedArtifact[] = [];
  readonly #shell: Shell;
  readonly #controller: vscode.CommentController;
  #threads = new Map<string, vscode.CommentThread>();

  constructor(shell: Shell, controller: vscode.CommentController) {
    this.#shell = shell;
    this.#controller = controller;
  }

  /** The links that lead to this document: a pinned copy, or the live file. */
  listLinks(uri: vscode.Uri): LinkedArtifact[] {
    if (uri.scheme === ARTIFACT_SCHEME) {
      const { desk, id } = parseDocumentUri(this.#shell, uri);
      return this.linked.filter((link) => link.desk === desk && link.id === id);
    }
    return this.linked.filter(
      ({ desk, worktree, path }) =>
        worktree &&
        uri.path.endsWith(path) &&
        findLiveFileUri(desk, worktree, path)?.toString() === uri.toString(),
    );
  }

  async reload(): Promise<void> {
    const perDesk = await Promise.all(
      this.#shell.desks.inUse.map(async (desk) => ({ desk, ...(await desk.client.call('comments', {})) })),
    );
    this.linked = perDesk.flatMap(({ desk, artifacts }) =>
      artifacts.map((artifact) => ({ ...artifact, desk })),
    );
    const located = await Promise.all(
      perDesk.flatMap(({ desk, items }) =>
        items.map(async (comment) => ({ desk, comment, places: await this.#listLocations(desk, comment) })),
      ),
    );
    const previousThreads = this.#threads;
    this.#threads = new Map();
    for (const { desk, comment, places: locations } of located) {
      for (const [uri, line] of locations) {
        const key = JSON.stringify([desk.root, comment.id, comment.text, uri.toString()]);
        this.#threads.set(key, previousThreads.get(key) ?? this.#createThread(desk, comment, uri, line));
        previousThreads.delete(key);
      }
    }
    for (const thread of previousThreads.values()) thread.dispose();
  }

  async #listLocations(desk: Desk, comment: Comment): Promise<[vscode.Uri, number][]> {
    const { source: id, side, path, line } = comment;
    if (id.startsWith('D-') && path !== null) {
      const renamed =
        side === 'before' && (await loadChangeTexts({ desk, id })).files.find((file) => file.path === path);
      return [[createChangeUri({ desk, id }, side, path, renamed ? renamed.from : undefined), line]];
    }
    const anchor = parseTrustedJson<Anchor>(comment.anchor);
    return vscode.workspace.textDocuments
      .filter(({ uri }) => this.listLinks(uri).some((link) => link.desk === desk && link.id === id))
      .map((document) => [
        document.uri,
        findAnchoredLine(splitDocumentLines(document.getText()), anchor, line) ?? line,
      ]);
  }

  #createThread(desk: Desk, comment: Comment, uri: vscode.Uri, line: number): vscode.CommentThread {
    const range = new vscode.Range(line - 1, 0, line - 1 + comment.endLine - comment.line, 0);
    const thread = this.#controller.createCommentThread(uri, range, []);
    const draft: DraftComment = {
      author: { name: 'You' },
      label: 'Not sent yet',
      body: comment.text,
      mode: vscode.CommentMode.Preview,
      contextValue: 'draft',
      desk,
      number: comment.id,
      text: comment.text,
      thread,
    };
    thread.comments = [draft];
    thread.label = `Goes out with the next re-brief of ${comment.handoff}`;
    thread.contextValue = 'draft';
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.targets.set(thread, { desk, id: comment.handoff });
    return thread;
  }
}
