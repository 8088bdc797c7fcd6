import { formatCount, joinLines } from '../../common/text.ts';
import { formatId } from '../../protocol/ids.ts';
import { deleteNews } from '../inbox/news.ts';
import { args, id } from '../kernel/fields.ts';
import { defineKind, defineOperation } from '../kernel/operation.ts';
import type {
  Concept,
  GetRequest,
  ListQuery,
  PrepareContext,
  Step,
  TransactionContext,
} from '../kernel/operation.ts';
import { createLaneFilters, createTaskFilter, mapPage, selectPage } from '../kernel/pagination.ts';
import type { Positioned } from '../kernel/pagination.ts';
import { sliceText } from '../kernel/slices.ts';
import { listCompetingDecisions, reconcileTaskDecisions } from './conflicts.ts';
import { settleOperation } from './decisions.ts';
import { recordOperation } from './record-operation.ts';
import { REPAIR_TASK_KEYS_SQL } from './repair.ts';
import {
  findNewerVersion,
  formatRecordLabel,
  formatRecordLine,
  NEEDS_PERSON_SQL,
  RECORD_STATUSES,
  RECORDS_SCHEMA,
  requireRecord,
  TASK_KEYS_SCHEMA,
  toRecordRow,
  WITHDRAWN_SQL,
} from './repository.ts';
import type { DeskRecord, RecordKind, RecordRow } from './repository.ts';
import { correctOperation, updateRecord } from './update.ts';

export interface RecordDetail extends RecordRow {
  content: string;
  newer: string | null;
  /** Of a conflicting decision: the ids of the others in its conflict. */
  rivals: string[];
}

/** Withdrawn records are listed only when their status is asked for. */
function listRecords(query: ListQuery, kind: RecordKind | undefined) {
  return ({ db }: TransactionContext) => {
    const needsPerson = query.group === 'needs_person';
    const isOutsideTasks = query.group === 'no_task';
    const page = selectPage<Positioned<DeskRecord>>(
      db,
      {
        select: '* FROM records',
        key: 'id',
        eitherOf: createLaneFilters(query, 'lane', 'recipient'),
        filters: [
          ['kind=?', kind ?? (needsPerson || isOutsideTasks ? undefined : query.group)],
          query.status
            ? ['status=?', query.status]
            : [needsPerson ? NEEDS_PERSON_SQL : `+status NOT IN ${WITHDRAWN_SQL}`],
          isOutsideTasks ? ['task IS NULL'] : createTaskFilter(query),
        ],
      },
      query,
    );
    return mapPage(page, toRecordRow);
  };
}

async function getRecord(request: GetRequest<'R'>, desk: PrepareContext): Promise<Step<RecordDetail>> {
  const fullText = await desk.texts.readFullText(
    await desk.readUnsynced((db) => requireRecord(db, request.id)),
  );
  const slice = sliceText(fullText, request);
  return (call) => {
    const stored = requireRecord(call.db, request.id);
    const row = toRecordRow(stored);
    const newer = findNewerVersion(call.db, stored);
    const competitors = stored.status === 'conflicting' ? listCompetingDecisions(call.db, stored) : [];
    const rivals = competitors.map((other) => formatId('R', other.id)).filter((other) => other !== row.id);
    if (slice.content === fullText)
      deleteNews(call.db, row.id, ['message', 'answer', 'guidance', 'conflict'], call.lane);
    const text = joinLines(
      `${row.id} ${formatRecordLabel(row)}, ${formatCount(row.tokens, 'token')}, ${slice.span}`,
      newer && `A newer version exists: v${newer.version}, get id=R-${newer.id}.`,
      row.answer && `Answer: ${row.answer}`,
      slice.content,
    );
    return {
      data: { ...row, content: slice.content, newer: newer ? formatId('R', newer.id) : null, rivals },
      text,
      cursor: slice.cursor,
    };
  };
}

const recordKind = defineKind({
  name: 'records',
  prefix: 'R',
  statuses: RECORD_STATUSES,
  list: (query) => listRecords(query, undefined),
  formatLine: formatRecordLine,
  get: getRecord,
  update: (request) => (call) => updateRecord(call, request),
  getIndexedText(db, recordId) {
    const stored = requireRecord(db, recordId);
    return {
      title: formatRecordLabel(toRecordRow(stored)),
      heading: stored.key ?? '',
      text: stored.text,
      blob: stored.blob,
    };
  },
});

function defineRecordKind<Of extends RecordKind>(kind: Of) {
  return defineKind({
    name: `${kind}s`,
    statuses: RECORD_STATUSES,
    list: (query) => listRecords(query, kind),
    formatLine: formatRecordLine,
  });
}

const recordTextOperation = defineOperation({
  name: 'record_text',
  description: 'The whole text of a record, in one reply.',
  access: 'anyone',
  effect: 'read',
  input: args({ id: id('R') }),
  async handle(input, desk) {
    const stored = await desk.readUnsynced((db) => requireRecord(db, input.id));
    const data = { ...toRecordRow(stored), content: await desk.texts.readFullText(stored) };
    return () => ({ data, text: formatRecordLine(data) });
  },
});

export const records = {
  schema: { 1: RECORDS_SCHEMA, 2: `${TASK_KEYS_SCHEMA}; ${REPAIR_TASK_KEYS_SQL}` },
  laneColumns: { records: ['lane', 'author', 'recipient'] },
  worktreeColumns: { records: ['worktree'] },
  kinds: [
    recordKind,
    defineRecordKind('note'),
    defineRecordKind('decision'),
    defineRecordKind('dead_end'),
    defineRecordKind('blocker'),
    defineRecordKind('action'),
    defineRecordKind('check'),
    defineRecordKind('message'),
  ],
  operations: [recordOperation, correctOperation, settleOperation, recordTextOperation],
  on: { 'task.closed': reconcileTaskDecisions, 'task.reopened': reconcileTaskDecisions },
} satisfies Concept;
