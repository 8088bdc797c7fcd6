import { joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { isOpenStatus } from '../../protocol/statuses.ts';
import { prepareTextArtifact } from '../artifacts/links.ts';
import { findAttachedChanges, createChangesDraft, saveChanges } from '../changes/repository.ts';
import { releaseClaims } from '../claims/repository.ts';
import { createHandoff } from '../handoffs/creation.ts';
import { acceptHandoff, adoptRevision, requireSeenHandoff } from '../handoffs/decisions.ts';
import { formatHandoffId, requireHandoff, requireRevision } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { addRevision, prepareBrief } from '../handoffs/revisions.ts';
import type { StoredBrief } from '../handoffs/revisions.ts';
import { toHandoffRow } from '../handoffs/views.ts';
import { enqueueNews } from '../inbox/news.ts';
import { args, id, integer, laneName, shortText, text } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { rejectReservedLaneName } from '../lanes/identity.ts';
import { resolveLaneName } from '../lanes/repository.ts';
import type { Lane } from '../lanes/repository.ts';
import { requireWorktree } from '../lanes/worktree.ts';
import { getBudget } from '../settings/repository.ts';
import { resolveTask } from '../tasks/repository.ts';
import { findContinuation, recordConversationMove } from './moves.ts';
import { ownsSubject, listConversations, findConversation } from './repository.ts';
import { assignLaneWorktree } from './worktree-assignment.ts';

const conversationId = shortText(200).describe("The agent's own id for its conversation");

/** A conversation with subagents has several lanes. */
function listConversationLanes({ db }: TransactionContext, conversation: string): Lane[] {
  const sql = 'SELECT * FROM lanes WHERE conversation=? OR name=? ORDER BY last_seen DESC';
  return db.all<Lane>(sql, conversation, findConversation(db, conversation)?.lane ?? null);
}

/** Conversations can share a lane, and then only their hooks tell which of them took a handoff. */
function findHeldHandoff(call: TransactionContext, conversation: string): Handoff | undefined {
  const { db } = call;
  const hookConversation = findConversation(db, conversation);
  const sql = "SELECT * FROM handoffs WHERE receiver=? AND status='active' ORDER BY taken_at DESC";
  return listConversationLanes(call, conversation).flatMap((lane) =>
    db.all<Handoff>(sql, lane.name).filter((handoff) => {
      const owner = listConversations(db, lane.name).find((candidate) =>
        ownsSubject(db, candidate, formatHandoffId(handoff)),
      );
      return owner ? owner.id === hookConversation?.id : lane.conversation === conversation;
    }),
  )[0];
}

export const conversationWorkOperation = defineOperation({
  name: 'conversation_work',
  description:
    "What the desk knows of one of an agent's conversations: its lane, and the handoff that it holds.",
  access: 'person',
  effect: 'read',
  input: args({ conversation: conversationId }),
  handle: (input) => (call) => {
    const { db } = call;
    const [lane] = listConversationLanes(call, input.conversation);
    const held = findHeldHandoff(call, input.conversation);
    const movedTo = findContinuation(call, input.conversation);
    const data = {
      lane: lane?.name ?? null,
      held: held ? { ...toHandoffRow(call, held), brief: requireRevision(db, held, held.revision) } : null,
      /** The open handoff that continues it already. */
      movedTo: movedTo && isOpenStatus(movedTo.status) ? toHandoffRow(call, movedTo) : null,
      budget: getBudget(db, 'brief'),
    };
    return { data, text: lane ? `It acts as ${lane.name}.` : 'It has not used the desk.' };
  },
});

/** The same handoff goes on, so that its return still reaches its sender and frees what comes after it. */
function reassignHandoff(call: TransactionContext, held: Handoff, brief: StoredBrief, to: string): Handoff {
  const subject = formatHandoffId(held);
  if (held.status !== 'active') {
    throw new DeskError('conflict', `${subject} is now ${held.status}. Look at it, then continue again.`);
  }
  if (to === held.receiver)
    throw new DeskError('invalid', `${to} holds ${subject} already. Name another lane.`);
  const revision = addRevision(call, held, brief, held.revision);
  const moved = adoptRevision(call, held, revision, to, 'rebriefed', `continued in ${to}`);
  // After `adopt`, which withdraws the handoff's earlier progress news.
  enqueueNews(call, held.sender, { kind: 'progress', subject, headline: `${subject} was moved to ${to}` });
  return moved;
}

export const continueWorkOperation = defineOperation({
  name: 'continue_work',
  description:
    "Give a stalled conversation's work to another lane in the same worktree, with its text as an artifact.",
  access: 'person',
  effect: 'write',
  input: args({
    conversation: conversationId,
    agent: shortText(60).describe('The product that stalled, by its title'),
    transcript: text.describe('The text to store'),
    worktree: shortText(4000),
    to: laneName,
    objective: text,
    output: text,
    sources: text,
    boundaries: text,
    note: text.optional(),
    held: id('H').describe('The handoff that the conversation holds, which then moves').optional(),
    revision: integer(1, 1e9).describe('The revision of it that you saw').optional(),
  }),
  async handle(input, desk) {
    const { held, objective, output, sources, boundaries, note } = input;
    rejectReservedLaneName(input.to);
    const location = await requireWorktree(desk, input.worktree);
    const effort = await desk.readUnsynced((db) => {
      const handoff = held === undefined ? undefined : requireHandoff(db, held);
      return handoff ? requireRevision(db, handoff, handoff.revision).effort : 'deep';
    });
    // A directory that is not a git repository has no diff.
    const capture =
      location.branch === undefined ? undefined : await desk.checkout.changes(location.worktree, 'HEAD');
    const changes = capture && (await createChangesDraft(desk, PERSON, capture));
    const artifact = await prepareTextArtifact(desk, `Conversation with ${input.agent}`, input.transcript);
    const saveBrief = await prepareBrief(desk, { objective, output, sources, boundaries, note, effort }, [
      artifact,
    ]);
    return (call) => {
      const to = resolveLaneName(call.db, input.to);
      const lanes = listConversationLanes(call, input.conversation);
      const brief = saveBrief(call);
      const task = lanes[0]?.task ?? resolveTask(call, undefined);
      const envelope = { receiver: to, task, parent: null, context: [], after: [] };
      const handoff = held
        ? reassignHandoff(call, requireSeenHandoff(call, held, input.revision), brief, to)
        : acceptHandoff(call, createHandoff(call, brief, envelope));
      // An empty diff is saved only to replace that of an earlier continuation.
      if (changes && (changes.files > 0 || findAttachedChanges(call.db, handoff.id)))
        saveChanges(call, { ...changes, is_continuation: 1 }, handoff.id, null);
      assignLaneWorktree(call, to, location);
      const stalled = lanes.filter(({ conversation }) => conversation === input.conversation);
      releaseClaims(call, (claim) => stalled.some(({ name }) => name === claim.lane));
      recordConversationMove(call, input.conversation, handoff);
      const reply = `${formatHandoffId(handoff)} continues in ${to}. The conversation is ${brief.artifacts[0]}.`;
      return { data: toHandoffRow(call, handoff), text: joinLines(reply, brief.notice) };
    };
  },
});
