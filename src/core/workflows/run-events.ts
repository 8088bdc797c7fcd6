import type { DeskEvent } from '../../protocol/events.ts';
import { toRowId, type HandoffId } from '../../protocol/ids.ts';
import { DESK } from '../../protocol/lanes.ts';
import { isOpenStatus } from '../../protocol/statuses.ts';
import { findHandoff } from '../handoffs/repository.ts';
import type { EventHandlers, Timer, TransactionContext } from '../kernel/operation.ts';
import {
  advanceRun,
  beginStep,
  cancelStepHandoff,
  endStep,
  resetLaterSteps,
  setRunStatus,
} from './run-engine.ts';
import { recordRunReview } from './run-facts.ts';
import { RunProgress } from './run-progress.ts';
import { findHandoffRun } from './run-repository.ts';
import type { Run } from './run-repository.ts';

/** The person re-briefed a step that had ended. The run waits for it again, unless a later task has used it. */
function reopenStep(call: TransactionContext, progress: RunProgress, id: string): void {
  const node = progress.graph.getNode(id);
  const isUsed = progress.listHandoffs(progress.graph.listSuccessors(id)).length > 0;
  if (!node || isUsed || !['running', 'failed', 'done'].includes(progress.run.status)) return;
  resetLaterSteps(call, progress, id);
  progress.setStep(id, beginStep(call, node));
  if (progress.run.status !== 'running') setRunStatus(call, progress, 'running', 'resumed');
}

function syncStepWithHandoff(call: TransactionContext, subject: HandoffId, { actor }: DeskEvent): void {
  // A run has already accounted for what it does to its own handoffs.
  if (actor === DESK) return;
  const number = toRowId(subject);
  const sent = findHandoffRun(call.db, number);
  const handoff = sent && findHandoff(call.db, number);
  if (!handoff) return;
  const { node, ...run } = sent;
  const progress = new RunProgress(call.db, run);
  const step = progress.getStep(node);
  if (step.handoff !== number) return;
  if (isOpenStatus(handoff.status))
    return step.status === 'running' ? undefined : reopenStep(call, progress, node);
  if (step.status !== 'running') return;
  endStep(call, progress, node, handoff.status);
  advanceRun(call, progress);
}

export const RUN_EVENT_HANDLERS: EventHandlers = {
  'handoff.returned': syncStepWithHandoff,
  'handoff.cancelled': syncStepWithHandoff,
  'handoff.rebriefed': syncStepWithHandoff,
  'review.reported': recordRunReview,
  'desk.trusted'(call) {
    for (const run of call.db.all<Run>("SELECT * FROM runs WHERE status='running'"))
      advanceRun(call, new RunProgress(call.db, run));
  },
};

export const stepTimeoutTimer: Timer = {
  getNextTime: (db) => db.number('SELECT min(deadline) FROM run_steps WHERE deadline NOT NULL') || undefined,
  run(call) {
    const { db, now } = call;
    // After the clock was set back, a step would otherwise wait for the difference as well.
    const startedInFutureSql = 'deadline NOT NULL AND started_at>?1';
    if (db.number(`SELECT 1 FROM run_steps WHERE ${startedInFutureSql} LIMIT 1`, now))
      db.write(
        `UPDATE run_steps SET deadline=?1+deadline-started_at, started_at=?1 WHERE ${startedInFutureSql}`,
        now,
      );
    const sql = 'SELECT * FROM runs WHERE id IN (SELECT run FROM run_steps WHERE deadline<=?)';
    for (const run of db.all<Run>(sql, now)) {
      const progress = new RunProgress(db, run);
      for (const { id } of progress.graph.order) {
        if ((progress.getStep(id).deadline ?? Infinity) > now) continue;
        cancelStepHandoff(call, progress, id, `Step "${id}" of ${progress.id} ran out of time.`);
        endStep(call, progress, id, 'timeout');
      }
      advanceRun(call, progress);
    }
  },
};
