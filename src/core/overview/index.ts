import { getLatestSeq } from '../events/index.ts';
import type { Stage } from '../handoffs/repository.ts';
import { args } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { Concept } from '../kernel/operation.ts';
import { countQuestions } from '../records/conflicts.ts';
import { UNRESOLVED_SQL } from '../reviews/finding-repository.ts';
import { getBudget } from '../settings/repository.ts';
import { isTrusted } from '../settings/trust.ts';
import { countApprovals } from '../workflows/approvals.ts';
import { currentTaskOperation } from './current-task.ts';
import { storeCheckOperation } from './health.ts';
import { laneKind } from './lanes.ts';
import { openWorkOperation } from './open-work.ts';
import { taskKind } from './tasks.ts';

const overviewOperation = defineOperation({
  name: 'overview',
  description: 'How many items are in each group, and how many wait for the person.',
  access: 'anyone',
  effect: 'read',
  input: args({}),
  handle: () => (call) => {
    const { db } = call;
    const countStage = (stage: Stage) => db.number('SELECT count(*) FROM handoffs WHERE stage=?', stage);
    const handoffs = {
      review: countStage('review'),
      returned: countStage('returned'),
      queued: countStage('queued'),
      active: countStage('active'),
      history: countStage('history'),
    };
    const questions = countQuestions(db);
    const approvals = countApprovals(db);
    const data = {
      handoffs,
      /** Gates, and workflows, runs and schedules that wait for approval. */
      approvals,
      /** Blockers, messages to the person, and conflicts: one for each key in each task. */
      questions,
      needsPerson: handoffs.review + handoffs.returned + questions + approvals,
      openFindings: db.number(`SELECT count(*) FROM findings WHERE ${UNRESOLVED_SQL}`),
      openTasks: db.number("SELECT count(*) FROM tasks WHERE status='open'"),
      isTrusted: isTrusted(call),
      budgets: { brief: getBudget(db, 'brief'), return: getBudget(db, 'return') },
      latestEvent: getLatestSeq(db),
    };
    return {
      data,
      text: `${data.needsPerson} waiting for the person, ${handoffs.active} in progress, ${data.openFindings} open findings.`,
    };
  },
});

export const overview = {
  kinds: [laneKind, taskKind],
  operations: [overviewOperation, currentTaskOperation, openWorkOperation, storeCheckOperation],
} satisfies Concept;
