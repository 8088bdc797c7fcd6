import type { ScheduleRow } from '../../core/api.ts';
import { SCHEDULE_HOST_NOTICE } from '../../protocol/schedules.ts';
import { Card } from '../shared/card.tsx';
import { Notice, Pill } from '../shared/controls.tsx';
import { formatRelativeTime, removeBidiOverrides } from '../shared/labels.ts';
import { SCHEDULE_APPEARANCES } from './appearance.ts';
import { CommandButton, Heading, ItemLink } from './controls.tsx';
import { DecisionForm } from './decision-form.tsx';
import { FactList } from './facts.tsx';
import type { DispatchWorkflowAction } from './model.ts';

const listInputFacts = (inputs: ScheduleRow['inputs']) =>
  Object.entries(inputs).map(([name, value]): [string, string] => [`Input ${name}`, value]);

export function SchedulePage({
  schedule,
  dispatch,
}: {
  schedule: ScheduleRow;
  dispatch: DispatchWorkflowAction;
}) {
  const { id, status, revision, last, inForce, problem, allowedActions } = schedule;
  return (
    <main class="schedule">
      <Heading id={id} name={schedule.does} appearance={SCHEDULE_APPEARANCES[status]}>
        {allowedActions.includes('run') && (
          <CommandButton dispatch={dispatch} name="runSchedule" icon="play">
            Run Now
          </CommandButton>
        )}
        {allowedActions.includes('pause') && (
          <CommandButton dispatch={dispatch} name="pauseSchedule" icon="debug-pause">
            Pause
          </CommandButton>
        )}
        {allowedActions.includes('resume') && (
          <CommandButton dispatch={dispatch} name="resumeSchedule" icon="debug-continue">
            Resume
          </CommandButton>
        )}
        <CommandButton dispatch={dispatch} name="editSchedule" icon="edit">
          Edit…
        </CommandButton>
      </Heading>
      {problem && (
        <Notice kind="warning">
          <b>It will not run until this is fixed:</b> {removeBidiOverrides(problem)}
        </Notice>
      )}
      <Card
        title={inForce ? 'Proposed' : 'Schedule'}
        aside={schedule.workflow && <ItemLink dispatch={dispatch} id={schedule.workflow} />}
      >
        <FactList
          facts={[
            ['When', schedule.when],
            ['Cron', schedule.cron],
            [
              status === 'active' ? 'Next runs' : 'Would run',
              schedule.next.map(({ words }) => words).join('\n'),
            ],
            ['Last', last && `${formatRelativeTime(last.at)}: ${last.result}`],
            ["The event's text", schedule.text],
            ...listInputFacts(schedule.inputs),
            [status === 'rejected' ? 'Rejected' : 'A change was rejected', schedule.reason],
          ]}
        />
      </Card>
      {inForce && (
        <Card title="In force until you approve" aside={<Pill {...SCHEDULE_APPEARANCES[inForce.status]} />}>
          <FactList
            facts={[
              ['Does', inForce.does],
              ['When', inForce.when],
              ["The event's text", inForce.text],
              ...listInputFacts(inForce.inputs),
            ]}
          />
        </Card>
      )}
      {allowedActions.includes('accept') && (
        <DecisionForm dispatch={dispatch} revision={revision}>
          <b>
            {schedule.author} asks {inForce ? 'to change' : 'for'} this schedule.
          </b>
          Once it is approved, it fires without asking.
          {inForce && ' If you reject it, the schedule stays as it is.'}
        </DecisionForm>
      )}
      <Notice kind="info">
        {SCHEDULE_HOST_NOTICE} Times that were missed make one run when it starts again.
      </Notice>
    </main>
  );
}
