import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { listAllItems } from '../../client/pagination.ts';
import { CHANGE_SCHEME, parseChangeUri, loadChangeTexts } from '../changes/documents.ts';
import { coalesceCalls } from '../shell/coalesce.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { findLiveFileUri } from '../shell/files.ts';
import { type DeskFinding, DocumentMarks, type FindingPosition } from './document-marks.ts';

const MAX_WATCHED_DIRECTORIES = 200;

/** Keeps each open or fixed finding at its line: as a thread in its file and in diffs, and under Problems. */
export class FindingAnnotations {
  readonly #shell: Shell;
  readonly #controller = vscode.comments.createCommentController('handoffDesk.findings', 'Findings');
  readonly #problems = vscode.languages.createDiagnosticCollection('Handoff Desk');
  readonly #documents = new Map<string, DocumentMarks>();
  readonly #watchers = new Map<string, vscode.Disposable>();
  readonly #refresh: () => void;
  #findings: DeskFinding[] = [];
  #mustReload = true;
  #mustLocate = true;
  #isRevealing = false;
  #revealTarget: Target | undefined;

  constructor(shell: Shell, onRendered: () => void) {
    this.#shell = shell;
    this.#controller.options = {
      prompt: 'Reply…',
      placeHolder: 'The reporter and the author both read this.',
    };
    this.#refresh = coalesceCalls(() => this.#update().then(onRendered), shell.log);
    const onDocumentChange = ({ uri }: vscode.TextDocument) => {
      if (uri.scheme !== CHANGE_SCHEME || this.#findings.length === 0) return this.#invalidateDocument(uri);
      this.#mustLocate = true;
      this.#refresh();
    };
    shell.context.subscriptions.push(
      this.#controller,
      this.#problems,
      { dispose: () => this.#watchDirectories([]) },
      shell.desks.onDidChange(({ event }) => {
        if (
          event &&
          !/^(?:finding|review|desk|task)\.|^lane\.(?:renamed|closed)|^handoff\.(?:signed_off|undone)/.test(
            event.type,
          )
        )
          return;
        this.#mustReload = true;
        this.#refresh();
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.#invalidateDocument(document.uri)),
      vscode.workspace.onDidOpenTextDocument(onDocumentChange),
      vscode.workspace.onDidCloseTextDocument(onDocumentChange),
    );
  }

  /** Where a finding is in its live file now. */
  findPosition(target: Target): FindingPosition | undefined {
    for (const marks of this.#documents.values()) {
      const mark = marks.uri.scheme === 'file' && marks.findMark(target);
      if (mark) return mark;
    }
    return undefined;
  }

  /** Opens a finding's thread. One that is settled has a thread only from now until another is opened. */
  reveal(target: Target): void {
    this.#revealTarget = target;
    this.#isRevealing = this.#mustReload = true;
    this.#refresh();
  }

  #invalidateDocument(uri: vscode.Uri): void {
    const marks = this.#documents.get(uri.toString());
    if (!marks) return;
    marks.isStale = true;
    this.#refresh();
  }

  async #update(): Promise<void> {
    const [mustReload, mustLocate, isRevealing] = [this.#mustReload, this.#mustLocate, this.#isRevealing];
    const revealTarget = this.#revealTarget;
    this.#mustReload = this.#mustLocate = this.#isRevealing = false;
    if (mustReload) this.#findings = await this.#loadFindings();
    if (mustReload || mustLocate) await this.#locateFindings();
    for (const marks of this.#documents.values()) {
      if (marks.isStale) await marks.render(this.#controller, this.#problems);
      const thread = isRevealing && revealTarget && marks.findMark(revealTarget)?.thread;
      if (thread) thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    }
  }

  async #loadFindings(): Promise<DeskFinding[]> {
    const lists = this.#shell.desks.inUse.flatMap((desk) =>
      ['open', 'fixed'].map(async (status) => {
        const items = await listAllItems(desk.client, 'findings', { status });
        return items.map((finding) => ({ desk, finding }));
      }),
    );
    const entries = (await Promise.all(lists)).flat();
    const revealTarget = this.#revealTarget;
    const isListed = entries.some(
      ({ desk, finding }) => desk === revealTarget?.desk && finding.id === revealTarget.id,
    );
    const settled =
      revealTarget &&
      !isListed &&
      (await revealTarget.desk.client.get('findings', revealTarget.id).catch(() => undefined));
    return settled ? [...entries, { desk: revealTarget.desk, finding: settled }] : entries;
  }

  async #locateFindings(): Promise<void> {
    const locations = new Map<string, { uri: vscode.Uri; findings: DeskFinding[] }>();
    const addFinding = (uri: vscode.Uri, entry: DeskFinding) => {
      const location = locations.get(uri.toString()) ?? { uri, findings: [] };
      locations.set(uri.toString(), location);
      location.findings.push(entry);
    };
    const liveFiles = new Map<string, vscode.Uri | undefined>();
    for (const entry of this.#findings) {
      const { worktree, file } = entry.finding;
      const fileKey = `${entry.desk.root}\n${worktree}\n${file}`;
      if (file && !liveFiles.has(fileKey))
        liveFiles.set(fileKey, findLiveFileUri(entry.desk, worktree, file));
      const uri = liveFiles.get(fileKey);
      if (uri) addFinding(uri, entry);
    }
    // Only a watcher on the parent directory reports that a worktree was deleted.
    const worktrees = this.#findings.flatMap(({ desk, finding: { worktree } }) =>
      worktree && worktree !== desk.root ? [worktree] : [],
    );
    const watched = [
      ...[...new Set(worktrees)]
        .filter((worktree) => existsSync(worktree))
        .map((worktree) => vscode.Uri.file(worktree)),
      ...[...locations.values()].map(({ uri }) => uri),
    ];
    this.#watchDirectories(watched.map((uri) => vscode.Uri.joinPath(uri, '..')));
    for (const { uri } of vscode.workspace.textDocuments.filter(
      (document) => document.uri.scheme === CHANGE_SCHEME,
    )) {
      const { target, side, path } = parseChangeUri(this.#shell, uri);
      const inFile = this.#findings.filter(
        ({ desk, finding }) => side === 'after' && desk === target.desk && finding.file === path,
      );
      const worktree = inFile.length > 0 && (await loadChangeTexts(target)).worktree;
      for (const entry of inFile) if (entry.finding.worktree === worktree) addFinding(uri, entry);
    }
    for (const [key, marks] of this.#documents) {
      if (locations.has(key)) continue;
      marks.setFindings([]);
      await marks.render(this.#controller, this.#problems);
      this.#documents.delete(key);
    }
    for (const [key, { uri, findings }] of locations) {
      const marks = this.#documents.get(key) ?? new DocumentMarks(uri);
      this.#documents.set(key, marks);
      marks.setFindings(findings);
    }
  }

  /** Agents change files that are not open, in worktrees that are outside the workspace. */
  #watchDirectories(directories: vscode.Uri[]): void {
    const directoriesByKey = new Map(directories.map((directory) => [directory.toString(), directory]));
    for (const [key, watcher] of this.#watchers) {
      if (directoriesByKey.has(key)) continue;
      watcher.dispose();
      this.#watchers.delete(key);
    }
    for (const [key, directory] of directoriesByKey) {
      if (this.#watchers.has(key) || this.#watchers.size >= MAX_WATCHED_DIRECTORIES) continue;
      const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(directory, '*'));
      for (const subscribe of [watcher.onDidChange, watcher.onDidCreate])
        subscribe((uri) => this.#invalidateDocument(uri));
      watcher.onDidDelete((uri) => {
        this.#mustLocate = true;
        this.#invalidateDocument(uri);
        this.#refresh();
      });
      this.#watchers.set(key, watcher);
    }
  }
}
