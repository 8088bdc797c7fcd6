import { logEvent } from '../events/log.ts';
import { args, integer } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { Concept } from '../kernel/operation.ts';
import { getBudget, writeSetting } from './repository.ts';
import { grantTrust } from './trust.ts';

const trustOperation = defineOperation({
  name: 'trust',
  description: 'Trust a desk that was cloned, copied in or imported, so that it hands out work.',
  access: 'person',
  effect: 'write',
  teamRole: 'admin',
  input: args({}),
  handle: () => (call) => {
    grantTrust(call);
    logEvent(call, 'desk.trusted', null);
    return { data: { trusted: true }, text: 'This desk is trusted.' };
  },
});

const setBudgetsOperation = defineOperation({
  name: 'budgets_set',
  description:
    'Set the tokens that a brief and a return may hold before the overflow moves into an artifact.',
  access: 'person',
  effect: 'write',
  teamRole: 'admin',
  input: args({ brief: integer(200, 100_000).optional(), return: integer(200, 100_000).optional() }),
  handle: (input) => (call) => {
    for (const [budgetName, tokens] of Object.entries(input))
      writeSetting(call.db, `${budgetName}_budget`, String(tokens));
    const data = { brief: getBudget(call.db, 'brief'), return: getBudget(call.db, 'return') };
    const text = `Budgets: ${data.brief} tokens for a brief, ${data.return} for a return.`;
    logEvent(call, 'desk.budgets_set', null, text);
    return { data, text };
  },
});

export const settings = {
  schema: { 1: 'CREATE TABLE settings(name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID' },
  operations: [trustOperation, setBudgetsOperation],
} satisfies Concept;
