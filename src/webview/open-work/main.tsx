import { useState } from 'preact/hooks';
import { truncateToLine, formatCount } from '../../common/text.ts';
import type { HandoffRow } from '../../core/api.ts';
import { Card, Part } from '../shared/card.tsx';
import { Button, Notice, Pill } from '../shared/controls.tsx';
import { FileLinks } from '../shared/files.tsx';
import {
  formatRelativeTime,
  joinLabels,
  HANDOFF_APPEARANCES,
  removeBidiOverrides,
} from '../shared/labels.ts';
import { Markdown } from '../shared/markdown.tsx';
import { type PageProps, startPage } from '../shared/page.tsx';
import type { OpenWorkAction, OpenWorkLane, OpenWorkModel } from './model.ts';

type Props = PageProps<OpenWorkModel, OpenWorkAction>;
type LaneProps = { lane: OpenWorkLane; dispatch: Props['dispatch'] };

type WorkProps = { lane?: OpenWorkLane; dispatch: Props['dispatch'] };

const MAX_COLLAPSED_HANDOFFS = 20;

function HandoffLine({ handoff, lane, dispatch }: WorkProps & { handoff: HandoffRow }) {
  const { id, status, objective, to, allowedActions } = handoff;
  return (
    <div class="link-row">
      <Pill {...HANDOFF_APPEARANCES[status]} />
      <Button variant="link" onClick={() => dispatch({ type: 'open', id })}>
        {id}
      </Button>
      <bdi>{removeBidiOverrides(truncateToLine(objective, 100))}</bdi>
      {!lane && <span class="muted">for {to}</span>}
      {allowedActions.includes('signoff') && lane?.canMerge && (
        <Button variant="link" icon="git-merge" onClick={() => dispatch({ type: 'signOffAndMerge', id })}>
          Sign Off and Merge…
        </Button>
      )}
    </div>
  );
}

function HandoffList({ handoffs, lane, dispatch }: WorkProps & { handoffs: HandoffRow[] }) {
  const [isExpanded, setExpanded] = useState(false);
  const shown = isExpanded ? handoffs : handoffs.slice(0, MAX_COLLAPSED_HANDOFFS);
  return (
    <Part title="Work">
      {shown.map((handoff) => (
        <HandoffLine key={handoff.id} handoff={handoff} lane={lane} dispatch={dispatch} />
      ))}
      {shown.length < handoffs.length && (
        <Button variant="link" onClick={() => setExpanded(true)}>
          Show {handoffs.length - shown.length} More
        </Button>
      )}
    </Part>
  );
}

function GitDetails({ lane: { git, distance, warnings }, dispatch }: LaneProps) {
  if (!git) return null;
  const renderFiles = (paths: string[]) => (
    <FileLinks
      files={paths}
      onOpen={(path) => dispatch({ type: 'showFile', worktree: git.worktree, commit: git.since, path })}
    />
  );
  const committed = git.changed.filter((path) => !git.uncommitted.includes(path));
  return (
    <>
      <Part title="Branch">
        {removeBidiOverrides(git.branch ?? 'none')}
        {distance && <span class="muted"> · {removeBidiOverrides(distance)}</span>}
      </Part>
      {git.uncommitted.length > 0 && <Part title="Dirty files">{renderFiles(git.uncommitted)}</Part>}
      {committed.length > 0 && <Part title="Committed">{renderFiles(committed)}</Part>}
      {warnings.map(({ kind, text, files: paths }) => (
        <Notice key={text} kind={kind === 'conflict' ? 'warning' : 'info'}>
          {removeBidiOverrides(text)}
          {renderFiles(paths)}
        </Notice>
      ))}
    </>
  );
}

function LaneCard({ lane, dispatch }: LaneProps) {
  const { id, status, agent, lastSeen, work, lastWords } = lane;
  const facts = joinLabels(agent, status.replace('-', ' '), `last seen ${formatRelativeTime(lastSeen)}`);
  return (
    <Card title={id} aside={<span class="muted">{facts}</span>}>
      {work.length > 0 && <HandoffList handoffs={work} lane={lane} dispatch={dispatch} />}
      {lastWords && (
        <Part title="Last words">
          <Markdown text={lastWords.text} />
          <span class="muted">{joinLabels(lastWords.id, formatRelativeTime(lastWords.at))}</span>
        </Part>
      )}
      <GitDetails lane={lane} dispatch={dispatch} />
      <div class="buttons">
        {lane.canResume && (
          <Button
            variant="primary"
            icon="debug-continue"
            onClick={() => dispatch({ type: 'resumeConversation', id })}
          >
            Resume Conversation
          </Button>
        )}
        <Button icon="debug-restart" onClick={() => dispatch({ type: 'startFresh', id })}>
          Start Fresh
        </Button>
        {lane.canContinue && (
          <Button icon="arrow-swap" onClick={() => dispatch({ type: 'continueLane', id })}>
            Continue In…
          </Button>
        )}
      </div>
    </Card>
  );
}

function OpenWorkPage({ model: { lanes, unassigned }, dispatch }: Props) {
  const busyLanes = lanes.filter(({ work }) => work.length > 0);
  const handoffCount = busyLanes.reduce((sum, { work }) => sum + work.length, unassigned.length);
  const renderLane = (lane: OpenWorkLane) => <LaneCard key={lane.id} lane={lane} dispatch={dispatch} />;
  return (
    <main>
      <h1>Open Work</h1>
      <header class="muted">
        {formatCount(handoffCount, 'unfinished handoff')}.{' '}
        {lanes.length === 0
          ? 'No lane is open.'
          : `${busyLanes.length} of ${formatCount(lanes.length, 'lane')} with work.`}
      </header>
      {busyLanes.map(renderLane)}
      {unassigned.length > 0 && (
        <Card title="No agent" aside={<span class="muted">the lane is closed or has not joined</span>}>
          <HandoffList handoffs={unassigned} dispatch={dispatch} />
        </Card>
      )}
      {lanes.filter(({ work }) => work.length === 0).map(renderLane)}
    </main>
  );
}

startPage(OpenWorkPage);
