import { z } from 'zod';
import { joinLines } from '../../common/text.ts';
import { HOOK_PHASES } from '../../protocol/hook-phases.ts';
import type { HookPhase } from '../../protocol/hook-phases.ts';
import { OVERLAY_FILE } from '../../protocol/lanes.ts';
import { SILENT_AFTER_MS } from '../../protocol/limits.ts';
import { consumeMoveNotice } from '../conversations/moves.ts';
import {
  attachConversation,
  findConversation,
  updateConversation,
  assignSubjects,
} from '../conversations/repository.ts';
import type { Conversation } from '../conversations/repository.ts';
import { WAKE_NOTICE } from '../conversations/wake-notice.ts';
import { logEvent } from '../events/log.ts';
import { expireReservations } from '../jobs/index.ts';
import { args, flag, integer, listOf, oneOf, shortText } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { enterLane } from '../lanes/identity.ts';
import { findLane } from '../lanes/repository.ts';
import type { Lane } from '../lanes/repository.ts';
import { prepareCurrentLines, selectFindingsInNews } from '../reviews/finding-positions.ts';
import { deliverStopReasons, deliverBriefing, deliverHookNews } from './hook-messages.ts';
import { selectBriefingFindings } from './lane-briefing.ts';

const hookInput = args({
  conversation: shortText(200).describe("The agent's own id for its conversation"),
  moment: oneOf(HOOK_PHASES.filter((moment) => moment !== 'idle')),
  tool: shortText(200).describe("At a step: the agent's name for the desk's tool that it called").optional(),
  reply: listOf(z.string().max(1000)).describe("The first lines of that tool's reply").optional(),
  tokens: integer(0, 1e9).describe('The size of its context').optional(),
  canWake: flag.describe('Whether its hooks will wake it').optional(),
});
type HookReport = z.infer<typeof hookInput>;

const STATES_BY_MOMENT: Partial<Record<HookPhase, Conversation['state']>> = {
  start: 'idle',
  stop: 'idle',
  permission: 'needs-you',
  limit: 'limited',
  end: 'ended',
};

const CONTEXT_MOMENTS: HookPhase[] = ['start', 'prompt', 'step'];

/** Gemini CLI does not announce that it has compacted, but its context shrinks by more than this. */
const COMPACTION_RATIO = 0.6;
const TOKEN_DISPLAY_STEP = 5000;

/** Finds or makes the conversation: by the reply that it has just read, or by the lane in its environment. */
function resolveConversation(
  call: TransactionContext,
  { conversation: name, moment, tool, reply }: HookReport,
): Conversation | undefined {
  const { db, caller } = call;
  const origin = call.signals.recentReplies.find(tool, reply);
  if (origin?.lane === call.lane) attachConversation(call, name, origin.connection);
  if ((moment === 'start' || moment === 'compact') && caller.defaultLane && !findConversation(db, name)) {
    enterLane(call);
    attachConversation(call, name, null);
  }
  const conversation = findConversation(db, name);
  if (conversation?.lane !== call.lane) return undefined;
  if (origin) assignSubjects(db, conversation, origin.subjects);
  return conversation;
}

export function setConversationState(
  call: TransactionContext,
  before: Conversation,
  state: Conversation['state'],
): Conversation {
  const { db, lane, now, signals } = call;
  const wasSilent = now - db.number('SELECT last_seen FROM lanes WHERE name=?', lane) > SILENT_AFTER_MS;
  db.writeLater('UPDATE lanes SET last_seen=? WHERE name=?', now, lane);
  if (state !== before.state || wasSilent) db.afterSync(() => signals.emit('presence', lane));
  if (state !== before.state && (state === 'limited' || state === 'ended'))
    logEvent(call, `lane.${state}`, lane);
  const keepsWaiter = state === 'idle' || before.waiter === null;
  if (!keepsWaiter) db.afterSync(() => signals.wake(lane));
  return updateConversation(db, before, { state, seen_at: now, waiter: keepsWaiter ? before.waiter : null });
}

const hasShrunk = (before: Conversation, { tokens }: Pick<HookReport, 'tokens'>): boolean =>
  tokens !== undefined && tokens < before.tokens * COMPACTION_RATIO;

/** Reported token usage replaces the desk's estimate. */
function recordTokenUsage(
  call: TransactionContext,
  lane: Lane,
  conversation: Conversation,
  { moment, tokens }: HookReport,
): Conversation {
  const isFresh = moment === 'start' || moment === 'compact' || hasShrunk(conversation, { tokens });
  if (tokens === undefined && !isFresh) return conversation;
  const used = tokens ?? 0;
  const sql = 'UPDATE lanes SET observed_tokens=?, observed_chars=? WHERE id=?';
  call.db.writeLater(sql, used, isFresh ? 0 : lane.observed_chars, lane.id);
  const [previousStep, currentStep] = [lane.observed_tokens, used].map((count) =>
    Math.ceil(count / TOKEN_DISPLAY_STEP),
  );
  if (previousStep !== currentStep) call.db.afterSync(() => call.signals.emit('presence', lane.name));
  return updateConversation(call.db, conversation, {
    tokens: used,
    needs_briefing: isFresh ? 1 : conversation.needs_briefing,
  });
}

function handleReport(
  call: TransactionContext,
  known: Conversation,
  report: HookReport,
  overlay: string | undefined,
): string {
  const { moment, canWake } = report;
  const lane = findLane(call.db, call.lane);
  if (!lane) return '';
  // An agent that has hit its limit goes on to stop or end, and the limit is what the person must see.
  const staysLimited = known.state === 'limited' && (moment === 'stop' || moment === 'end');
  let conversation = setConversationState(
    call,
    known,
    staysLimited ? 'limited' : (STATES_BY_MOMENT[moment] ?? 'working'),
  );
  conversation = recordTokenUsage(call, lane, conversation, report);
  if (canWake !== undefined) updateConversation(call.db, conversation, { can_wake: Number(canWake) });
  if (staysLimited) return '';

  if (moment === 'stop') {
    const reason = deliverStopReasons(call, conversation);
    if (reason) setConversationState(call, conversation, 'working');
    return reason;
  }
  if (!CONTEXT_MOMENTS.includes(moment)) return '';
  if (!conversation.needs_briefing)
    return joinLines(deliverHookNews(call, conversation), canWake && !known.can_wake && WAKE_NOTICE);
  const measured = findLane(call.db, call.lane) ?? lane;
  return joinLines(deliverBriefing(call, conversation, measured, overlay), canWake && WAKE_NOTICE);
}

export const addHookHeading = (lane: string, text: string): string =>
  text && `Handoff Desk (the handoffs tools), for your lane ${lane}:\n${text}`;

export const hookOperation = defineOperation({
  name: 'hook',
  description: "Report a moment in an agent's conversation. Gives the text to add to its context, if any.",
  access: 'agent',
  effect: 'report',
  input: hookInput,
  resolveLane: ({ conversation, tool, reply }, db, signals) =>
    signals.recentReplies.find(tool, reply)?.lane ?? findConversation(db, conversation)?.lane,
  async handle(report, desk) {
    // On a team desk this file is a round trip away, so it is read only for a join text.
    const known = await desk.readUnsynced((db) => findConversation(db, report.conversation));
    const mayBrief =
      report.moment === 'start' || (known && (known.needs_briefing || hasShrunk(known, report)));
    const overlay = mayBrief ? await desk.checkout.readSettingsFile(OVERLAY_FILE) : undefined;
    const applyCurrentLines = await prepareCurrentLines(desk, (db) =>
      (mayBrief ? selectBriefingFindings : selectFindingsInNews)(db, desk.lane),
    );
    return (call) => {
      applyCurrentLines(call.db);
      const conversation = resolveConversation(call, report);
      if (conversation) expireReservations(call);
      const text = joinLines(
        CONTEXT_MOMENTS.includes(report.moment) && consumeMoveNotice(call, report.conversation),
        conversation && addHookHeading(call.lane, handleReport(call, conversation, report, overlay)),
      );
      return { data: { lane: conversation?.lane ?? null, text }, text };
    };
  },
});
