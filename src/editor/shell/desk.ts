import { type FSWatcher, watch } from 'node:fs';
import { basename } from 'node:path';
import type { DeskClient, DeskEvent, FeedState, LaneRow, OutputOf } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { listWorktrees } from '../../workspace/location.ts';
import { toAbsolutePath, resolveInRepository } from '../../workspace/paths.ts';

/** What a command acts on. Every tree row is one. */
export interface Target {
  desk: Desk;
  /** An item's id or a lane's name. */
  id: string;
  /** Of something to decide: the revision that was on screen. */
  revision?: number;
  /** Of a run: the gate. */
  node?: string;
  /** The line to open it at. */
  line?: number;
}

export interface DeskListener {
  /** Without an event, anything may have changed. */
  onChange(desk: Desk, event?: DeskEvent): void;
  onPresence(desk: Desk): void;
  onFeedState(desk: Desk, state: FeedState): void;
}

const OVERVIEW_KEY = 'overview';

/** One repository's desk. Until something is written there it starts no host, and only watches for its directory. */
export class Desk {
  readonly client: DeskClient;
  readonly root: string;
  /** The workspace folder's name, unique in the window. It is for display only: `root` identifies the desk. */
  name: string;
  /** The same, but only while the window has several desks. */
  qualifier: string | undefined;
  /** Undefined until the feed has answered. */
  feed: FeedState | undefined;
  readonly #listener: DeskListener;
  #watcher: FSWatcher | undefined;
  #unsubscribe: (() => void) | undefined;
  readonly #cache = new Map<string, Promise<unknown>>();

  constructor(client: DeskClient, listener: DeskListener) {
    this.client = client;
    this.root = client.root;
    this.name = basename(client.worktree);
    this.#listener = listener;
  }

  /** Whether there is anything to show. */
  get isInUse(): boolean {
    return this.#unsubscribe !== undefined;
  }

  start(): void {
    if (!this.client.deskExists) {
      // The editor's own watcher skips excluded folders, and sees nothing outside a linked worktree.
      this.#watcher = watch(this.root, () => this.subscribeIfExists()).on('error', () =>
        this.#watcher?.close(),
      );
    }
    this.subscribeIfExists();
  }

  /** For when the repository has joined or left a team desk. */
  restart(): void {
    this.dispose();
    [this.#unsubscribe, this.feed] = [undefined, undefined];
    this.start();
    this.invalidate();
  }

  /** The local absolute path. If `storedWorktree` was removed or is on another machine, this window's is used. */
  resolvePath(storedWorktree: string | null, path: string): string {
    const worktree =
      storedWorktree && listWorktrees(this.root).includes(storedWorktree)
        ? storedWorktree
        : this.client.worktree;
    return toAbsolutePath(resolveInRepository(this.root, { worktree }, path));
  }

  async findLane(name: string): Promise<LaneRow | undefined> {
    return (await this.client.list('lanes', { of: name })).items[0];
  }

  /** The names of the lanes that can be given work, in the order of joining. */
  async listLaneNames(): Promise<string[]> {
    const items = this.isInUse ? await listAllItems(this.client, 'lanes') : [];
    return items.flatMap(({ id, status }) => (status === 'closed' ? [] : [id])).reverse();
  }

  /** The counts behind badges and groups, asked for once per change. */
  getOverview(): Promise<OutputOf<'overview'>> {
    return this.getCached(OVERVIEW_KEY, () => this.client.call('overview', {}));
  }

  /**
   * Caches the result of `load` until the next change other than `handoff.sent`. The user waits for that event's row,
   * and reloading every group would delay it by 10% or more.
   */
  getCached<Value>(key: string, load: () => Promise<Value>): Promise<Value> {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Each `key` has one loader, and so one type.
    const value = (this.#cache.get(key) as Promise<Value> | undefined) ?? load();
    this.#cache.set(key, value);
    value.catch(() => this.#cache.delete(key));
    return value;
  }

  /** Makes every view read afresh, after a change that the feed does not carry. */
  invalidate(event?: DeskEvent): void {
    if (event?.type === 'handoff.sent') this.#cache.delete(OVERVIEW_KEY);
    else this.#cache.clear();
    this.#listener.onChange(this, event);
  }

  subscribeIfExists(): void {
    if (this.isInUse || !this.client.deskExists) return;
    this.#watcher?.close();
    this.#unsubscribe = this.client.subscribe({
      onEvent: (event) => this.invalidate(event),
      onPresence: () => this.#listener.onPresence(this),
      onState: (state) => {
        this.feed = state;
        this.#listener.onFeedState(this, state);
        if (state.state !== 'reconnecting') this.invalidate();
      },
    });
  }

  dispose(): void {
    this.#watcher?.close();
    this.#unsubscribe?.();
  }
}
