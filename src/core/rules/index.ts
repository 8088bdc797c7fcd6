import { joinLines } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { DeskEvent } from '../../protocol/events.ts';
import { toRowId, type HandoffId, type Id, type RowId } from '../../protocol/ids.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { DEFAULT_RULE_DEPTH, MAX_RULE_DEPTH } from '../../protocol/limits.ts';
import { logEvent } from '../events/log.ts';
import { requireHandoff } from '../handoffs/repository.ts';
import { args, id, integer, laneName } from '../kernel/fields.ts';
import { getNextRowId, requireRow } from '../kernel/ids.ts';
import { defineKind, defineOperation } from '../kernel/operation.ts';
import type { Concept, TransactionContext } from '../kernel/operation.ts';
import { createTaskFilter, mapPage, selectPage } from '../kernel/pagination.ts';
import type { Filter, Positioned } from '../kernel/pagination.ts';
import { rejectReservedLaneName } from '../lanes/identity.ts';
import { formatAbsenceNotice } from '../lanes/receivers.ts';
import { resolveLaneName } from '../lanes/repository.ts';
import { resolveTask } from '../tasks/repository.ts';
import { COVERS_HANDOFF_SQL, formatRuleLine, RULES_SCHEMA, toRuleRow } from './repository.ts';
import type { Rule } from './repository.ts';

const requireRule = ({ db }: TransactionContext, ruleId: Id<'P'>) =>
  requireRow(db.first<Rule>('SELECT * FROM rules WHERE id=?', toRowId(ruleId)), ruleId, 'rules');

const ruleKind = defineKind({
  name: 'rules',
  prefix: 'P',
  statuses: ['active'],
  list:
    (query) =>
    ({ db }) => {
      const filters = [
        createTaskFilter(query),
        ['sender=? OR receiver=?', query.of, query.of],
      ] satisfies Filter[];
      return mapPage(
        selectPage<Positioned<Rule>>(db, { select: '* FROM rules', key: 'id', filters }, query),
        toRuleRow,
      );
    },
  formatLine: formatRuleLine,
  get: (request) => (call) => {
    const row = toRuleRow(requireRule(call, request.id));
    return { data: row, text: formatRuleLine(row) };
  },
});

const addOperation = defineOperation({
  name: 'rule_add',
  description:
    'Accept new briefs automatically: those from one lane to another, or those of a task until it closes.',
  access: 'person',
  effect: 'write',
  input: args({
    from: laneName.optional(),
    to: laneName.optional(),
    task: id('T').optional(),
    depth: integer(1, MAX_RULE_DEPTH)
      .describe(`How many it accepts in a row before one waits for you. Default ${DEFAULT_RULE_DEPTH}`)
      .optional(),
  }),
  handle: (input) => (call) => {
    const { db } = call;
    if (input.task ? (input.from ?? input.to) : !(input.from && input.to))
      throw new DeskError('invalid', 'A rule needs both from and to, or else a task.');
    const lanes = [input.from, input.to].flatMap((lane) => (lane ? [resolveLaneName(db, lane)] : []));
    lanes.forEach(rejectReservedLaneName);
    const [sender = null, receiver = null] = lanes;
    const task = input.task ? resolveTask(call, input.task) : null;
    const [existingId] = db.column<RowId<'P'>>(
      'SELECT id FROM rules WHERE sender IS ? AND receiver IS ? AND task IS ?',
      sender,
      receiver,
      task,
    );
    const number = existingId ?? getNextRowId(db, 'rules');
    const rule = {
      id: number,
      sender,
      receiver,
      task,
      max_depth: input.depth ?? DEFAULT_RULE_DEPTH,
      accepted_count: 0,
      created_at: call.now,
    };
    if (existingId) db.update('rules', existingId, { max_depth: rule.max_depth, accepted_count: 0 });
    else db.insert('rules', rule);
    const row = toRuleRow(rule);
    logEvent(call, 'rule.added', row.id, `${row.covers}, up to ${row.maxDepth} in a row`);
    return {
      data: row,
      text: joinLines(`${formatRuleLine(row)}.`, ...lanes.map((lane) => formatAbsenceNotice(db, lane))),
    };
  },
});

function removeRule(call: TransactionContext, rule: Rule) {
  const row = toRuleRow(rule);
  call.db.write('DELETE FROM rules WHERE id=?', rule.id);
  logEvent(call, 'rule.removed', row.id, row.covers);
  return { data: row, text: `${row.id} removed: ${row.covers} waits for review again.` };
}

const removeOperation = defineOperation({
  name: 'rule_remove',
  description: 'Remove a rule. What it has accepted stays accepted.',
  access: 'person',
  effect: 'write',
  input: args({ id: id('P') }),
  handle: (input) => (call) => removeRule(call, requireRule(call, input.id)),
});

function resetDepth({ db }: TransactionContext, subject: HandoffId, { actor }: DeskEvent): void {
  if (actor === PERSON && db.first('SELECT 1 FROM rule_depths WHERE handoff=?', toRowId(subject)))
    db.write('DELETE FROM rule_depths WHERE handoff=?', toRowId(subject));
}

/** When the person approves a brief, each rule that covers it starts its count again. */
function resetAcceptedCounts(call: TransactionContext, subject: HandoffId, event: DeskEvent): void {
  if (event.actor !== PERSON) return;
  resetDepth(call, subject, event);
  const { db } = call;
  const { sender, receiver, task } = requireHandoff(db, subject);
  // A brief of the person's own is no review of what the rule has let through.
  if (sender === PERSON) return;
  db.write(`UPDATE rules SET accepted_count=0 WHERE ${COVERS_HANDOFF_SQL}`, sender, receiver, task);
}

export const rules = {
  schema: { 1: RULES_SCHEMA, 2: 'ALTER TABLE rules ADD COLUMN accepted_count INTEGER NOT NULL DEFAULT 0' },
  laneColumns: { rules: ['sender', 'receiver'] },
  kinds: [ruleKind],
  operations: [addOperation, removeOperation],
  on: {
    'handoff.accepted': resetAcceptedCounts,
    'handoff.rebriefed': resetAcceptedCounts,
    'handoff.signed_off': resetDepth,
    'task.closed'(call, subject) {
      for (const rule of call.db.all<Rule>('SELECT * FROM rules WHERE task=?', toRowId(subject)))
        removeRule(call, rule);
    },
  },
} satisfies Concept;
