import { listAllItems } from '../../client/pagination.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';

/** What waits for the person after `current`: briefs first, as they hold agents up, then returns, oldest first. */
export async function findNextToReview(
  { desks }: Shell,
  current: Target | undefined,
): Promise<Target | undefined> {
  const lists = ['review', 'returned'].flatMap((group) =>
    desks.inUse.map(async (desk) => {
      const items = await listAllItems(desk.client, 'handoffs', { group });
      return items.reverse().map(({ id }) => ({ desk, id }));
    }),
  );
  const waiting = (await Promise.all(lists)).flat();
  const index = waiting.findIndex(({ desk, id }) => desk === current?.desk && id === current.id);
  return waiting[(index + 1) % waiting.length];
}
