import { formatCount, formatList, joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { formatOptionalId, type HandoffId, type RowId, type TaskId } from '../../protocol/ids.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { prepareLinks } from '../artifacts/links.ts';
import { getContextEntry } from '../briefing/context-entries.ts';
import { formatChangesSize, saveChanges } from '../changes/repository.ts';
import { getWakeNotice } from '../conversations/wake-notice.ts';
import { pinContext } from '../handoffs/context-pins.ts';
import { createHandoff } from '../handoffs/creation.ts';
import { acceptHandoff } from '../handoffs/decisions.ts';
import {
  createNotAcceptedError,
  EFFORTS,
  findCurrentHandoff,
  formatHandoffId,
  requireHandoff,
} from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import { getBriefTitle, prepareBrief } from '../handoffs/revisions.ts';
import {
  actingLane,
  args,
  id,
  laneName,
  listOf,
  oneOf,
  receiverName,
  setOf,
  shortText,
  text,
} from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { rejectReservedLaneName } from '../lanes/identity.ts';
import { formatAbsenceNotice, resolveReceivers } from '../lanes/receivers.ts';
import { resolveLaneName } from '../lanes/repository.ts';
import { assignFindings } from '../reviews/finding-assignment.ts';
import { applyRules } from '../rules/auto-accept.ts';
import { resolveTask } from '../tasks/repository.ts';
import { formatFanOutNotice, formatRepeatNotice } from './advice.ts';
import { prepareAttachment } from './attachments.ts';

const MAX_RECEIVERS = 50;

function validateReceivers(to: string[]): void {
  if (to.length === 0) throw new DeskError('invalid', 'to must name at least one lane, such as coder.');
  if (to.length > MAX_RECEIVERS)
    throw new DeskError('invalid', `to names ${to.length} lanes; the limit is ${MAX_RECEIVERS}.`);
  if (to.includes(PERSON))
    throw new DeskError('invalid', 'A handoff goes to a lane. To ask the person, use record kind=blocker.');
  to.forEach(rejectReservedLaneName);
}

/** A handoff follows the one that it is about, or else the one that its sender is working on. */
function resolveParentHandoff(
  call: TransactionContext,
  taskId: TaskId | undefined,
  parentId: HandoffId | null,
) {
  const task = resolveTask(call, taskId);
  if (parentId === null) {
    const work = findCurrentHandoff(call.db, call.lane);
    return { task, parent: work && (work.status === 'active' || work.task === task) ? work : undefined };
  }
  const parent = requireHandoff(call.db, parentId);
  if (!parent.is_accepted) throw createNotAcceptedError(parent);
  const [openTaskId] = call.db.column<RowId<'T'>>(
    "SELECT id FROM tasks WHERE id=? AND status='open'",
    parent.task,
  );
  return { task: taskId === undefined ? (openTaskId ?? task) : task, parent };
}

function formatAcceptanceStatus(call: TransactionContext, handoffs: Handoff[]): string {
  const accepted = handoffs.filter(({ status }) => status === 'accepted').map(formatHandoffId);
  if (accepted.length === handoffs.length)
    return call.isPerson ? 'accepted' : "accepted by the person's rule";
  const pending = "pending the person's review";
  return accepted.length > 0 ? `${accepted.join(' ')} accepted by a rule, the rest ${pending}` : pending;
}

export const sendOperation = defineOperation({
  name: 'handoff_send',
  description:
    'Hand work to other agents: one handoff for each lane in `to` (any name, such as codex or reviewer, joined or not). The person reviews it before it can be taken. Write a brief that stands alone, and point at bulk instead of pasting it. The return reaches you as news.',
  access: 'anyone',
  effect: 'write',
  tool: true,
  input: args({
    to: setOf(receiverName, MAX_RECEIVERS),
    objective: text.describe('What to achieve, and why'),
    output: text.describe('What to deliver, in what form'),
    sources: text.describe('Where to look, which tools to use'),
    boundaries: text.describe('What is out of scope or must not change'),
    effort: oneOf(EFFORTS)
      .describe('lookup: 1 worker, 3-10 calls. comparison: 2-4 workers. Default deep')
      .optional(),
    context: listOf(shortText())
      .describe('Keys or prefixes of your notes, or ids; pinned as they are now')
      .optional(),
    artifacts: listOf(shortText(4000)).describe('path, path:10-20 or URL').optional(),
    changes: shortText()
      .describe("Attach a diff to review: a handoff's id, or a git base such as main or HEAD")
      .optional(),
    changes_of: laneName.describe("Attach this lane's current work").meta({ restOnly: true }).optional(),
    follows: id('H').describe('The handoff that led to this one').meta({ restOnly: true }).optional(),
    after: setOf(id('H')).describe('Handoffs that must be done first').optional(),
    task: id('T').optional(),
    ...actingLane,
  }),
  async handle(input, desk) {
    const { objective, output, sources, boundaries, effort = 'deep', after = [] } = input;
    const to = await desk.readUnsynced((db) => resolveReceivers(db, input.to));
    validateReceivers(to);
    // Checked before any file is pinned, so that a refusal leaves nothing behind.
    if (after.length > 0)
      await desk.readUnsynced((db) => after.forEach((earlier) => requireHandoff(db, earlier)));
    const attached = await prepareAttachment(desk, input);
    const links = await prepareLinks(desk, input.artifacts);
    const saveBrief = await prepareBrief(desk, { objective, output, sources, boundaries, effort }, links);
    return (call) => {
      const { task, parent } = resolveParentHandoff(
        call,
        input.task,
        input.follows ?? formatOptionalId('H', attached?.origin ?? null),
      );
      const context = pinContext(call, input.context ?? [], task, parent);
      const brief = saveBrief(call);
      const repeatNotice = formatRepeatNotice(call, getBriefTitle(brief));
      const sent = [...new Set(to.map((name) => resolveLaneName(call.db, name)))].map((receiver) => {
        const created = createHandoff(call, brief, {
          receiver,
          task,
          parent: parent?.id ?? null,
          context,
          after,
        });
        if (attached) saveChanges(call, attached, created.id, null);
        if (!call.isPerson) return applyRules(call, created);
        assignFindings(call.db, created, context);
        return { handoff: acceptHandoff(call, created), notice: undefined };
      });
      const handoffs = sent.map(({ handoff }) => handoff);
      const receivers = handoffs.map(({ receiver }) => receiver);
      const reply = joinLines(
        `${handoffs.map(formatHandoffId).join(' ')} sent by ${call.lane} to ${receivers.join(', ')}: ${formatAcceptanceStatus(call, handoffs)} (${formatCount(brief.tokens, 'token')}).`,
        brief.notice,
        links.length > 0 &&
          `Linked: ${formatList(
            brief.artifacts.map((artifact) => getContextEntry(call, artifact).line),
            5,
          )}`,
        attached && `Attached the changes by ${attached.lane}: ${formatChangesSize(attached)}.`,
        context.length > 0 && `Pinned ${formatCount(context.length, 'context item')}.`,
        ...sent.map(({ notice }) => notice),
        ...receivers.map((receiver) => formatAbsenceNotice(call.db, receiver)),
        formatFanOutNotice(effort, to.length),
        repeatNotice,
        getWakeNotice(call),
      );
      const items = handoffs.map((handoff) => ({
        id: formatHandoffId(handoff),
        status: handoff.status,
        to: handoff.receiver,
      }));
      return { data: { items }, text: reply, subjects: handoffs.map(formatHandoffId) };
    };
  },
});
