import { joinLines, formatList } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { deleteNews, enqueueNews } from '../inbox/news.ts';
import { requireSeenRevision } from '../kernel/approval.ts';
import { args, id, revisionSeen, shortText, text } from '../kernel/fields.ts';
import { defineOperation } from '../kernel/operation.ts';
import type { TransactionContext } from '../kernel/operation.ts';
import { rebriefOperation } from '../reviews/decisions.ts';
import { listReturnableHandoffs } from './run-gates.ts';
import { RunProgress } from './run-progress.ts';
import { requireRun } from './run-repository.ts';

interface SendBackRequest {
  id: string;
  node?: string;
  revision?: number;
  reason?: string;
}

function resolveGate({ db }: Pick<TransactionContext, 'db'>, request: SendBackRequest) {
  const progress = new RunProgress(db, requireRun(db, request.id));
  const gates = progress.graph.order
    .map((node) => node.id)
    .filter((node) => (request.node ?? node) === node && listReturnableHandoffs(progress, node).length > 0);
  const [gate] = gates;
  if (gate === undefined)
    throw new DeskError(
      'conflict',
      `${request.id} has no open or rejected gate with a step that can be sent back.`,
    );
  if (gates.length > 1)
    throw new DeskError(
      'conflict',
      `${request.id} can go back from ${formatList(gates, 10)}. Name one as the node.`,
    );
  const { asked, note } = progress.getStep(gate);
  if ((asked ?? 0) > (request.revision ?? Infinity))
    requireSeenRevision(request.id, progress.run.revision, request.revision);
  const reason = request.reason ?? note;
  if (reason === null)
    throw new DeskError('invalid', `reason is required, because the gate "${gate}" is still open.`);
  return { gate, reason, starter: progress.run.starter, handoffs: listReturnableHandoffs(progress, gate) };
}

export const sendBackOperation = defineOperation({
  name: 'gate_send_back',
  description:
    'Re-brief the steps before an open or rejected gate with a reason. The gate opens again when they have returned.',
  access: 'person',
  effect: 'write',
  undoable: true,
  input: args({
    id: id('X'),
    node: shortText().describe('Which gate, when there are several.').optional(),
    revision: revisionSeen,
    reason: text.describe('Default: the reason for which the gate was rejected.').optional(),
  }),
  async handle(input, desk) {
    const { gate, reason, starter, handoffs } = await desk.readUnsynced((db) => resolveGate({ db }, input));
    const steps = await Promise.all(
      handoffs.map(async (handoff) => rebriefOperation.handle({ id: handoff, note: reason }, desk)),
    );
    return (call) => {
      if (resolveGate(call, { ...input, node: gate }).handoffs.join() !== handoffs.join())
        throw new DeskError('conflict', `${input.id} has just moved on. Look at it, then decide.`);
      // That the gate was rejected and the run has failed is no longer true.
      deleteNews(call.db, input.id, ['rejected', 'guidance', 'answer']);
      enqueueNews(call, starter, {
        kind: 'guidance',
        subject: input.id,
        headline: `${input.id}: the person sent ${handoffs.join(', ')} back from the gate "${gate}"`,
        text: `Reason: ${reason}`,
      });
      return { data: { id: input.id, handoffs }, text: joinLines(...steps.map((step) => step(call).text)) };
    };
  },
});
