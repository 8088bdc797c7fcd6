import { joinLines } from '../../common/text.ts';
import { formatId, type HandoffId } from '../../protocol/ids.ts';
import { findHandoff } from '../handoffs/repository.ts';
import { enqueueNews } from '../inbox/news.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import type { RunProgress } from './run-progress.ts';

/**
 * The handoffs that a re-brief would send back from a gate that is open or was rejected. There are none once a later
 * task has started, since the run would then not wait for them again.
 */
export function listReturnableHandoffs(progress: RunProgress, gate: string): HandoffId[] {
  const { status, outcome } = progress.getStep(gate);
  if (progress.graph.getNode(gate)?.type !== 'gate' || !(status === 'running' || outcome === 'rejected'))
    return [];
  if (!['running', 'failed', 'done'].includes(progress.run.status)) return [];
  const returnable = progress
    .listTraversedNodes(gate, true)
    .filter(
      (node) =>
        progress.getStep(node).outcome !== 'cancelled' && progress.getStep(node).outcome !== 'timeout',
    )
    .filter((node) => progress.listHandoffs(progress.graph.listSuccessors(node)).length === 0);
  return progress.listHandoffs(returnable).map((handoff) => formatId('H', handoff));
}

/** Gives the person's reason to the run's starter, and to the lanes whose work the gate was about. */
export function announceGateRejection(
  call: TransactionContext,
  progress: RunProgress,
  gate: string,
  reason: string,
): void {
  const { id, run } = progress;
  const headline = `${id}: the person rejected the gate "${gate}"`;
  const handoffs = progress
    .listHandoffs(progress.listTraversedNodes(gate, true))
    .flatMap((number) => findHandoff(call.db, number) ?? []);
  for (const lane of new Set([run.starter, ...handoffs.map(({ receiver }) => receiver)])) {
    const own = handoffs
      .filter(({ receiver }) => receiver === lane)
      .map((handoff) => formatId('H', handoff.id));
    enqueueNews(call, lane, {
      kind: lane === run.starter ? 'rejected' : 'guidance',
      subject: id,
      headline,
      text: joinLines(
        `Reason: ${reason}`,
        own.length > 0 &&
          `It was about your ${own.join(', ')}. Change nothing unless that is sent back to you.`,
      ),
    });
  }
}
