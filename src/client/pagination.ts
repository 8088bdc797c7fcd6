import type { KindName, ListQuery, RowOf } from '../core/api.ts';
import type { DeskClient } from './client.ts';

const MAX_PAGE_SIZE = 1000;

/** Follows cursors until it has `limit` items. `hasMore` says whether that left any out. */
export async function listItemsUpTo<Name extends KindName>(
  client: DeskClient,
  kind: Name,
  query: Partial<ListQuery>,
  limit: number,
) {
  const items: RowOf<Name>[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.list(kind, {
      ...query,
      cursor,
      limit: Math.min(limit - items.length, MAX_PAGE_SIZE),
    });
    items.push(...page.items);
    ({ cursor } = page);
  } while (cursor && items.length < limit);
  return { items, hasMore: cursor !== undefined };
}

/** Every item that matches, newest first. */
export async function listAllItems<Name extends KindName>(
  client: DeskClient,
  kind: Name,
  query: Partial<ListQuery> = {},
): Promise<RowOf<Name>[]> {
  return (await listItemsUpTo(client, kind, query, Infinity)).items;
}
