import type { KindName, ListQuery } from '../../client/index.ts';
import { listItemsUpTo } from '../../client/pagination.ts';
import type { Desk, Target } from './desk.ts';
import type { TreeRow } from './tree-row.ts';

const PAGE_SIZE = 50;

/** How far the person has paged each list. */
const extraLengths = new Map<string, number>();

/** As much of a list as the person has asked for. `more` holds the Show More row while there is more. */
export async function loadPagedList<Name extends KindName>(
  desk: Desk,
  kind: Name,
  query: Partial<ListQuery>,
  initialLength = PAGE_SIZE,
) {
  const id = JSON.stringify([desk.root, kind, query]);
  const { items, hasMore } = await listItemsUpTo(
    desk.client,
    kind,
    query,
    initialLength + (extraLengths.get(id) ?? 0),
  );
  const more: TreeRow[] = hasMore
    ? [{ key: 'more', label: 'Show More', icon: ['ellipsis'], item: { id }, command: 'showMore' }]
    : [];
  return { items, more };
}

export function extendPagedList({ desk, id }: Target): void {
  extraLengths.set(id, (extraLengths.get(id) ?? 0) + 2 * PAGE_SIZE);
  desk.invalidate();
}
