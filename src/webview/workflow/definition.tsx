import { formatCount } from '../../common/text.ts';
import type { Definition, WorkflowDetail, WorkflowNode } from '../../core/api.ts';
import { Button, Form, Notice, TextField } from '../shared/controls.tsx';
import { useDraft } from '../shared/page.tsx';
import { WORKFLOW_APPEARANCES } from './appearance.ts';
import { CommandButton, Heading, LineField, Section, Suggestions } from './controls.tsx';
import { DecisionForm } from './decision-form.tsx';
import { FactList, NodeFacts } from './facts.tsx';
import { GraphCanvas, type NodeMark } from './graph/canvas.tsx';
import type { DispatchWorkflowAction } from './model.ts';

interface DefinitionProps {
  lanes: string[];
  /** The person came to start a run, so its form takes the focus. */
  isToRun: boolean;
  dispatch: DispatchWorkflowAction;
}

function RunForm({ definition, lanes, isToRun, dispatch }: DefinitionProps & { definition: Definition }) {
  const [draftInputs = {}, setDraftInputs] = useDraft<Record<string, string>>('inputs');
  const inputs = Object.entries(definition.inputs ?? {});
  const isLaneInput = (name: string) =>
    definition.nodes.some((node) => node.type === 'task' && node.to.includes(`inputs.${name}`));
  const values = new Map(Object.entries(draftInputs));
  const startRun = async () => {
    const submitted = Object.fromEntries(inputs.map(([name]) => [name, values.get(name) ?? '']));
    // The choice of lanes is kept for the next run.
    const laneInputs = Object.entries(submitted).filter(([name]) => isLaneInput(name));
    if (await dispatch({ type: 'run', inputs: submitted })) setDraftInputs(Object.fromEntries(laneInputs));
  };
  return (
    <Section title="Start a run">
      <Form onSubmit={startRun}>
        {inputs.map(([name, { description, default: fallback }], index) => {
          const field = {
            label: description ?? name,
            hint: fallback,
            value: values.get(name) ?? '',
            onInput: (value: string) => setDraftInputs({ ...draftInputs, [name]: value }),
          };
          return isLaneInput(name) ? (
            <LineField key={name} list="lanes" {...field} />
          ) : (
            <TextField
              key={name}
              focused={isToRun && index === 0}
              required={fallback === undefined}
              {...field}
            />
          );
        })}
        <Suggestions id="lanes" values={lanes} />
        <div class="buttons">
          <Button variant="primary" icon="play">
            Run
          </Button>
        </div>
      </Form>
    </Section>
  );
}

function getChangeMark(node: WorkflowNode, before: Definition, after: Definition): NodeMark {
  const serializeNode = ({ nodes, edges }: Definition) =>
    JSON.stringify([nodes.find(({ id }) => id === node.id), edges.filter(({ from }) => from === node.id)]);
  if (!before.nodes.some(({ id }) => id === node.id))
    return { state: 'added', icon: ['diff-added', 'charts.green'] };
  return serializeNode(before) === serializeNode(after)
    ? {}
    : { state: 'changed', icon: ['diff-modified', 'editorWarning.foreground'] };
}

/** A workflow, to read, approve or run. An agent's edit is shown in place of the definition that it would replace. */
export function DefinitionPage({
  workflow,
  lanes,
  isToRun,
  dispatch,
}: DefinitionProps & { workflow: WorkflowDetail }) {
  const [selected, setSelected] = useDraft<string>('selected');
  const { id, status, approved, proposed, author, revision, allowedActions } = workflow;
  const definition = proposed ?? approved;
  if (!definition) return null;
  const node = definition.nodes.find((candidate) => candidate.id === selected);
  const isEdit = approved && proposed;
  const removed =
    approved?.nodes.filter(
      (previous) => !definition.nodes.some((candidate) => candidate.id === previous.id),
    ) ?? [];
  return (
    <main class="board">
      <Heading
        id={id}
        name={definition.name}
        appearance={WORKFLOW_APPEARANCES[status]}
        facts={<span class="muted">{formatCount(definition.nodes.length, 'node')}</span>}
      >
        {isEdit && (
          <CommandButton dispatch={dispatch} name="compareWorkflow" icon="diff">
            Show Changes
          </CommandButton>
        )}
        <CommandButton dispatch={dispatch} name="editWorkflow" icon="edit">
          Edit
        </CommandButton>
        {allowedActions.includes('schedule') && (
          <CommandButton dispatch={dispatch} name="newSchedule" icon="calendar">
            Schedule…
          </CommandButton>
        )}
        <CommandButton dispatch={dispatch} name="saveWorkflowFile" icon="save-as">
          Save to File…
        </CommandButton>
      </Heading>
      <GraphCanvas
        graph={definition}
        selected={selected}
        onSelect={setSelected}
        mark={isEdit ? (candidate) => getChangeMark(candidate, approved, proposed) : undefined}
      />
      <aside>
        {allowedActions.includes('accept') && (
          <DecisionForm key={revision} dispatch={dispatch} revision={revision}>
            <b>
              {author} {isEdit ? 'edited' : 'wrote'} this workflow.
            </b>
            Approving it accepts all of its briefs, for every run.
            {removed.length > 0 && <span>Removed: {removed.map((previous) => previous.id).join(', ')}.</span>}
          </DecisionForm>
        )}
        {status === 'rejected' && (
          <Notice kind="info">
            <b>Rejected:</b> {workflow.reason}
          </Notice>
        )}
        {node && (
          <Section title={node.id}>
            <NodeFacts node={node} />
          </Section>
        )}
        <FactList
          facts={[
            ['About', definition.description],
            ...(definition.triggers ?? []).map(({ event, when }): [string, string] => [
              'Starts by itself on',
              when ? `${event}, when ${when}` : event,
            ]),
          ]}
        />
        {proposed ? (
          <>
            <FactList
              facts={Object.entries(proposed.inputs ?? {}).map(([name, input]) => [
                `Input ${name}`,
                input.default ?? '(required)',
              ])}
            />
            {!node &&
              proposed.nodes.map((candidate) => (
                <Section key={candidate.id} title={candidate.id}>
                  <NodeFacts node={candidate} />
                </Section>
              ))}
          </>
        ) : (
          <RunForm definition={definition} isToRun={isToRun} lanes={lanes} dispatch={dispatch} />
        )}
      </aside>
    </main>
  );
}
