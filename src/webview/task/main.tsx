import { truncateToLine, formatCount } from '../../common/text.ts';
import type { Obstacle } from '../../core/api.ts';
import { Card, Part } from '../shared/card.tsx';
import { Button, Pill } from '../shared/controls.tsx';
import { formatRelativeTime, formatActorName, removeBidiOverrides } from '../shared/labels.ts';
import { Markdown } from '../shared/markdown.tsx';
import { type PageProps, startPage, useDraft } from '../shared/page.tsx';
import { TextForm } from '../shared/text-form.tsx';
import type { TaskAction, TaskModel } from './model.ts';

type Props = PageProps<TaskModel, TaskAction>;

const HEADINGS: Record<Obstacle['kind'], string> = {
  handoff: 'Handoffs',
  run: 'Workflow runs',
  blocker: 'Blockers',
  action: 'Next actions',
  decision: 'Decisions',
  finding: 'Findings',
  check: 'Checks',
  uncommitted: 'Changes',
  unmerged: 'Branches',
};
const MAX_OBSTACLES_PER_KIND = 20;
const MAX_TITLE_LENGTH = 120;

function ObstacleLine({
  obstacle: { id, text },
  dispatch,
}: {
  obstacle: Obstacle;
  dispatch: Props['dispatch'];
}) {
  const line = removeBidiOverrides(text);
  if (!id || !line.startsWith(`${id} `)) return <div>{line}</div>;
  return (
    <div>
      <Button variant="link" onClick={() => dispatch({ type: 'open', id })}>
        {id}
      </Button>
      {line.slice(id.length)}
    </div>
  );
}

function CloseCheck({ model: { obstacles }, dispatch }: Props) {
  const recheck = (
    <Button variant="link" icon="refresh" onClick={() => dispatch({ type: 'recheck' })}>
      Check Again
    </Button>
  );
  return (
    <Card title="Close check" aside={recheck}>
      {obstacles.length === 0 && 'Nothing stands in the way of closing this task.'}
      {[...Map.groupBy(obstacles, ({ kind }) => kind)].map(([kind, kindObstacles]) => (
        <Part key={kind} title={HEADINGS[kind]}>
          {kindObstacles.slice(0, MAX_OBSTACLES_PER_KIND).map((obstacle) => (
            <ObstacleLine key={obstacle.text} obstacle={obstacle} dispatch={dispatch} />
          ))}
          {kindObstacles.length > MAX_OBSTACLES_PER_KIND && (
            <div class="muted">and {kindObstacles.length - MAX_OBSTACLES_PER_KIND} more</div>
          )}
        </Part>
      ))}
    </Card>
  );
}

function TaskPage({ model: task, dispatch }: Props) {
  const [reason, setReason] = useDraft<string>('override');
  const isOpen = task.status === 'open';
  const canClose = task.allowedActions.includes('close');
  const isOverriding = canClose && reason !== undefined;
  const title = truncateToLine(task.goal, MAX_TITLE_LENGTH);
  const facts = `opened by ${formatActorName(task.lane)} ${formatRelativeTime(task.createdAt)} · ${formatCount(task.handoffs.all, 'handoff')}, ${task.handoffs.open} open`;
  return (
    <main>
      <h1>
        <bdi>{removeBidiOverrides(title)}</bdi> <span class="muted">{task.id}</span>
      </h1>
      <header>
        <div class="facts">
          {isOpen ? (
            <Pill label="Open" icon={['target', 'charts.blue']} />
          ) : (
            <Pill label="Closed" icon={['pass', 'charts.green']} />
          )}
          <span class="muted">{facts}</span>
        </div>
        {task.allowedActions.includes('reopen') && (
          <Button icon="issue-reopened" onClick={() => dispatch({ type: 'reopen' })}>
            Reopen
          </Button>
        )}
        {canClose && !isOverriding && (
          <div class="buttons">
            <Button icon="add" onClick={() => dispatch({ type: 'addRecord' })}>
              Add Record
            </Button>
            {task.obstacles.length === 0 ? (
              <Button variant="primary" icon="check" onClick={() => dispatch({ type: 'close' })}>
                Close Task
              </Button>
            ) : (
              <Button icon="warning" onClick={() => setReason('')}>
                Close Anyway…
              </Button>
            )}
          </div>
        )}
      </header>
      {isOverriding && (
        <Card title="Override the close check">
          <TextForm
            label="Reason"
            hint="It is kept with the task"
            button="Close Task"
            isAskedFor
            value={reason}
            onChange={setReason}
            send={(text) => dispatch({ type: 'override', reason: text })}
          />
        </Card>
      )}
      {title !== task.goal && (
        <Card title="Goal">
          <Markdown text={task.goal} />
        </Card>
      )}
      {isOpen && <CloseCheck model={task} dispatch={dispatch} />}
      {task.closingNote && (
        <Card title="Closed with">
          <Markdown text={task.closingNote} />
        </Card>
      )}
    </main>
  );
}

startPage(TaskPage);
