import { DeskError } from '../../protocol/errors.ts';
import type { DeskEvent, EventType } from '../../protocol/events.ts';
import { formatId, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import { logEvent, parseEventData } from '../events/log.ts';
import type { StoredEvent } from '../events/log.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { readSetting } from '../settings/repository.ts';
import { createDamagedFileError, createNewerFileError, readSectionRows } from './format.ts';
import type { ExportContents, Section } from './format.ts';
import { buildSubjectsSql, listPortableTables } from './tables.ts';

// The event log tells whether a file is ahead of the desk, behind it, or has diverged.

export type EventStamp = Pick<DeskEvent, 'seq' | 'at' | 'type'>;

export const ARCHIVED_EVENT = 'task.archived';

/** A lane that joins, or a desk that is repaired, does not make two copies of a desk differ. */
export const IS_WORK_SQL = "type NOT LIKE 'desk.%' AND type NOT LIKE 'lane.%'";
const isWork = ({ type }: EventStamp): boolean => !/^(?:desk|lane)\./.test(type);

const isSameEvent = (a: EventStamp, b: EventStamp | undefined): boolean =>
  a.seq === b?.seq && a.at === b.at && a.type === b.type;

/** Logs an import or an archive with the file's last event, which may then be gone from the log. */
export function logTransfer(
  call: TransactionContext,
  type: EventType,
  subject: string | null,
  last: EventStamp | undefined,
  prefix = '',
): void {
  const { seq = 0, at = 0 } = last ?? {};
  logEvent(call, type, subject, `${prefix}up to event ${seq} of ${at}`, { lastEvent: { seq, at } });
}

function findEvent(db: Transaction, seq: number): EventStamp | undefined {
  return db.first<EventStamp>('SELECT seq, at, type FROM events WHERE seq=?', seq);
}

export function findLastWorkEvent(db: Transaction): EventStamp | undefined {
  return db.first<EventStamp>(
    `SELECT seq, at, type FROM events WHERE ${IS_WORK_SQL} ORDER BY seq DESC LIMIT 1`,
  );
}

/** `subjects` is from `buildSubjectsSql`. */
export function findLastTaskEvent(
  db: Transaction,
  subjects: string,
  task: RowId<'T'>,
): EventStamp | undefined {
  const sql = `SELECT seq, at, type FROM events WHERE subject IN (${subjects}) AND type<>'${ARCHIVED_EVENT}'`;
  return db.first<EventStamp>(`${sql} ORDER BY seq DESC LIMIT 1`, task);
}

export function createDivergedError(subject: string): DeskError {
  return new DeskError(
    'conflict',
    `${subject} has changed both here and where the file was written, so nothing was imported. Import it into an empty desk to read it.`,
  );
}

const listSectionEvents = (section: Section) =>
  readSectionRows<StoredEvent>(section, 'events', ['seq', 'at', 'type', 'detail', 'data']);

function isDeskBehind(db: Transaction, section: Section, lastInDesk: EventStamp): boolean {
  const events = listSectionEvents(section);
  const work = events.filter(isWork);
  const lastInFile = work.at(-1);
  if (!lastInFile) return false;
  const includesDesk = (event: StoredEvent) => {
    const { seq, at } = parseEventData(event)?.lastEvent ?? {};
    return isSameEvent(lastInDesk, event) || (seq === lastInDesk.seq && at === lastInDesk.at);
  };
  if (events.some(includesDesk))
    return (
      lastInFile.seq > lastInDesk.seq ||
      work.length > db.number(`SELECT count(*) FROM events WHERE ${IS_WORK_SQL}`)
    );
  const counterpart = findEvent(db, lastInFile.seq);
  // With no counterpart, the desk has archived that event.
  if (counterpart ? isSameEvent(lastInFile, counterpart) : lastInFile.seq < lastInDesk.seq) return false;
  throw createDivergedError('The desk');
}

/** The last event of the task when it was last archived, or 0. */
function getArchivedSeq(db: Transaction, task: RowId<'T'>): number {
  const sql = `SELECT * FROM events WHERE subject=? AND +type='${ARCHIVED_EVENT}' ORDER BY seq DESC LIMIT 1`;
  const event = db.first<StoredEvent>(sql, formatId('T', task));
  return (event && parseEventData(event)?.lastEvent?.seq) ?? 0;
}

export interface NewSection {
  section: Section;
  /** Whether it is the task exactly as this desk archived it. */
  isRestored: boolean;
}

function selectNewTask(db: Transaction, subjects: string, section: Section, task: RowId<'T'>): NewSection[] {
  const events = listSectionEvents(section).filter(({ type }) => type !== ARCHIVED_EVENT);
  const lastInFile = events.at(-1);
  if (!lastInFile) throw createDamagedFileError(`T-${task} has no history`);
  const lastInDesk = findLastTaskEvent(db, subjects, task);
  if (lastInDesk) {
    if (isSameEvent(lastInFile, findEvent(db, lastInFile.seq))) return [];
    if (events.some((event) => isSameEvent(lastInDesk, event))) return [{ section, isRestored: false }];
    throw createDivergedError(formatId('T', task));
  }
  const archived = getArchivedSeq(db, task);
  if (lastInFile.seq >= archived) return [{ section, isRestored: lastInFile.seq === archived }];
  throw new DeskError(
    'conflict',
    `The file holds T-${task} as it was before it was archived, and an import moves nothing back. Import its archive instead.`,
  );
}

/** The sections that hold something which the desk lacks. It refuses a file that cannot go into this desk. */
export function selectNewSections(
  { db, concepts }: Pick<TransactionContext, 'db' | 'concepts'>,
  { header, sections }: ExportContents,
): NewSection[] {
  if (header.format > db.number('PRAGMA user_version')) throw createNewerFileError();
  const lastInDesk = findLastWorkEvent(db);
  if (lastInDesk && header.desk !== readSetting(db, 'desk_id')) {
    throw new DeskError(
      'conflict',
      'The file comes from another desk, and this one is not empty, so their ids would clash. Import it into an empty desk or the one that it came from.',
    );
  }
  const subjects = buildSubjectsSql(concepts, listPortableTables(db));
  return sections.flatMap((section) => {
    if (section.task !== null) return selectNewTask(db, subjects, section, section.task);
    const isNew = lastInDesk
      ? isDeskBehind(db, section, lastInDesk)
      : listSectionEvents(section).some(isWork);
    return isNew ? [{ section, isRestored: false }] : [];
  });
}
