import { joinLines, truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId } from '../../protocol/ids.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { logEvent } from '../events/log.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import { args, id, text } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext, Reply, UpdateRequest } from '../kernel/operation.ts';
import { checkOutcomeSchema, parseCheckOutcome } from './checks.ts';
import { reconcileDecisions } from './conflicts.ts';
import { formatRecordNews, notifyReaders } from './notifications.ts';
import {
  getInitialStatus,
  requireRecord,
  findNewerVersion,
  formatRecordLine,
  toRecordRow,
} from './repository.ts';
import type { DeskRecord, RecordRow, RecordStatus } from './repository.ts';
import { prepareRecordBody, saveRecord, setRecordStatus } from './versions.ts';

const RESOLVE_STATUSES = ['resolved', 'done', 'closed', 'fixed', 'reply'];
const RETRACT_STATUSES = ['retracted', 'cancelled'];

function findUpdateError(
  call: TransactionContext,
  record: DeskRecord,
  request: UpdateRequest<'R'>,
): DeskError | undefined {
  const mayRetract = call.isPerson || call.lane === record.lane;
  if (RETRACT_STATUSES.includes(request.status)) {
    return mayRetract
      ? undefined
      : new DeskError('forbidden', `${request.id} is ${record.lane}'s. Send that lane a message.`);
  }
  if (!RESOLVE_STATUSES.includes(request.status)) {
    return new DeskError(
      'invalid',
      'A record can be set to resolved or retracted. To change its text, record it again.',
    );
  }
  if (record.status !== 'open') {
    return new DeskError(
      'conflict',
      `${request.id} is ${record.status}. Only an open blocker, action or question can be resolved.`,
    );
  }
  return record.kind === 'message' && !mayRetract
    ? new DeskError('forbidden', `${request.id} is a question for the person. Wait for their answer.`)
    : undefined;
}

/** Resolves or retracts. From the person, the note is the answer. */
export function updateRecord(call: TransactionContext, request: UpdateRequest<'R'>): Reply<RecordRow> {
  const record = requireRecord(call.db, request.id);
  const error = findUpdateError(call, record, request);
  if (error) throw error;
  const status = RETRACT_STATUSES.includes(request.status) ? 'retracted' : 'resolved';
  setRecordStatus(call, record, status);
  call.db.update('records', record.id, { answer: request.note ?? record.answer });
  if (record.kind === 'decision' && record.key !== null) reconcileDecisions(call, record.key);
  const quoted = truncateToLine(record.text, 200);
  const answer = request.note && `Answer: ${request.note}`;
  const news = {
    subject: request.id,
    headline: `${request.id} ${record.kind} ${status} by ${call.isPerson ? 'the person' : `${call.lane} (unreviewed)`}`,
  };
  if (status === 'retracted') deleteNews(call.db, request.id, ['guidance', 'conflict']);
  enqueueNews(call, record.lane, {
    ...news,
    kind: call.isPerson ? 'answer' : 'message',
    text: joinLines(`You wrote: ${quoted}`, answer),
  });
  // A question for the person concerns only the lane that asked it.
  if (call.isPerson && (status === 'retracted' || record.recipient !== PERSON)) {
    const prefix = status === 'retracted' ? 'No longer go by' : 'It said';
    notifyReaders(call, record, { ...news, text: joinLines(`${prefix}: ${quoted}`, answer) }, [record.lane]);
  }
  logEvent(call, `record.${status}`, request.id, request.note ? truncateToLine(request.note, 200) : null);
  return {
    data: toRecordRow(requireRecord(call.db, request.id)),
    text: `${request.id} ${status} by ${call.lane}.`,
  };
}

/** A check's status follows its text where that now states another outcome. A withdrawn record is in force again. */
function getCorrectedStatus(old: DeskRecord, correctedText: string): RecordStatus {
  const isWithdrawnOrConflicting = ['conflicting', 'overruled', 'retracted'].includes(old.status);
  if (old.kind !== 'check')
    return isWithdrawnOrConflicting ? getInitialStatus(old.kind, old.recipient) : old.status;
  const statedOutcome = parseCheckOutcome(correctedText);
  const isRestated = statedOutcome !== 'unclear' && statedOutcome !== parseCheckOutcome(old.text);
  return isRestated || isWithdrawnOrConflicting ? statedOutcome : old.status;
}

export const correctOperation = defineOperation({
  name: 'record_correct',
  description:
    "Replace a record with a new version on its lane's branch. The lanes that go by it are told; the old version is kept.",
  access: 'person',
  effect: 'write',
  undoable: true,
  input: args({ id: id('R'), text, outcome: checkOutcomeSchema.optional() }),
  async handle(input, desk) {
    const body = await prepareRecordBody(desk, input.text);
    return (call) => {
      const old = requireRecord(call.db, input.id);
      const newer = findNewerVersion(call.db, old);
      if (newer || old.status === 'superseded') {
        throw new DeskError(
          'conflict',
          `${input.id} has a newer version${newer ? `, R-${newer.id}` : ''}. Correct that one.`,
        );
      }
      if (input.outcome && old.kind !== 'check')
        throw new DeskError('invalid', `outcome applies only to a check, and ${input.id} is a ${old.kind}.`);
      setRecordStatus(call, old, 'superseded');
      deleteNews(call.db, input.id, ['guidance', 'conflict']);
      const status = input.outcome ?? getCorrectedStatus(old, input.text);
      const answer = status === 'resolved' ? old.answer : null;
      const saved = saveRecord(call, { ...old, status, answer }, body);
      const subject = formatId('R', saved.id);
      const news = {
        subject,
        text: joinLines(
          formatRecordNews(saved),
          old.kind === 'check' && `Outcome: ${status}`,
          answer && `Answer: ${answer}`,
        ),
      };
      const headline = `${subject}: the person corrected`;
      enqueueNews(call, old.lane, { ...news, kind: 'answer', headline: `${headline} your ${input.id}` });
      notifyReaders(call, old, { ...news, headline: `${headline} the ${old.kind} ${input.id}` }, [old.lane]);
      if (saved.kind === 'decision' && saved.key !== null) reconcileDecisions(call, saved.key, saved);
      const data = toRecordRow(requireRecord(call.db, subject));
      return { data, text: formatRecordLine(data) };
    };
  },
});
