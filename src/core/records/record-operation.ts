import { joinLines, limitLines, truncateToLine, formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatId } from '../../protocol/ids.ts';
import { EVERYONE, PERSON } from '../../protocol/lanes.ts';
import { publishEvent } from '../events/channels.ts';
import { enqueueNews } from '../inbox/news.ts';
import { actingLane, args, id, integer, laneName, oneOf, shortText, text } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext, Item, Step } from '../kernel/operation.ts';
import { formatAbsenceNotice } from '../lanes/receivers.ts';
import { resolveLaneName, listLaneNames } from '../lanes/repository.ts';
import { openTask, resolveTask } from '../tasks/repository.ts';
import { checkOutcomeSchema, parseCheckCommand, parseCheckOutcome } from './checks.ts';
import { reconcileDecisions } from './conflicts.ts';
import { formatRecordNews, notifyReaders } from './notifications.ts';
import { getInitialStatus, normalizeKey, RECORD_KINDS, formatRecordLine, toRecordRow } from './repository.ts';
import type { DeskRecord, RecordKind } from './repository.ts';
import { prepareRecordBody, saveRecord } from './versions.ts';

const RECIPIENT_ALIASES: Record<string, string> = {
  user: PERSON,
  human: PERSON,
  'the-person': PERSON,
  everyone: EVERYONE,
};
const DEFAULT_RECIPIENTS: Partial<Record<RecordKind, string>> = { blocker: PERSON, message: EVERYONE };

function resolveRecipient(kind: RecordKind, to: string | undefined): string | null {
  if (to === undefined) return DEFAULT_RECIPIENTS[kind] ?? null;
  return Object.hasOwn(RECIPIENT_ALIASES, to) ? (RECIPIENT_ALIASES[to] ?? to) : to;
}

/** Returns a notice for the author about the recipient, if there is one. */
function notifyRecipients(call: TransactionContext, record: DeskRecord): string | undefined {
  const { recipient } = record;
  const subject = formatId('R', record.id);
  const from = call.isPerson ? 'the person' : `${call.lane} (unreviewed)`;
  const label = [record.kind, record.kind === 'decision' && record.key].filter(Boolean).join(' ');
  const news = { subject, headline: `${subject} ${label} from ${from}`, text: formatRecordNews(record) };
  const addressees =
    recipient === EVERYONE ? listLaneNames(call.db) : [recipient].filter((lane) => lane !== null);
  for (const lane of addressees)
    enqueueNews(call, lane, { ...news, kind: call.isPerson ? 'answer' : 'message' });
  if (call.isPerson) notifyReaders(call, record, news, addressees);
  if (recipient === null || recipient === EVERYONE) return undefined;
  if (recipient !== PERSON) return formatAbsenceNotice(call.db, recipient);
  return call.isPerson ? undefined : 'The person sees it in the sidebar; an answer arrives as news.';
}

function reportConflicts(call: TransactionContext, record: DeskRecord): string | undefined {
  const rivals =
    record.kind === 'decision' && record.key !== null ? reconcileDecisions(call, record.key, record) : [];
  if (rivals.length === 0) return undefined;
  const lines = rivals.map((rival) => formatRecordLine(toRecordRow({ ...rival, status: 'current' })));
  return joinLines(
    'This conflicts with another decision. Its lane and the person are told; the person can settle it.',
    ...limitLines(lines, 5, 'list kind=decisions status=conflicting'),
  );
}

export const recordOperation = defineOperation({
  name: 'record',
  description:
    'Save something to the desk. task: start a goal that groups work. note: bulk material under a key such as plan/api, versioned on your lane, to attach as handoff context. decision: use a key, so that conflicts are caught. dead_end. blocker: asks the person. action: a next step. check: "command: result". message: to a lane, all or person. event: key is the channel.',
  access: 'anyone',
  effect: 'write',
  tool: true,
  input: args({
    kind: oneOf(['task', ...RECORD_KINDS, 'event'], {
      deadend: 'dead_end',
      question: 'blocker',
      next_action: 'action',
    }),
    text,
    key: shortText(200).optional(),
    to: laneName.optional(),
    task: id('T').optional(),
    outcome: checkOutcomeSchema.optional(),
    expect: integer(0, 1e9).describe('Write only if the key is at this version (0: new)').optional(),
    ...actingLane,
  }),
  async handle(input, desk): Promise<Step<Item>> {
    const { kind } = input;
    if (kind === 'event') return (call) => publishEvent(call, input.key ?? 'general', input.text);
    if (kind === 'task') {
      return (call) => {
        const task = openTask(call, input.text);
        const reply = `${task} opened by ${call.lane}. Your handoffs and records now belong to it: ${truncateToLine(input.text, 80)}`;
        return { data: { id: task, status: 'open' }, text: reply };
      };
    }
    const key = normalizeKey(input.key ?? (kind === 'check' ? parseCheckCommand(input.text) : '')) || null;
    // Without a key in the call, `expect=0` can only be a client's placeholder.
    const expectedVersion = input.expect === 0 && input.key === undefined ? undefined : input.expect;
    if (expectedVersion !== undefined && key === null)
      throw new DeskError('invalid', 'expect needs a key. Add one.');
    const recipient = resolveRecipient(kind, input.to);
    const status =
      kind === 'check' ? (input.outcome ?? parseCheckOutcome(input.text)) : getInitialStatus(kind, recipient);
    const { worktree } = desk.location;
    const commit = kind === 'check' ? await desk.checkout.commit(worktree) : undefined;
    const body = await prepareRecordBody(desk, input.text);
    return (call) => {
      const fields = {
        kind,
        status,
        lane: call.lane,
        task: resolveTask(call, input.task),
        key,
        recipient: recipient && resolveLaneName(call.db, recipient),
        worktree,
      };
      const saved = saveRecord(call, { ...fields, git_commit: commit ?? null }, body, expectedVersion);
      const name = key ? `${kind} ${key} v${saved.version}` : kind;
      const description = kind === 'check' ? `check (${status})` : name;
      const reply = joinLines(
        `R-${saved.id} ${description} recorded by ${call.lane}, ${formatCount(saved.tokens, 'token')}.`,
        status === 'unclear' && 'Record it again with outcome=passed or outcome=failed.',
        notifyRecipients(call, saved),
        reportConflicts(call, saved),
      );
      return { data: toRecordRow(saved), text: reply };
    };
  },
});
