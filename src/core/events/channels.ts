import { formatNumber, truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { DESK } from '../../protocol/lanes.ts';
import type { Item, Reply, TransactionContext } from '../kernel/operation.ts';
import { appendEvent } from './log.ts';

// A published event's type is its key, and its channel is the key up to the first dot: `ci.failed` is on `ci`.

export const MAX_EVENT_LENGTH = 4000;
const DESK_TYPES =
  /^(?:desk$|(?:desk|handoff|lane|task|record|review|finding|claim|reservation|artifact|rule|comment|workflow|run|schedule)\.)/;

/** Undefined for what cannot name a channel. */
export function parseChannel(input: string): string | undefined {
  const name = input.normalize('NFKC').trim().toLowerCase().replace(/^#/, '').replace(/\s+/g, '-');
  return /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_./:-]{0,99}$/u.test(name) ? name : undefined;
}

export function isDeskEventType(type: string): boolean {
  return DESK_TYPES.test(type);
}

/** Returns the event type for `key`. Throws if it is invalid or reserved, or if `text` is too long. */
export function requirePublishableType({ concepts }: TransactionContext, key: string, text: string): string {
  const type = parseChannel(key);
  if (!type)
    throw new DeskError(
      'invalid',
      `"${truncateToLine(key, 40)}" cannot name a channel. Use a word such as ci or ci.failed.`,
    );
  const isOfKind = concepts.some(({ kinds }) =>
    kinds?.some(({ name }) => type.startsWith(`${name.slice(0, -1)}.`)),
  );
  if (isDeskEventType(type) || isOfKind)
    throw new DeskError('forbidden', `${type} belongs to the desk's own events. Publish under another key.`);
  if (text.length > MAX_EVENT_LENGTH) {
    throw new DeskError(
      'too_large',
      `An event holds at most ${formatNumber(MAX_EVENT_LENGTH)} characters. Record the bulk as a note, and publish its id.`,
    );
  }
  return type;
}

export function publishEvent(
  call: TransactionContext,
  key: string,
  text: string,
  subject: string | null = null,
): Reply<Item> {
  const type = requirePublishableType(call, key, text);
  const { seq, channel } = appendEvent(call, {
    channel: type.split('.')[0] ?? DESK,
    type,
    subject,
    detail: text || null,
  });
  return {
    data: { id: String(seq), status: 'published' },
    text: `Event ${seq} published to ${channel} by ${call.lane}.`,
  };
}
