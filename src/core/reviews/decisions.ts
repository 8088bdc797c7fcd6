import { joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { toRowId } from '../../protocol/ids.ts';
import { logEvent } from '../events/log.ts';
import {
  acceptHandoff,
  adoptRevision,
  requireSeenHandoff,
  rejectHandoff,
  signOffHandoff,
} from '../handoffs/decisions.ts';
import { addDependencies } from '../handoffs/dependencies.ts';
import {
  EFFORTS,
  formatHandoffId,
  requireHandoff,
  requireRevision,
  getLatestRevision,
} from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { addRevision, prepareBrief, mergeBriefChanges } from '../handoffs/revisions.ts';
import { toHandoffRow } from '../handoffs/views.ts';
import type { HandoffRow } from '../handoffs/views.ts';
import { enqueueNews } from '../inbox/news.ts';
import {
  args,
  id,
  listOf,
  oneOf,
  receiverName,
  revisionSeen,
  setOf,
  shortText,
  text,
} from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext, Decision, Reply } from '../kernel/operation.ts';
import { rejectReservedLaneName } from '../lanes/identity.ts';
import { formatAbsenceNotice, resolveReceivers } from '../lanes/receivers.ts';
import { resolveLaneName } from '../lanes/repository.ts';
import { sendComments, listUnsentComments } from './comments.ts';
import { reassignFindings } from './finding-assignment.ts';

// The person's decisions.

const seenHandoffFields = {
  id: id('H'),
  revision: revisionSeen,
};

function createDecisionReply(
  call: TransactionContext,
  handoff: Handoff,
  outcome: string,
  ...notices: (string | undefined)[]
): Reply<HandoffRow> {
  return {
    data: toHandoffRow(call, handoff),
    text: joinLines(`${formatHandoffId(handoff)} ${outcome}.`, ...notices),
  };
}

export function decideHandoff(
  call: TransactionContext,
  { id: subject, revision, rejection, note }: Decision<'H'>,
): Reply<HandoffRow> {
  const seenHandoff = requireSeenHandoff(call, subject, revision);
  if (note !== undefined)
    throw new DeskError(
      'invalid',
      `To accept ${subject} with a note for its lane, re-brief it with that note.`,
    );
  if (rejection === undefined) {
    const accepted = acceptHandoff(call, seenHandoff);
    return createDecisionReply(call, accepted, `accepted for ${accepted.receiver}`);
  }
  const handoff = rejectHandoff(call, seenHandoff, rejection);
  const keptOutcome = `stays ${handoff.status}; its proposed revision is rejected`;
  return createDecisionReply(call, handoff, handoff.status === 'rejected' ? 'rejected' : keptOutcome);
}

const signoffOperation = defineOperation({
  name: 'signoff',
  description: 'Sign off a returned handoff, which moves it to History.',
  access: 'person',
  effect: 'write',
  undoable: true,
  input: args(seenHandoffFields),
  handle: (input) => (call) =>
    createDecisionReply(
      call,
      signOffHandoff(call, requireSeenHandoff(call, input.id, input.revision)),
      'signed off',
    ),
});

const signoffMergedOperation = defineOperation({
  name: 'signoff_merged',
  description:
    'Say that returned work has been merged, and sign off what is not yet. It changes nothing in git.',
  access: 'person',
  effect: 'write',
  input: args({
    handoffs: listOf(args(seenHandoffFields), 1000),
    into: shortText().describe('The branch'),
    commit: shortText(64),
  }),
  handle:
    ({ handoffs, into, commit }) =>
    (call) => {
      for (const { id: subject, revision } of handoffs) {
        const handoff = requireSeenHandoff(call, subject, revision);
        if (!handoff.is_signed_off) signOffHandoff(call, handoff);
        logEvent(call, 'handoff.merged', subject, `into ${into} (${commit.slice(0, 8)})`);
      }
      const ids = handoffs.map((handoff) => handoff.id);
      return { data: { ids }, text: `${ids.join(' ')} merged into ${into}.` };
    },
});

export const rebriefOperation = defineOperation({
  name: 'rebrief',
  description:
    'Write a new revision and accept it. Parts that are left out stay as they were; `to` moves the work to another lane.',
  access: 'person',
  effect: 'write',
  undoable: true,
  input: args({
    ...seenHandoffFields,
    note: text.optional(),
    objective: text.optional(),
    output: text.optional(),
    sources: text.optional(),
    boundaries: text.optional(),
    effort: oneOf(EFFORTS).optional(),
    to: receiverName.optional(),
    after: setOf(id('H')).describe('Replaces what it waits for.').optional(),
  }),
  async handle({ id: subject, revision: seenRevision, to: receiverInput, after, ...changes }, desk) {
    const receivers =
      receiverInput === undefined
        ? []
        : await desk.readUnsynced((db) => resolveReceivers(db, [receiverInput]));
    if (receivers.length > 1)
      throw new DeskError('invalid', `to names ${receivers.join(' and ')}, but a handoff goes to one lane.`);
    const [to] = receivers;
    const hasComments = () => desk.readUnsynced((db) => listUnsentComments(db, toRowId(subject)).length > 0);
    if (!to && !after && Object.keys(changes).length === 0 && !(await hasComments())) {
      throw new DeskError('invalid', 'A re-brief needs a note, a changed part, a comment or another lane.');
    }
    if (to) rejectReservedLaneName(to);
    const base = await desk.readUnsynced((db) => {
      const handoff = requireHandoff(db, subject);
      return requireRevision(db, handoff, getLatestRevision(handoff));
    });
    const saveBrief = await prepareBrief(desk, mergeBriefChanges(base, changes));
    return (call) => {
      const handoff = requireSeenHandoff(call, subject, seenRevision ?? base.number);
      if (handoff.status === 'cancelled')
        throw new DeskError('conflict', `${subject} is cancelled. Send a new handoff instead.`);
      if (after) {
        call.db.write('DELETE FROM handoff_after WHERE handoff=?', handoff.id);
        addDependencies(call.db, handoff, after);
      }
      const brief = saveBrief(call);
      const revision = addRevision(call, handoff, brief, base.number);
      const receiver = resolveLaneName(call.db, to ?? handoff.receiver);
      if (receiver !== handoff.receiver) reassignFindings(call.db, handoff, receiver);
      const comments = sendComments(call, handoff, receiver);
      const adopted = adoptRevision(call, handoff, revision, receiver, 'rebriefed', changes.note);
      const outcome = `re-briefed for ${adopted.receiver} (revision ${revision})`;
      if (handoff.sender !== adopted.receiver) {
        enqueueNews(call, handoff.sender, {
          kind: 'progress',
          subject,
          headline: `${subject} was ${outcome}`,
          text: brief.note,
        });
      }
      return createDecisionReply(
        call,
        adopted,
        outcome,
        comments,
        brief.notice,
        to && formatAbsenceNotice(call.db, receiver),
      );
    };
  },
});

export const decisionOperations = [rebriefOperation, signoffOperation, signoffMergedOperation];
