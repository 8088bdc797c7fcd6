import type { LaneRow } from '../../core/api.ts';
import { Button, Notice } from '../shared/controls.tsx';
import { removeBidiOverrides } from '../shared/labels.ts';
import { getHandoffProgress } from './handoff-state.ts';
import type { SectionProps } from './model.ts';

const LANE_PROBLEMS: Partial<Record<LaneRow['status'], string>> = {
  'needs-you': 'waits for your answer in its own window',
  limited: 'has hit its usage limit',
  ended: 'has ended',
  silent: 'has been silent for a while',
};

function formatLaneProblem(lane: string, status: LaneRow['status'] | null): string {
  if (status === null) return `No agent has joined ${lane} yet.`;
  return LANE_PROBLEMS[status]
    ? `The agent of ${lane} ${LANE_PROBLEMS[status]}.`
    : `The lane ${lane} is ${status}.`;
}

/** What the person should know before deciding. */
export function ReviewNotices({ model, dispatch }: SectionProps) {
  const { handoff, receiverStatus } = model;
  const { stage, to, revision } = handoff;
  const latestEvent = handoff.timeline.findLast(({ type }) => type.startsWith('handoff.'));
  const { isStarting, isStalled } = getHandoffProgress(model);
  const mayContinue = stage === 'active' && receiverStatus === 'limited' && model.canContinue;
  return (
    <>
      {handoff.reason && (
        <Notice kind="info">
          <b>{handoff.status === 'cancelled' ? 'Cancelled' : 'Rejected'}:</b>{' '}
          <bdi>{removeBidiOverrides(handoff.reason)}</bdi>
        </Notice>
      )}
      {handoff.isProposal && (
        <Notice kind="warning">
          {handoff.from} proposes this revision. Revision {handoff.revisionInForce} stays in force until you
          accept it.
        </Notice>
      )}
      {latestEvent?.type === 'handoff.held' && (
        <Notice kind="warning">
          This waits for you because {latestEvent.detail}. Check that the agents are not going in circles;
          accepting starts the count again.
        </Notice>
      )}
      {isStarting && (
        <Notice kind="info">A fresh agent is starting on this. It may ask you something first.</Notice>
      )}
      {isStalled && (
        <Notice kind={receiverStatus ? 'warning' : 'info'}>
          {formatLaneProblem(to, receiverStatus)}{' '}
          {mayContinue ? (
            <Button variant="link" onClick={() => dispatch({ type: 'continue', lane: to })}>
              Continue in another agent
            </Button>
          ) : (
            <Button variant="link" onClick={() => dispatch({ type: 'command', name: 'reassign', revision })}>
              Give it to another lane
            </Button>
          )}
        </Notice>
      )}
    </>
  );
}
