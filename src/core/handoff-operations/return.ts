import { formatCount, joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { isId, type Id } from '../../protocol/ids.ts';
import { formatLaneName } from '../../protocol/lanes.ts';
import { RETURN_LISTS } from '../../protocol/returns.ts';
import { fitToBudget, saveOverflow } from '../artifacts/budget.ts';
import { prepareLinks, saveLink, shareArtifact } from '../artifacts/links.ts';
import { formatBrief, formatReturn } from '../briefing/brief-format.ts';
import { captureWork, saveReturnedChanges } from '../changes/capture.ts';
import { addRefs } from '../context/refs.ts';
import { countAvailableTokens } from '../handoffs/chain.ts';
import { pinContext } from '../handoffs/context-pins.ts';
import { formatHandoffId, isReturned, requireHandoff, RETURN_STATUSES } from '../handoffs/repository.ts';
import type { Handoff, Return, ReturnLists, ReturnStatus } from '../handoffs/repository.ts';
import { formatBlockedNotice, transitionHandoff } from '../handoffs/transitions.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import { actingLane, args, id, listOf, oneOf, shortText, text } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { WITHDRAWN_SQL } from '../records/repository.ts';
import { prepareCurrentLines, selectHandoffFindings } from '../reviews/finding-positions.ts';
import { addToIndex, splitIntoChunks } from '../search/repository.ts';

function requireHolder(lane: string, handoff: Handoff, status: ReturnStatus): void {
  const throwConflict = (explanation: string) => {
    throw new DeskError('conflict', `${formatHandoffId(handoff)} ${explanation}`);
  };
  if (handoff.status === 'cancelled')
    throwConflict('was cancelled. Stop work on it; keep anything useful with record kind=note.');
  if (!handoff.is_accepted) throwConflict(`is ${handoff.status}, so there is nothing to return. Call wait.`);
  if (handoff.receiver !== lane) {
    throwConflict(
      `belongs to lane ${handoff.receiver}, and you are ${lane}. If it was moved from you, stop work on it.`,
    );
  }
  if (isReturned(handoff.status))
    throwConflict(`was already returned as ${handoff.status}. Add anything new with record kind=message.`);
  if (handoff.status === 'accepted' && status !== 'declined')
    throwConflict('has not been taken. Call handoff_take first.');
}

export const formatReturnPart = (number: number): string => `return ${number}`;

export function formatReturnSearchText(returned: Pick<Return, 'summary' | keyof ReturnLists>): string {
  return [returned.summary, ...RETURN_LISTS.flatMap((list) => returned[list])].join('\n');
}

/** The notes that the lane wrote during the work go with the return, so that its reader can search them. */
function listNotesSinceTake({ db, lane }: TransactionContext, handoff: Handoff): Id[] {
  return db.column<Id>(
    `SELECT 'R-'||id FROM records INDEXED BY records_by_key
     WHERE lane=? AND key IS NOT NULL AND kind='note' AND created_at>=? AND status NOT IN ${WITHDRAWN_SQL}`,
    lane,
    handoff.taken_at,
  );
}

function saveReturn(
  call: TransactionContext,
  handoff: Handoff,
  content: Omit<Return, 'number' | 'revision' | 'lane' | 'isOutdated' | 'createdAt'>,
): Return {
  const { db, lane, now } = call;
  const { status, summary, tokens, decisions, failed, questions, checks } = content;
  const number = db.number('SELECT max(number) FROM returns WHERE handoff=?', handoff.id) + 1;
  const revision = handoff.delivered ?? handoff.revision;
  const isOutdated = revision !== handoff.revision;
  const lists = JSON.stringify({ decisions, failed, questions, checks });
  db.insert('returns', {
    handoff: handoff.id,
    number,
    revision,
    lane,
    status,
    summary,
    lists,
    is_outdated: Number(isOutdated),
    tokens,
    created_at: now,
  });
  addToIndex(
    db,
    { subject: formatHandoffId(handoff), part: formatReturnPart(number) },
    '',
    splitIntoChunks(formatReturnSearchText(content)),
  );
  return { ...content, number, revision, lane, isOutdated, createdAt: now };
}

function handleOutdatedReturn(call: TransactionContext, handoff: Handoff, returned: Return): string {
  const subject = formatHandoffId(handoff);
  deleteNews(call.db, subject, ['rebriefed']);
  transitionHandoff(
    call,
    handoff,
    { delivered: handoff.revision },
    'returned_outdated',
    `for revision ${returned.revision}`,
  );
  return joinLines(
    `${subject} stays active for ${call.lane}: your return is kept, but it is outdated. It answers revision ${returned.revision}, and the brief is now revision ${handoff.revision}:`,
    formatBrief(call, handoff),
    'Do what is new, then call handoff_return again.',
  );
}

function deliverReturn(call: TransactionContext, handoff: Handoff, returned: Return): string {
  const subject = formatHandoffId(handoff);
  const { status, tokens } = returned;
  const changes = {
    status,
    return_tokens: tokens,
    available_tokens: countAvailableTokens(call.db, handoff),
    returned_at: call.now,
  };
  const updated = transitionHandoff(call, handoff, changes, 'returned', status);
  deleteNews(call.db, subject, ['progress']);
  enqueueNews(call, handoff.sender, {
    kind: 'returned',
    subject,
    headline: `${subject} returned ${status} by ${call.lane}${returned.revision > 1 ? `, for revision ${returned.revision}` : ''}`,
    text: joinLines(
      formatReturn(call, updated, returned),
      status !== 'done' && formatBlockedNotice(call, updated),
    ),
  });
  return `${subject} returned ${status} by ${call.lane} to ${formatLaneName(handoff.sender)} (${formatCount(tokens, 'token')}).`;
}

export const returnOperation = defineOperation({
  name: 'handoff_return',
  description:
    'Finish a handoff that you took, or decline one. The sender gets this at once and sees nothing else of your work: give the answer, and link the bulk.',
  access: 'agent',
  effect: 'write',
  tool: true,
  input: args({
    id: id('H'),
    status: oneOf(RETURN_STATUSES, { complete: 'done', completed: 'done' }),
    summary: text,
    decisions: listOf(text).describe('Choices that someone could contradict').optional(),
    failed: listOf(text).describe('What you tried that did not work').optional(),
    questions: listOf(text).optional(),
    checks: listOf(text).describe('Commands run, with results').optional(),
    artifacts: listOf(shortText(4000)).optional(),
    context: listOf(shortText()).optional(),
    ...actingLane,
  }),
  async handle(input, desk) {
    const held = await desk.readUnsynced((db) => requireHandoff(db, input.id));
    requireHolder(desk.lane, held, input.status);
    const links = await prepareLinks(desk, input.artifacts);
    const fitted = await fitToBudget<'summary' | keyof ReturnLists>(desk, 'return', [
      ['summary', input.summary],
      ...RETURN_LISTS.map((list): [typeof list, string] => [list, input[list]?.join('\n') ?? '']),
    ]);
    const fullText = [input.summary, ...RETURN_LISTS.map((list) => input[list]), input.artifacts]
      .flat()
      .join('\n');
    const work =
      held.status === 'active' ? await captureWork(desk, held, desk.location.worktree, fullText) : undefined;
    const isOutdated = (held.delivered ?? held.revision) !== held.revision;
    const applyCurrentLines = await prepareCurrentLines(desk, (db) =>
      isOutdated ? selectHandoffFindings(db, held.id) : [],
    );
    return (call) => {
      applyCurrentLines(call.db);
      const handoff = requireHandoff(call.db, input.id);
      requireHolder(call.lane, handoff, input.status);
      const linked = links.map((link) => saveLink(call, link, true));
      const context = pinContext(call, input.context ?? [], handoff.task, handoff);
      for (const ref of context) if (isId('A', ref)) shareArtifact(call.db, ref);
      const { standIns, artifacts, notice } = saveOverflow(call, fitted, true);
      const getList = (name: keyof ReturnLists) =>
        standIns[name] === undefined ? (input[name] ?? []) : [standIns[name]];
      const returned = saveReturn(call, handoff, {
        status: input.status,
        summary: standIns.summary ?? input.summary,
        decisions: getList('decisions'),
        failed: getList('failed'),
        questions: getList('questions'),
        checks: getList('checks'),
        tokens: fitted.tokens,
      });
      addRefs(call.db, handoff.id, 'return', returned.number, [
        ...linked,
        ...artifacts,
        ...context,
        ...listNotesSinceTake(call, handoff),
      ]);
      if (!returned.isOutdated) saveReturnedChanges(call, handoff, work, returned.number);
      const reply = (returned.isOutdated ? handleOutdatedReturn : deliverReturn)(call, handoff, returned);
      return {
        data: { id: input.id, status: returned.isOutdated ? 'active' : input.status },
        text: joinLines(reply, notice),
      };
    };
  },
});
