import type { DeskEvent, EventData, EventType } from '../../protocol/events.ts';
import { DESK } from '../../protocol/lanes.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext } from '../kernel/operation.ts';

export type StoredEvent = Omit<DeskEvent, 'data'> & { data: string | null };

export function appendEvent(
  call: TransactionContext,
  content: Pick<DeskEvent, 'channel' | 'type' | 'subject' | 'detail'>,
  data?: EventData,
): DeskEvent {
  const { channel, type, subject, detail } = content;
  const seq = getNextRowId(call.db, 'events');
  const origin = { actor: call.lane, member: call.caller.member?.name ?? null, via: call.caller.via };
  const row = { seq, at: call.now, channel, type, subject, ...origin, detail };
  call.db.insert('events', data ? { ...row, data: JSON.stringify(data) } : row);
  const event = data ? { ...row, data } : row;
  call.logged.push(event);
  call.db.afterSync(() => call.signals.emit('event', event));
  return event;
}

/** Every change calls this. `detail` never quotes a brief, which other lanes may not be allowed to read. */
export function logEvent(
  call: TransactionContext,
  type: EventType,
  subject: string | null,
  detail: string | null = null,
  data?: EventData,
): void {
  appendEvent(call, { channel: DESK, type, subject, detail }, data);
}

/** Format 1 had no `data` column, so its events have these values only in their fixed `detail` text. */
export function parseEventData({
  type,
  detail,
  data,
}: Pick<StoredEvent, 'type' | 'detail' | 'data'>): EventData | undefined {
  if (data) return JSON.parse(data);
  if (type === 'lane.renamed') return { formerName: detail?.replace(/^was /, '') };
  if (type !== 'task.archived' && type !== 'desk.imported') return undefined;
  const [, seq = 0, at = 0] = /up to event (\d+) of (\d+)$/.exec(detail ?? '') ?? [];
  return { lastEvent: { seq: Number(seq), at: Number(at) } };
}
