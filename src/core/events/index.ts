import { truncateToLine } from '../../common/text.ts';
import { parseTime } from '../../common/time.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { DeskEvent } from '../../protocol/events.ts';
import { DESK } from '../../protocol/lanes.ts';
import type { Transaction } from '../../store/transaction.ts';
import { args, integer } from '../kernel/fields.ts';
import { defineKind, defineOperation } from '../kernel/operation.ts';
import type { Concept, TransactionContext } from '../kernel/operation.ts';
import { mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { MAX_EVENT_LENGTH, parseChannel } from './channels.ts';
import { parseEventData } from './log.ts';
import type { StoredEvent } from './log.ts';

export type EventRow = DeskEvent & { id: string; status: string };

const COLUMNS = 'seq, at, channel, type, subject, actor, member, via, detail, data';

/** The person's words about a brief may quote it, so lanes read them from the handoff, if they may. */
export function redactEvent(isPerson: boolean, event: DeskEvent): DeskEvent {
  return isPerson || !event.type.startsWith('handoff.') ? event : { ...event, detail: null };
}

function toDeskEvent(isPerson: boolean, row: StoredEvent): DeskEvent {
  return redactEvent(isPerson, { ...row, data: parseEventData(row) });
}

export function listSubjectEvents({ db, isPerson }: TransactionContext, subject: string): DeskEvent[] {
  const sql = `SELECT ${COLUMNS} FROM events WHERE subject=? ORDER BY seq`;
  return db.all<StoredEvent>(sql, subject).map((row) => toDeskEvent(isPerson, row));
}

export function getLatestSeq(db: Transaction): number {
  return db.number('SELECT max(seq) FROM events');
}

function formatEventLine({ seq, at, channel, type, subject, actor, member, via, detail }: DeskEvent): string {
  const time = new Date(at).toISOString().replace(/\.\d+/, '');
  const label = [type, subject].filter(Boolean).join(' ');
  return `${seq} ${time} ${label} by ${actor}${member ? ` (${member})` : ''} via ${via}${detail ? `: ${truncateToLine(detail, channel === DESK ? 160 : MAX_EVENT_LENGTH)}` : ''}`;
}

const normalizeChannel = (input: string | undefined) => input && (parseChannel(input) ?? input);

function parseTimeFilter(
  name: 'since' | 'until',
  input: string | undefined,
  now: number,
): number | undefined {
  const time = input === undefined ? undefined : parseTime(input, now, name === 'until');
  if (input === undefined || time !== undefined) return time;
  throw new DeskError(
    'invalid',
    `${name} must be a span such as 2h, or a time such as 2027-01-31 or 2027-01-31T09:00Z.`,
  );
}

const eventKind = defineKind({
  name: 'events',
  statuses: [],
  list: (query) => (call) => {
    const channel = normalizeChannel(query.channel);
    const subject = query.subject ?? query.task;
    // A subject has few events, so its index is the one to use.
    const unindexed = subject === undefined ? '' : '+';
    const page = selectPage<Positioned<StoredEvent>>(
      call.db,
      {
        select: `${COLUMNS} FROM events`,
        key: 'seq',
        filters: [
          ['subject=?', subject],
          [`${unindexed}actor=?`, query.of],
          // The second condition lets SQLite use the partial index, which excludes the desk's own events.
          [channel === DESK ? 'channel=?' : "channel=? AND channel<>'desk'", channel],
          [`${unindexed}type=?`, normalizeChannel(query.type)],
          ['at>=?', parseTimeFilter('since', query.since, call.now)],
          ['at<=?', parseTimeFilter('until', query.until, call.now)],
        ],
      },
      query,
    );
    return mapPage(page, ({ position, ...event }): EventRow => {
      return { id: String(position), status: event.type, ...toDeskEvent(call.isPerson, event) };
    });
  },
  formatLine: (event: EventRow) => formatEventLine(event),
});

const eventsAfterOperation = defineOperation({
  name: 'events_after',
  description:
    'The events after a sequence number, oldest first, and the latest number. The change feed resumes from here.',
  access: 'anyone',
  effect: 'read',
  input: args({ after: integer(0, Number.MAX_SAFE_INTEGER).optional(), limit: integer(1, 1000).optional() }),
  handle:
    ({ after, limit = 1000 }) =>
    ({ db, isPerson }) => {
      const latest = getLatestSeq(db);
      const sql = `SELECT ${COLUMNS} FROM events WHERE seq>? ORDER BY seq LIMIT ?`;
      const items = db.all<StoredEvent>(sql, after ?? latest, limit).map((row) => toDeskEvent(isPerson, row));
      return { data: { events: items, latest }, text: items.map(formatEventLine).join('\n') };
    },
});

export const events = {
  schema: {
    1: `CREATE TABLE events(
      seq INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, channel TEXT NOT NULL, type TEXT NOT NULL,
      subject TEXT, actor TEXT NOT NULL, member TEXT, via TEXT NOT NULL, detail TEXT);
    CREATE INDEX events_by_subject ON events(subject);
    CREATE INDEX events_by_actor ON events(actor);
    CREATE INDEX events_by_type ON events(type);
    CREATE INDEX events_by_channel ON events(channel) WHERE channel<>'desk'`,
    2: 'ALTER TABLE events ADD COLUMN data TEXT',
  },
  kinds: [eventKind],
  operations: [eventsAfterOperation],
} satisfies Concept;
