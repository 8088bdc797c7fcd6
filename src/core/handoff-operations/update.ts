import { joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { cancelHandoff } from '../handoffs/decisions.ts';
import {
  formatHandoffId,
  getLatestRevision,
  requireHandoff,
  requireRevision,
} from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import {
  activateRevision,
  addRevision,
  formatBriefPart,
  mergeBriefChanges,
  prepareBrief,
} from '../handoffs/revisions.ts';
import { formatBlockedNotice, transitionHandoff } from '../handoffs/transitions.ts';
import { deleteNews } from '../inbox/news.ts';
import type { Item, PrepareContext, Step, UpdateRequest } from '../kernel/operation.ts';
import { applyRules } from '../rules/auto-accept.ts';
import { removeFromIndex } from '../search/repository.ts';

function requireRevisable(lane: string, handoff: Handoff): void {
  const id = formatHandoffId(handoff);
  if (lane !== handoff.sender)
    throw new DeskError('forbidden', `Only its sender can revise ${id}. Send a message with record instead.`);
  if (handoff.status === 'cancelled')
    throw new DeskError('conflict', `${id} is cancelled. Send a new handoff instead.`);
}

/** A brief that was never accepted is simply replaced. An accepted one stays in force until the person decides. */
async function reviseHandoff(request: UpdateRequest<'H'>, desk: PrepareContext): Promise<Step<Item>> {
  if (desk.isPerson)
    throw new DeskError('invalid', `Re-brief ${request.id} instead: your revision needs no review.`);
  const base = await desk.readUnsynced((db) => {
    const handoff = requireHandoff(db, request.id);
    requireRevisable(desk.lane, handoff);
    return requireRevision(db, handoff, getLatestRevision(handoff));
  });
  if (!request.note)
    throw new DeskError('invalid', 'A revision needs a note that says what changed. Add note.');
  const saveBrief = await prepareBrief(desk, mergeBriefChanges(base, request));
  return (call) => {
    const { db } = call;
    const handoff = requireHandoff(db, request.id);
    requireRevisable(call.lane, handoff);
    if (getLatestRevision(handoff) !== base.number) {
      throw new DeskError('conflict', `${request.id} has just changed. Read it with get, then revise again.`);
    }
    const brief = saveBrief(call);
    const number = addRevision(call, handoff, brief, base.number);
    if (handoff.proposed !== null) removeFromIndex(db, request.id, formatBriefPart(handoff.proposed));
    deleteNews(db, request.id, ['rejected']);
    const changes: Partial<Handoff> = handoff.is_accepted
      ? { proposed: number }
      : { ...activateRevision(db, handoff, number), status: 'pending' };
    const revised = transitionHandoff(call, handoff, { ...changes, reason: null }, 'revised', request.note);
    const {
      handoff: { status, stage },
      notice,
    } = applyRules(call, revised);
    const meanwhile = handoff.is_accepted ? ` Revision ${handoff.revision} stays in force meanwhile.` : '';
    const state =
      stage === 'review' ? `pending the person's review.${meanwhile}` : "accepted by the person's rule.";
    const text = `${request.id} revised by ${call.lane}: revision ${number} is ${state}`;
    return { data: { id: request.id, status }, text: joinLines(text, brief.notice, notice) };
  };
}

export function updateHandoff(
  request: UpdateRequest<'H'>,
  desk: PrepareContext,
): Step<Item> | Promise<Step<Item>> {
  if (request.status === 'revised') return reviseHandoff(request, desk);
  if (request.status !== 'cancelled') {
    throw new DeskError(
      'forbidden',
      'update can set a handoff to cancelled or revised. To finish one, use handoff_return. Only the person accepts, rejects, re-briefs or signs off.',
    );
  }
  return (call) => {
    const cancelled = cancelHandoff(call, requireHandoff(call.db, request.id), request.note);
    const text = joinLines(`${request.id} cancelled by ${call.lane}.`, formatBlockedNotice(call, cancelled));
    return { data: { id: request.id, status: cancelled.status }, text };
  };
}
