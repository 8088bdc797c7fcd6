import type { TreeRow } from './tree-row.ts';

/** Longer than a double click, and than the time that a person needs to see a change and stop their hand. */
export const SETTLE_MS = 750;

/** A row on screen. `actions` stands for what its buttons would do. */
export interface VisibleRow {
  path: string;
  actions: string;
}

export function listVisibleRows(
  nodes: { path: string; row: TreeRow }[],
  isExpanded: (path: string, row: TreeRow) => boolean,
): VisibleRow[] {
  return nodes.flatMap(({ path, row }) => {
    const children = isExpanded(path, row) ? (row.children ?? []) : [];
    return [
      { path, actions: JSON.stringify([row.item, row.tags]) },
      ...listVisibleRows(
        children.map((child) => ({ path: `${path}\n${child.key}`, row: child })),
        isExpanded,
      ),
    ];
  });
}

/** The paths of the rows in `after` that are where another row, or the same one with other actions, was in `before`. */
export function findMovedRows(before: VisibleRow[], after: VisibleRow[]): string[] {
  return after
    .filter(({ path, actions }, index) => {
      const previous = before[index];
      return previous !== undefined && (previous.path !== path || previous.actions !== actions);
    })
    .map(({ path }) => path);
}

const movedAt = new Map<string, number>();

export const hasRowJustMoved = (path: string): boolean =>
  performance.now() - (movedAt.get(path) ?? -Infinity) < SETTLE_MS;

export function markRowsMoved(paths: string[]): void {
  for (const path of movedAt.keys()) if (!hasRowJustMoved(path)) movedAt.delete(path);
  for (const path of paths) movedAt.set(path, performance.now());
}
