import { SILENT_AFTER_MS } from '../../protocol/limits.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import type { Lane } from '../lanes/repository.ts';
import { listConversations } from './repository.ts';
import type { Conversation } from './repository.ts';

export const LANE_STATUSES = [
  'working',
  'waiting',
  'needs-you',
  'limited',
  'ended',
  'silent',
  'paused',
  'closed',
] as const;

/** What the hooks say of a lane, unless an agent has called as the lane since. */
function getHookStatus(db: Transaction, lane: { name: string; last_seen: number }, now: number) {
  const conversations = listConversations(db, lane.name);
  const isRecent = ({ seen_at }: Conversation) =>
    seen_at >= lane.last_seen || now - seen_at < SILENT_AFTER_MS;
  const [latest] = conversations;
  if (!latest || latest.seen_at < lane.last_seen) return undefined;
  const running = conversations.filter(
    (conversation) =>
      isRecent(conversation) && conversation.state !== 'ended' && conversation.state !== 'limited',
  );
  if (running.some(({ state }) => state === 'needs-you')) return 'needs-you';
  if (latest.state === 'limited') return 'limited';
  if (latest.state === 'ended' && running.length === 0) return 'ended';
  return undefined;
}

export function getLaneStatus(
  { db, signals, now }: TransactionContext,
  lane: Lane,
): (typeof LANE_STATUSES)[number] {
  if (lane.status !== 'open') return lane.status;
  const hookStatus = getHookStatus(db, lane, now);
  if (hookStatus === 'needs-you') return hookStatus;
  if (signals.isWaiting(lane.name)) return 'waiting';
  if (hookStatus) return hookStatus;
  return now - lane.last_seen >= SILENT_AFTER_MS ? 'silent' : 'working';
}
