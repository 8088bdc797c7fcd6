import type { ReviewModel } from './model.ts';

/** Where a handoff stands, beyond its status. The header and the notices go by the same facts. */
export function getHandoffProgress({ handoff, receiverStatus, isOnOwnBranch }: ReviewModel) {
  const { stage, timeline, waitingFor, allowedActions } = handoff;
  const findLatestType = (types: RegExp) => timeline.findLast(({ type }) => types.test(type))?.type;
  const isReserved = findLatestType(/^reservation\.|^handoff\.(?:taken|rebriefed)$/) === 'reservation.made';
  const isStarting = stage === 'queued' && isReserved && waitingFor.length === 0;
  const isUnattended = receiverStatus !== 'working' && receiverStatus !== 'waiting';
  const isMerged = findLatestType(/^handoff\.(?:merged|rebriefed|accepted)$/) === 'handoff.merged';
  return {
    isStarting,
    isStalled: allowedActions.includes('reassign') && isUnattended && !isStarting,
    isMerged,
    needsMerge: isOnOwnBranch && !isMerged && allowedActions.includes('merge'),
  };
}
