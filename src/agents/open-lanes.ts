import type { DeskClient, InputOf, OutputOf } from '../client/index.ts';
import { readLastMessage } from './hooks/markers.ts';

/** The desk's open lanes. An agent's last message on this machine replaces an older one from the desk. */
export async function listOpenLanes(
  desk: DeskClient,
  query: InputOf<'open_work'> = {},
): Promise<OutputOf<'open_work'>> {
  const { items, unassigned } = await desk.call('open_work', query);
  const lanes = items.map((lane) => {
    const lastMessage = lane.conversation ? readLastMessage(lane.conversation) : undefined;
    return lastMessage && lastMessage.at > (lane.lastWords?.at ?? 0)
      ? { ...lane, lastWords: { id: null, ...lastMessage } }
      : lane;
  });
  return { items: lanes, unassigned };
}
