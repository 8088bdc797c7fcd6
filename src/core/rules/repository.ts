import type { AllowedActions } from '../../protocol/actions.ts';
import { formatId, formatOptionalId, type RowId } from '../../protocol/ids.ts';

export const RULES_SCHEMA = `
  CREATE TABLE rules(
    id INTEGER PRIMARY KEY AUTOINCREMENT, sender TEXT, receiver TEXT, task INTEGER REFERENCES tasks,
    max_depth INTEGER NOT NULL, created_at INTEGER NOT NULL);
  CREATE TABLE rule_depths(
    handoff INTEGER PRIMARY KEY REFERENCES handoffs ON DELETE CASCADE, depth INTEGER NOT NULL)`;

/** It has a pair of lanes or a task. */
export interface Rule {
  id: RowId<'P'>;
  sender: string | null;
  receiver: string | null;
  task: RowId<'T'> | null;
  max_depth: number;
  /** The acceptances by rule of what it covers, since the person last accepted or re-briefed any of that. */
  accepted_count: number;
  created_at: number;
}

export interface RuleRow {
  id: string;
  status: 'active';
  from: string | null;
  to: string | null;
  task: string | null;
  /** Such as `planner → coder`, or `the rest of T-3`. */
  covers: string;
  maxDepth: number;
  /** How many of `maxDepth` are used. */
  acceptedCount: number;
  createdAt: number;
  allowedActions: AllowedActions<'rule'>;
}

/** As SQL: the rules that cover a handoff's sender `?1`, receiver `?2` and task `?3`. */
export const COVERS_HANDOFF_SQL = '((sender=?1 AND receiver=?2) OR task=?3)';

export function toRuleRow(rule: Rule): RuleRow {
  const { id, sender, receiver, task, max_depth, accepted_count, created_at } = rule;
  return {
    id: formatId('P', id),
    status: 'active',
    from: sender,
    to: receiver,
    task: formatOptionalId('T', task),
    covers: task === null ? `${sender} → ${receiver}` : `the rest of T-${task}`,
    maxDepth: max_depth,
    acceptedCount: accepted_count,
    createdAt: created_at,
    allowedActions: ['remove'],
  };
}

export function formatRuleLine({ id, covers, maxDepth, acceptedCount }: RuleRow): string {
  return `${id} accepts ${covers}, up to ${maxDepth} in a row${acceptedCount > 0 ? ` (${acceptedCount} so far)` : ''}`;
}
