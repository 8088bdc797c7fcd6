import { truncateToLine } from '../../common/text.ts';
import { countTokens } from '../../common/tokens.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId } from '../../protocol/ids.ts';
import { isWithdrawnStatus } from '../../protocol/statuses.ts';
import { logEvent } from '../events/log.ts';
import { getNextRowId } from '../kernel/ids.ts';
import type { TransactionContext, PrepareContext } from '../kernel/operation.ts';
import { addToIndex, splitIntoChunksAsync, markOutdatedInIndex } from '../search/repository.ts';
import type { Chunk } from '../search/repository.ts';
import { findLatestVersion } from './repository.ts';
import type { DeskRecord, RecordStatus } from './repository.ts';

const MAX_INLINE_LENGTH = 4000;

export interface RecordBody {
  text: string;
  blob: string | null;
  tokens: number;
  chunks: Chunk[];
}

/** A long text goes to the blob store, and only its opening stays in memory. */
export async function prepareRecordBody(desk: PrepareContext, text: string): Promise<RecordBody> {
  const blob = text.length > MAX_INLINE_LENGTH ? await desk.texts.write(text) : null;
  return {
    text: blob ? truncateToLine(text, 300) : text,
    blob,
    tokens: countTokens(text),
    chunks: await splitIntoChunksAsync(text),
  };
}

type RecordFields = Pick<
  DeskRecord,
  'kind' | 'status' | 'lane' | 'task' | 'key' | 'recipient' | 'worktree' | 'git_commit'
> &
  Partial<Pick<DeskRecord, 'answer'>>;

export function setRecordStatus(call: TransactionContext, record: DeskRecord, status: RecordStatus): void {
  call.db.update('records', record.id, { status });
  if (isWithdrawnStatus(status)) markOutdatedInIndex(call.db, formatId('R', record.id));
}

/** A keyed record becomes the next version on its lane's branch, within its task. Earlier versions stay as they were. */
export function saveRecord(
  call: TransactionContext,
  fields: RecordFields,
  body: RecordBody,
  expectedVersion?: number,
): DeskRecord {
  const { db } = call;
  const { kind, status, lane, task, key, recipient, worktree, git_commit } = fields;
  const previous = findLatestVersion(db, fields);
  if (expectedVersion !== undefined && expectedVersion !== (previous?.version ?? 0)) {
    const actual = previous
      ? `is at v${previous.version}. Read R-${previous.id} and`
      : 'does not exist yet. Then';
    throw new DeskError(
      'conflict',
      `${key} is not at v${expectedVersion}: it ${actual} write with expect=${previous?.version ?? 0}.`,
    );
  }
  if (key !== null) {
    // An open blocker or action stays open until someone resolves it.
    const sql = `SELECT * FROM records INDEXED BY records_by_key
      WHERE lane=? AND key=? AND task IS ? AND kind=? ORDER BY version DESC LIMIT 1`;
    const replaced = db.first<DeskRecord>(sql, lane, key, task, kind);
    if (replaced && replaced.status !== 'open') setRecordStatus(call, replaced, 'superseded');
  }
  const { chunks, ...content } = body;
  const record: DeskRecord = {
    id: getNextRowId(db, 'records'),
    kind,
    status,
    lane,
    author: call.lane,
    task,
    key,
    version: key === null ? null : (previous?.version ?? 0) + 1,
    recipient,
    ...content,
    worktree,
    git_commit,
    answer: fields.answer ?? null,
    created_at: call.now,
  };
  db.insert('records', { ...record });
  addToIndex(db, { subject: formatId('R', record.id) }, key ?? '', chunks);
  logEvent(call, 'record.added', formatId('R', record.id), key ? `${kind} ${key}` : kind);
  return record;
}
