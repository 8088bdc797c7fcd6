import type { Definition } from '../../../core/api.ts';
import { Button, TextField } from '../../shared/controls.tsx';
import { LineField, Section, Suggestions, ToolButton } from '../controls.tsx';
import { createUniqueName } from './edits.ts';
import { NameField } from './name-field.tsx';
import type { ChangeDefinition } from './node-form.tsx';

const COMMON_EVENTS = [
  'handoff.accepted',
  'handoff.returned',
  'handoff.signed_off',
  'review.reported',
  'task.closed',
  'run.done',
  'run.failed',
];

interface OutlineProps {
  definition: Definition;
  change: ChangeDefinition;
}

function InputsSection({ definition, change }: OutlineProps) {
  const inputs = Object.entries(definition.inputs ?? {});
  const names = inputs.map(([name]) => name);
  const setInputs = (entries: typeof inputs, field?: string) =>
    change({ ...definition, inputs: Object.fromEntries(entries) }, field);
  return (
    <Section title="Inputs">
      {inputs.map(([name, input], index) => (
        <div key={index} class="item">
          <div class="fields">
            <NameField
              label="Input name"
              name={name}
              taken={names}
              onRename={(to) => setInputs(inputs.with(index, [to, input]), `input ${index}`)}
            />
            <LineField
              label="Default"
              hint="required"
              value={input.default ?? ''}
              onInput={(text) =>
                setInputs(
                  inputs.with(index, [name, { ...input, default: text || undefined }]),
                  `default ${index}`,
                )
              }
            />
            <ToolButton
              icon="close"
              label={`Remove the input ${name}`}
              onClick={() => setInputs(inputs.toSpliced(index, 1))}
            />
          </div>
          <LineField
            label="Asked as"
            value={input.description ?? ''}
            onInput={(text) =>
              setInputs(
                inputs.with(index, [name, { ...input, description: text || undefined }]),
                `asked ${index}`,
              )
            }
          />
        </div>
      ))}
      <Button
        variant="link"
        icon="add"
        onClick={() => setInputs([...inputs, [createUniqueName('goal', names), {}]])}
      >
        Add an input
      </Button>
    </Section>
  );
}

function TriggersSection({ definition, change }: OutlineProps) {
  const { triggers = [] } = definition;
  const setTriggers = (entries: typeof triggers, field?: string) =>
    change({ ...definition, triggers: entries }, field);
  return (
    <Section title="Triggers">
      {triggers.map((trigger, index) => (
        <div key={index} class="item">
          <div class="fields">
            <LineField
              label="Event or channel"
              list="events"
              value={trigger.event}
              onInput={(event) => setTriggers(triggers.with(index, { ...trigger, event }), `event ${index}`)}
            />
            <ToolButton
              icon="close"
              label={`Remove the trigger ${trigger.event}`}
              onClick={() => setTriggers(triggers.toSpliced(index, 1))}
            />
          </div>
          <LineField
            label="Only when"
            hint='always, or event.to == "api"'
            value={trigger.when ?? ''}
            onInput={(when) =>
              setTriggers(triggers.with(index, { ...trigger, when: when || undefined }), `when ${index}`)
            }
          />
        </div>
      ))}
      <Suggestions id="events" values={COMMON_EVENTS} />
      <Button variant="link" icon="add" onClick={() => setTriggers([...triggers, { event: '' }])}>
        Add a trigger
      </Button>
    </Section>
  );
}

/** What belongs to the workflow as a whole. */
export function OutlineForm({ definition, change }: OutlineProps) {
  return (
    <>
      <Section title="Workflow">
        <LineField
          label="Name"
          value={definition.name}
          onInput={(name) => change({ ...definition, name }, 'name')}
        />
        <TextField
          label="Description"
          value={definition.description ?? ''}
          onInput={(text) => change({ ...definition, description: text || undefined }, 'description')}
        />
        <p class="muted">
          A new node follows the selected one. Drag from the dot under a node to connect it to another.
        </p>
      </Section>
      <InputsSection definition={definition} change={change} />
      <TriggersSection definition={definition} change={change} />
    </>
  );
}
