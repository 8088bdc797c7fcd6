import { truncateToLine, formatCount } from '../../common/text.ts';
import type { HandoffStatus } from '../../core/handoffs/repository.ts';
import type { ActionsByKind } from '../../protocol/actions.ts';
import { Button, Notice, Pill } from '../shared/controls.tsx';
import {
  formatRelativeTime,
  joinLabels,
  HANDOFF_APPEARANCES,
  formatActorName,
  removeBidiOverrides,
} from '../shared/labels.ts';
import { getHandoffProgress } from './handoff-state.ts';
import type { DecisionHold } from './hold.ts';
import type { ReviewCommand, SectionProps } from './model.ts';

export function StatusPill({ status }: { status: HandoffStatus }) {
  return <Pill {...HANDOFF_APPEARANCES[status]} />;
}

interface HeaderProps extends SectionProps {
  /** While a form is open, its own buttons are the only ones. */
  isEditing: boolean;
  hold: DecisionHold | undefined;
  onReject: () => void;
  onRebrief: () => void;
}

export function ReviewHeader({ model, dispatch, isEditing, hold, onReject, onRebrief }: HeaderProps) {
  const { handoff, comments, changes, othersWaiting, undoable } = model;
  const { revision, stage, status, waitingFor } = handoff;
  const { isStarting, isStalled, isMerged, needsMerge } = getHandoffProgress(model);
  const bindCommand = (name: ReviewCommand) => () => dispatch({ type: 'command', name, revision });
  const decisionVariant = comments.length > 0 ? 'secondary' : 'primary';
  const isAllowed = (action: ActionsByKind['handoff']) => handoff.allowedActions.includes(action);
  const canStart = isAllowed('start') && !isStarting;
  const hasWorkToReview = stage === 'active' || Boolean(changes.returned?.files.length);
  const secondaryActions: [ReviewCommand, string, boolean][] = [
    ['acceptAndStartInWorktree', 'Accept and Start in New Worktree', isAllowed('accept_and_start')],
    ['startAgentInWorktree', 'Start Agent in New Worktree', canStart],
    ['acceptAutomatically', 'Accept Automatically…', isAllowed('accept') && isAllowed('add_rule')],
    ['reviewWith', 'Review With…', isAllowed('review') && hasWorkToReview],
    ['reassign', 'Reassign…', isAllowed('reassign')],
    ['cancelHandoff', 'Cancel…', isAllowed('cancel') && status !== 'pending'],
  ];
  const facts = [
    handoff.task,
    formatRelativeTime(handoff.updatedAt),
    waitingFor.length > 0 && `starts after ${waitingFor.join(', ')}`,
    isMerged ? 'merged' : handoff.isSignedOff && 'signed off',
  ];
  return (
    <>
      <h1>
        <bdi>{removeBidiOverrides(truncateToLine(handoff.objective, 120))}</bdi>{' '}
        <span class="muted">{handoff.id}</span>
      </h1>
      <header>
        <div class="facts">
          <StatusPill status={stage === 'review' ? 'pending' : handoff.status} />
          <span>
            <b>{formatActorName(handoff.from)}</b> → <b>{handoff.to}</b>
          </span>
          <span class="muted">{joinLabels(...facts)}</span>
        </div>
        {hold && (
          <Notice kind="warning">
            {hold.message}{' '}
            <Button variant="primary" icon="eye" onClick={hold.show}>
              {hold.label}
            </Button>
          </Notice>
        )}
        {!isEditing && !hold && (
          <div class="buttons">
            {isAllowed('accept') && (
              <Button
                variant={decisionVariant}
                icon="check"
                onClick={() => dispatch({ type: 'accept', revision })}
              >
                Accept
              </Button>
            )}
            {(canStart || isAllowed('accept_and_start')) && (
              <Button
                icon="play"
                variant={isStalled ? decisionVariant : 'secondary'}
                onClick={bindCommand(canStart ? 'startAgent' : 'acceptAndStart')}
              >
                {canStart ? 'Start Agent' : 'Accept and Start'}
              </Button>
            )}
            {needsMerge && (
              <Button variant={decisionVariant} icon="git-merge" onClick={bindCommand('signOffAndMerge')}>
                {isAllowed('signoff') ? 'Sign Off and Merge…' : 'Merge…'}
              </Button>
            )}
            {isAllowed('signoff') && (
              <Button
                variant={needsMerge ? 'secondary' : decisionVariant}
                icon="check-all"
                onClick={() => dispatch({ type: 'signoff', revision })}
              >
                Sign Off
              </Button>
            )}
            {isAllowed('rebrief') && (
              <Button icon="edit" variant={comments.length > 0 ? 'primary' : 'secondary'} onClick={onRebrief}>
                Re-brief{comments.length > 0 && ` with ${formatCount(comments.length, 'comment')}`}
              </Button>
            )}
            {isAllowed('reject') && (
              <Button icon="close" onClick={onReject}>
                Reject
              </Button>
            )}
            {othersWaiting > 0 && (
              <Button icon="arrow-right" isRepeatable onClick={bindCommand('reviewNext')}>
                Next ({othersWaiting})
              </Button>
            )}
          </div>
        )}
        {undoable && !isEditing && !hold && (
          <div class="undo" role="status">
            {undoable.summary}{' '}
            <Button variant="link" onClick={() => dispatch({ type: 'undo', decision: undoable.decision })}>
              Undo
            </Button>
          </div>
        )}
      </header>
      {!isEditing && !hold && secondaryActions.some(([, , isOffered]) => isOffered) && (
        <div class="buttons more">
          {secondaryActions.map(
            ([name, label, isOffered]) =>
              isOffered && (
                <Button key={label} variant="link" onClick={bindCommand(name)}>
                  {label}
                </Button>
              ),
          )}
        </div>
      )}
    </>
  );
}
