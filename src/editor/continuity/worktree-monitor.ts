import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { listOpenLanes } from '../../agents/open-lanes.ts';
import type { HandoffRow, InputOf } from '../../client/index.ts';
import { type LaneWork, addGitFacts } from '../../client/open-work.ts';
import { getErrorMessage } from '../../common/errors.ts';
import type { WorktreeFacts } from '../../protocol/git-facts.ts';
import { collectWorktreeFacts } from '../../workspace/branches/worktree-facts.ts';
import { listWorktrees, resolveLocation } from '../../workspace/location.ts';
import { isReservedPath } from '../../workspace/paths.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';

const MIN_PAUSE_MS = 500;
/** However large the repository and however busy its agents, git runs for at most a fifth of the time. */
const PAUSE_FACTOR = 4;
/** The editor starts a watcher in the background, does not say when it is ready, and reports no change from before. */
const WATCHER_START_RECHECKS_MS = [1000, 4000, 15_000];

const changeEmitter = new vscode.EventEmitter<void>();
/** Fires when the git facts have been refreshed or have become stale. Only a visible view reloads them. */
export const onDidChangeWork = changeEmitter.event;

/** Asks git about a desk's worktrees when their files or branches have changed. It does not poll. */
class WorktreeMonitor {
  readonly #shell: Shell;
  readonly #root: string;
  #facts: WorktreeFacts[] = [];
  #worktrees: string[] = [];
  #watchers: vscode.Disposable[] = [];
  #isStale = false;
  #isBusy = false;

  constructor(shell: Shell, root: string) {
    this.#shell = shell;
    this.#root = root;
  }

  /** The facts that are known now. If they are out of date, newer ones follow. */
  getLatestFacts(worktrees: string[]): WorktreeFacts[] {
    const requested = listWorktrees(this.#root).filter((worktree) => worktrees.includes(worktree));
    if (requested.join('\0') !== this.#worktrees.join('\0')) {
      this.#worktrees = requested;
      this.#watchWorktrees();
      this.#isStale = true;
    }
    if (this.#isStale && !this.#isBusy) void this.#refreshFacts();
    return this.#facts.filter(({ worktree }) => requested.includes(worktree));
  }

  dispose(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.dispose();
  }

  async #refreshFacts(): Promise<void> {
    [this.#isBusy, this.#isStale] = [true, false];
    const startTime = Date.now();
    try {
      this.#facts = await collectWorktreeFacts(this.#root, this.#worktrees);
      changeEmitter.fire();
    } catch (error) {
      this.#shell.log.warn(getErrorMessage(error));
    }
    await sleep(Math.max(MIN_PAUSE_MS, PAUSE_FACTOR * (Date.now() - startTime)));
    this.#isBusy = false;
    if (this.#isStale) changeEmitter.fire();
  }

  #watchWorktrees(): void {
    this.dispose();
    const commonDirectory = resolveLocation(this.#root).commonDirectory;
    if (!commonDirectory || this.#worktrees.length === 0) return;
    const isNotLockFile = (path: string) => !path.endsWith('.lock');
    for (const directory of ['refs', 'reftable'])
      this.#watchDirectory(join(commonDirectory, directory), '**', isNotLockFile);
    for (const gitDir of new Set([
      commonDirectory,
      ...this.#worktrees.map((worktree) => resolveLocation(worktree).gitDir ?? commonDirectory),
    ]))
      this.#watchDirectory(gitDir, '*', isNotLockFile);
    for (const worktree of this.#worktrees)
      this.#watchDirectory(
        worktree,
        '**',
        (path) => !isReservedPath(path) && !path.includes('node_modules/'),
      );
    const timers = WATCHER_START_RECHECKS_MS.map((delayMs) => setTimeout(() => this.#markStale(), delayMs));
    this.#watchers.push(new vscode.Disposable(() => timers.forEach(clearTimeout)));
  }

  #markStale(): void {
    if (this.#isStale) return;
    this.#isStale = true;
    if (!this.#isBusy) changeEmitter.fire();
  }

  #watchDirectory(directory: string, pattern: string, isRelevant: (path: string) => boolean): void {
    if (!existsSync(directory)) return;
    const base = vscode.Uri.file(directory);
    const watcher = vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(base, pattern));
    const onFileChange = ({ path }: vscode.Uri) => {
      if (isRelevant(path.slice(base.path.length))) this.#markStale();
    };
    this.#watchers.push(
      watcher,
      watcher.onDidChange(onFileChange),
      watcher.onDidCreate(onFileChange),
      watcher.onDidDelete(onFileChange),
    );
  }
}

const monitors = new Map<string, WorktreeMonitor>();

/** Every open lane with its work and its git facts. It does not wait for git. */
export async function loadOpenWork(
  shell: Shell,
  { root, client }: Desk,
  query?: InputOf<'open_work'>,
): Promise<{ lanes: LaneWork[]; unassigned: HandoffRow[] }> {
  const { items, unassigned } = await listOpenLanes(client, query);
  const monitor = monitors.get(root) ?? new WorktreeMonitor(shell, root);
  if (!monitors.has(root)) shell.context.subscriptions.push(monitor);
  monitors.set(root, monitor);
  return {
    lanes: addGitFacts(items, monitor.getLatestFacts(items.map(({ worktree }) => worktree))),
    unassigned,
  };
}
