import { DeskError } from '../../protocol/errors.ts';
import type { DeskEvent } from '../../protocol/events.ts';
import { formatId, isId, parseId, toRowId, type RowId } from '../../protocol/ids.ts';
import { DESK, PERSON } from '../../protocol/lanes.ts';
import { parseChannel } from '../events/channels.ts';
import { redactEvent } from '../events/index.ts';
import { logEvent } from '../events/log.ts';
import { listAncestors } from '../handoffs/chain.ts';
import { findHandoff } from '../handoffs/repository.ts';
import type { Handoff } from '../handoffs/repository.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { actAsDesk } from '../kernel/system-actor.ts';
import { isTrusted } from '../settings/trust.ts';
import { evaluateExpression } from './expressions.ts';
import type { EventFacts } from './expressions.ts';
import { listPlaceholders } from './placeholders.ts';
import { findWorkflow, requireApprovedDefinition } from './repository.ts';
import type { Workflow } from './repository.ts';
import { findHandoffRun, findRun, listRunCauses } from './run-repository.ts';
import { findOpenRun, startRun } from './run-start.ts';

const HOUR_MS = 3_600_000;
const MAX_RUNS_PER_HOUR = 20;
/** What a lane does this soon after a step may still be part of it. */
const CAUSALITY_WINDOW_MS = 10 * 60_000;

function findEventHandoff({ db }: TransactionContext, { subject }: DeskEvent): Handoff | undefined {
  return isId('H', subject) ? findHandoff(db, toRowId(subject)) : undefined;
}

/**
 * The workflows that led to an event. It is certain for their runs, their handoffs, and what those handed on.
 * It is likely when a lane caused the event during a step of theirs, or just after one.
 */
function listEventCauses(
  call: TransactionContext,
  event: DeskEvent,
): { certain: RowId<'W'>[]; likely: RowId<'W'>[] } {
  const { db, now } = call;
  const listCauses = (handoffs: { id: RowId<'H'> }[]) =>
    handoffs.flatMap(({ id }) => listRunCauses(findHandoffRun(db, id)));
  const handoff = findEventHandoff(call, event);
  const chain = handoff ? [handoff, ...listAncestors(db, handoff)] : [];
  // A lane's last handoff is the parent of what it sends later, even if that is unrelated.
  const end = chain.findIndex(
    ({ returned_at }, index) => (returned_at ?? Infinity) < (chain[index - 1]?.created_at ?? 0),
  );
  const run = isId('X', event.subject) ? findRun(db, toRowId(event.subject)) : undefined;
  const sql = `SELECT id FROM handoffs WHERE receiver=?1 AND status='active' UNION SELECT id FROM (
    SELECT id, returned_at FROM handoffs WHERE receiver=?1 AND taken_at IS NOT NULL ORDER BY taken_at DESC LIMIT 1)
    WHERE returned_at>?2`;
  return {
    certain: [...listRunCauses(run), ...listCauses(end < 0 ? chain : chain.slice(0, end))],
    likely: listCauses(db.all(sql, event.actor, now - CAUSALITY_WINDOW_MS)),
  };
}

function getEventFacts(call: TransactionContext, event: DeskEvent): EventFacts {
  const handoff = findEventHandoff(call, event);
  return {
    type: event.type,
    subject: parseId(event.subject ?? '') ?? '',
    actor: event.actor,
    text: redactEvent(false, event).detail ?? '',
    from: handoff?.sender ?? '',
    to: handoff?.receiver ?? '',
    status: handoff?.status ?? '',
  };
}

function triggerWorkflow(
  call: TransactionContext,
  workflow: Workflow,
  event: DeskEvent,
  names: string[],
): void {
  const { db, now } = call;
  const facts = getEventFacts(call, event);
  const definition = requireApprovedDefinition(workflow);
  const logSkip = (reason: string) =>
    logEvent(call, 'workflow.skipped', formatId('W', workflow.id), `${event.type}: ${reason}`);
  const results = (definition.triggers ?? [])
    .filter((candidate) => names.includes(parseChannel(candidate.event) ?? ''))
    .map(({ when }) => (when === undefined ? { value: 'true' } : evaluateExpression(when, { event: facts })));
  if (!results.some((result) => 'value' in result && result.value === 'true')) {
    const failed = results.find((result) => 'error' in result);
    return failed && logSkip(failed.error);
  }

  const { certain, likely } = listEventCauses(call, event);
  if (certain.includes(workflow.id))
    return event.actor === DESK ? undefined : logSkip('its own run caused it.');
  const schedule = isId('S', event.subject) ? toRowId(event.subject) : null;
  const unfinished = schedule !== null && findOpenRun(db, schedule, workflow.id, true);
  if (unfinished) return logSkip(`${unfinished} has not finished.`);

  const sql = 'SELECT count(*) FROM runs WHERE workflow=? AND event NOT NULL AND created_at BETWEEN ? AND ?';
  const quotesAgent =
    ![PERSON, DESK].includes(event.actor) &&
    definition.nodes.some((node) => node.type === 'task' && listPlaceholders(node).includes('event.text'));

  const holdReasons = [
    likely.includes(workflow.id) &&
      `It may be a loop: ${event.actor} caused the event while working for this workflow.`,
    db.number(sql, workflow.id, now - HOUR_MS, now) >= MAX_RUNS_PER_HOUR &&
      `It may be a loop: events have started this workflow ${MAX_RUNS_PER_HOUR} times within an hour.`,
    quotesAgent && `Its briefs quote what ${event.actor} wrote.`,
  ];
  const hold = holdReasons.find((reason) => reason !== false);
  const { type, subject, text } = facts;
  try {
    startRun(call, workflow, {
      event: { type, subject, text },
      causes: [...certain, ...likely],
      schedule,
      hold,
    });
  } catch (error) {
    // The change that logged the event must not fail because of a workflow.
    if (!(error instanceof DeskError)) throw error;
    logSkip(error.message);
  }
}

export function startTriggeredRuns(call: TransactionContext, event: DeskEvent): void {
  const names = [event.type, event.channel === DESK ? event.type : event.channel];
  const sql = 'SELECT DISTINCT workflow FROM workflow_triggers WHERE event IN (?,?) ORDER BY workflow';
  for (const id of call.db.column<RowId<'W'>>(sql, ...names)) {
    const workflow = findWorkflow(call.db, id);
    if (workflow && isTrusted(call)) triggerWorkflow(actAsDesk(call, 'trigger'), workflow, event, names);
  }
}
