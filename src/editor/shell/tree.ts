import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors.ts';
import { formatRelativeTime } from '../../webview/shared/labels.ts';
import { coalesceCalls, delayCalls } from './coalesce.ts';
import type { Desk } from './desk.ts';
import type { Shell } from './feature.ts';
import { findMovedRows, listVisibleRows, markRowsMoved } from './row-positions.ts';
import {
  createHover,
  type TreeRow,
  isInitiallyExpanded,
  type TreeNode,
  toTreeItem,
  createTreeNode,
} from './tree-row.ts';

const MINUTE_MS = 60_000;

function toFailureRows(error: unknown): TreeRow[] {
  return [
    { key: 'failure', label: getErrorMessage(error), icon: ['error', 'errorForeground'], command: 'showLog' },
  ];
}

function flattenRows(rows: TreeRow[]): TreeRow[] {
  return rows.flatMap((row) => [row, ...flattenRows(row.children ?? [])]);
}

function serializeRow(row: TreeRow): string {
  return JSON.stringify([
    row,
    flattenRows([row]).map(({ timestamp }) => timestamp && formatRelativeTime(timestamp)),
  ]);
}

function listNodePaths({ desk, path, row }: TreeNode): string[] {
  return [path, ...(row.children ?? []).flatMap((child) => listNodePaths(createTreeNode(desk, path, child)))];
}

/** A sidebar view over every open desk. It reloads when a desk changes, and only while it is on screen. */
export class DeskTree implements vscode.TreeDataProvider<TreeNode> {
  readonly view: vscode.TreeView<TreeNode>;
  readonly refresh: () => void;
  readonly #changeEmitter = new vscode.EventEmitter<TreeNode[] | void>();
  readonly onDidChangeTreeData = this.#changeEmitter.event;
  readonly #shell: Shell;
  readonly #load: (desk: Desk) => Promise<TreeRow[]>;
  readonly #name: string;
  /** Whether each row is expanded, where the person has toggled it or its children were loaded. */
  readonly #expansion = new Map<string, boolean>();
  /** The paths of the rows that were first rendered expanded, while they stay in the view. */
  #initiallyExpanded = new Set<string>();
  #roots: TreeNode[] | undefined;
  /** What each top-level row showed, with all below it, when it was last drawn. */
  #rendered: string[] = [];
  /**
   * The editor caches the children that it fetches for a row that the person expands. If that row alone is refreshed
   * meanwhile, they stay on screen but lose their commands. Refreshing the whole tree discards the cache.
   */
  #needsFullRefresh = false;
  /** The rows that the last draw moved, until the editor asks for them. */
  #movedPaths: string[] = [];
  #refreshTimer: NodeJS.Timeout | undefined;

  constructor(
    shell: Shell,
    name: string,
    load: (desk: Desk) => Promise<TreeRow[]>,
    { hasPriority = false } = {},
  ) {
    this.#shell = shell;
    this.#name = name;
    this.#load = load;
    this.refresh = coalesceCalls(() => this.#reload(), shell.log);
    const refreshLater = delayCalls(this.refresh, shell.log);
    this.view = vscode.window.createTreeView(`handoffDesk.${name}`, {
      treeDataProvider: this,
      canSelectMany: true,
    });
    shell.context.subscriptions.push(
      this.view,
      this.view.onDidChangeVisibility(this.refresh),
      this.view.onDidCollapseElement(({ element }) => this.#expansion.set(element.path, false)),
      this.view.onDidExpandElement(({ element }) => {
        this.#expansion.set(element.path, true);
        this.#needsFullRefresh = true;
      }),
      shell.desks.onDidChange(({ event }) => (event && !hasPriority ? refreshLater() : this.refresh())),
      { dispose: () => clearTimeout(this.#refreshTimer) },
    );
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    if (isInitiallyExpanded(node.row)) this.#initiallyExpanded.add(node.path);
    return toTreeItem(node, this.#getNodeId(node));
  }

  /**
   * The editor opens a row only when it first sees it, so one that gains its first children must count as new. It
   * keeps that id when they go, because a menu that is open on a row loses it when the id changes.
   */
  #getNodeId({ path, row }: TreeNode): string {
    return isInitiallyExpanded(row) || this.#initiallyExpanded.has(path) ? `${path}\n` : path;
  }

  resolveTreeItem(item: vscode.TreeItem, { row }: TreeNode): vscode.TreeItem {
    item.tooltip = createHover(row);
    return item;
  }

  async getChildren(parent?: TreeNode): Promise<TreeNode[]> {
    // The editor delays a refresh, so rows move on screen only now.
    markRowsMoved(this.#movedPaths.splice(0));
    // Waiting for the first load keeps the welcome text from flashing before the rows.
    if (!parent) {
      const loadedRoots = this.#roots ?? (await this.#loadRoots());
      return (this.#roots ??= loadedRoots);
    }
    const { desk, path, row } = parent;
    if (row.loadChildren) this.#expansion.set(path, true);
    if (row.loadChildren && !row.children) {
      row.children = await row.loadChildren().catch(toFailureRows);
      // They are on screen now, so they are no reason to redraw.
      const roots = (this.#roots ?? []).map((root) => root.row);
      const index = roots.findIndex((root) => flattenRows([root]).includes(row));
      if (roots[index]) this.#rendered[index] = serializeRow(roots[index]);
      this.#scheduleRefresh(flattenRows(roots));
    }
    return (row.children ?? []).map((child) => createTreeNode(desk, path, child));
  }

  /** Loads the children of the lazy rows that are open, so that one comparison covers all that is on screen. */
  async #loadExpandedChildren(parentPath: string, rows: TreeRow[]): Promise<void> {
    const loadRow = async (row: TreeRow) => {
      const path = `${parentPath}\n${row.key}`;
      if (row.loadChildren && this.#expansion.get(path))
        row.children = await row.loadChildren().catch(toFailureRows);
      if (row.children) await this.#loadExpandedChildren(path, row.children);
    };
    await Promise.all(rows.filter((row) => row.loadChildren ?? row.children).map(loadRow));
  }

  async #loadRoots(): Promise<TreeNode[]> {
    const { inUse, all } = this.#shell.desks;
    const perDesk = await Promise.all(
      inUse.map(async (desk) => {
        const children = await this.#load(desk).catch(toFailureRows);
        const folderRow: TreeRow = { key: '', label: desk.name, icon: ['repo'], expanded: true, children };
        const rows = all.length > 1 && children.length > 0 ? [folderRow] : children;
        const path = `${this.#name}\n${desk.root}`;
        await this.#loadExpandedChildren(path, rows);
        return rows.map((row) => createTreeNode(desk, path, row));
      }),
    );
    return perDesk.flat();
  }

  async #reload(): Promise<void> {
    clearTimeout(this.#refreshTimer);
    if (!this.view.visible) return;
    const roots = await this.#loadRoots();
    this.#render(roots);
    this.#scheduleRefresh(flattenRows(roots.map(({ row }) => row)));
  }

  /**
   * Redraws only the top-level rows that changed. That spares the window a round trip and the other groups' rows,
   * and leaves open a hover that the person is reading.
   */
  #render(roots: TreeNode[]): void {
    const [previousRoots, previousContents] = [this.#roots ?? [], this.#rendered];
    this.#rendered = roots.map(({ row }) => serializeRow(row));
    const serializeIds = (nodes: TreeNode[]) =>
      JSON.stringify(nodes.map((node) => [this.#getNodeId(node), node.row.item]));
    const isRearranged =
      previousContents.length !== roots.length || serializeIds(previousRoots) !== serializeIds(roots);
    const changed = previousRoots.filter((_, index) => previousContents[index] !== this.#rendered[index]);
    this.#trackMoves(previousRoots, roots);
    const paths = new Set(roots.flatMap(listNodePaths));
    this.#initiallyExpanded = this.#initiallyExpanded.intersection(paths);
    for (const path of this.#expansion.keys()) if (!paths.has(path)) this.#expansion.delete(path);
    if (isRearranged || (this.#needsFullRefresh && changed.length > 0)) {
      this.#needsFullRefresh = false;
      this.#roots = roots;
      return this.#changeEmitter.fire();
    }
    // The editor knows a row by its object, so that object takes the new content.
    for (const node of changed) Object.assign(node, roots[previousRoots.indexOf(node)]);
    if (changed.length > 0) this.#changeEmitter.fire(changed);
  }

  #trackMoves(before: TreeNode[], after: TreeNode[]): void {
    const isExpanded = (path: string, row: TreeRow) => this.#expansion.get(path) ?? row.expanded ?? false;
    const moved = findMovedRows(listVisibleRows(before, isExpanded), listVisibleRows(after, isExpanded));
    markRowsMoved(moved);
    this.#movedPaths.push(...moved);
  }

  /** Ages are redrawn from memory. The desk is asked again only when a row is due to go stale. */
  #scheduleRefresh(rows: TreeRow[]): void {
    clearTimeout(this.#refreshTimer);
    const now = Date.now();
    const msUntilStale = Math.min(
      ...rows.map(({ staleAt = 0 }) => (staleAt > now ? staleAt - now : Infinity)),
    );
    if (msUntilStale <= MINUTE_MS) this.#refreshTimer = setTimeout(this.refresh, msUntilStale + 100);
    else if (msUntilStale < Infinity || rows.some((row) => row.timestamp !== undefined)) {
      this.#refreshTimer = setTimeout(() => {
        if (rows.some(({ staleAt = 0 }) => staleAt > now && staleAt <= Date.now())) return this.refresh();
        this.#changeEmitter.fire();
        this.#scheduleRefresh(rows);
      }, MINUTE_MS);
    }
  }
}
