import type { Definition, NodeOf, WorkflowNode } from '../../../core/api.ts';
import { TextField } from '../../shared/controls.tsx';
import { Select } from '../../shared/select.tsx';
import { NODE_APPEARANCES } from '../appearance.ts';
import { LineField, Section, Suggestions, ToolButton } from '../controls.tsx';
import { connectNodes, replaceEdge, replaceNode } from './edits.ts';
import { NameField } from './name-field.tsx';

/** `field` makes a run of typing in one field a single step to undo. */
export type ChangeDefinition = (definition: Definition, field?: string) => void;

const BRIEF_FIELDS = [
  ['objective', 'Objective', 'What to achieve, and why. May hold {{inputs.NAME}}.'],
  ['output', 'Output', 'What to deliver, in what form'],
  ['sources', 'Sources', 'Where to look. Earlier returns are attached.'],
  ['boundaries', 'Boundaries', 'What is out of scope or must not change'],
] as const;

const RETRY_OPTIONS = Array.from({ length: 11 }, (_, count) => [String(count), String(count)] as const);

interface FieldsProps<Node> {
  node: Node;
  set: (node: WorkflowNode, field: string) => void;
}

function TimeoutField({ node, set }: FieldsProps<NodeOf<'task' | 'gate'>>) {
  return (
    <LineField
      label="Timeout"
      hint="none, or 45m"
      value={node.timeout ?? ''}
      onInput={(timeout) => set({ ...node, timeout: timeout || undefined }, 'timeout')}
    />
  );
}

function NodeFields({ node, set }: FieldsProps<WorkflowNode>) {
  if (node.type === 'parallel')
    return <p class="muted">Starts all of its edges at once. Add a task after it for each branch.</p>;
  if (node.type === 'condition') {
    return (
      <>
        <TextField
          label="Expression"
          value={node.expression}
          onInput={(expression) => set({ ...node, expression }, 'expression')}
        />
        <p class="muted">
          CEL over <code>steps.ID.status</code>, <code>.verdict</code> and <code>.findings.high</code>, the
          run's <code>findings.open</code>, and <code>inputs.NAME</code>.
        </p>
      </>
    );
  }
  if (node.type === 'gate') {
    return (
      <>
        <TextField
          label="Question"
          value={node.question}
          onInput={(question) => set({ ...node, question }, 'question')}
        />
        <TimeoutField node={node} set={set} />
      </>
    );
  }
  return (
    <>
      <LineField label="Lane" list="lanes" value={node.to} onInput={(to) => set({ ...node, to }, 'to')} />
      {BRIEF_FIELDS.map(([part, label, hint]) => (
        <TextField
          key={part}
          label={label}
          hint={hint}
          value={node[part]}
          onInput={(text) => set({ ...node, [part]: text }, part)}
        />
      ))}
      <div class="fields">
        <Select
          label="Effort"
          value={node.effort ?? 'deep'}
          options={[
            ['lookup', 'lookup'],
            ['comparison', 'comparison'],
            ['deep', 'deep'],
          ]}
          onChange={(effort) => set({ ...node, effort }, 'effort')}
        />
        <TimeoutField node={node} set={set} />
        <Select
          label="Retries"
          value={String(node.retries ?? 0)}
          options={RETRY_OPTIONS}
          onChange={(count) => set({ ...node, retries: Number(count) || undefined }, 'retries')}
        />
      </div>
    </>
  );
}

interface NodeFormProps {
  definition: Definition;
  node: WorkflowNode;
  change: ChangeDefinition;
  onRename: (id: string) => void;
}

export function NodeForm({ definition, node, change, onRename }: NodeFormProps) {
  const ids = definition.nodes.map(({ id }) => id);
  const nodeIndex = definition.nodes.indexOf(node);
  const set = (changed: WorkflowNode, field: string) =>
    change(replaceNode(definition, node.id, changed), `${nodeIndex} ${field}`);
  const edges = definition.edges.filter(({ from }) => from === node.id);
  const unconnected = ids.filter((id) => id !== node.id && !edges.some(({ to }) => to === id));
  const renameNode = (id: string) => {
    set({ ...node, id }, 'id');
    onRename(id);
  };
  return (
    <>
      <Section title={NODE_APPEARANCES[node.type].label}>
        <NameField label="Id" name={node.id} taken={ids} onRename={renameNode} />
        <NodeFields node={node} set={set} />
      </Section>
      <Section title="Leads to">
        {edges.map((edge, index) => (
          <div key={index} class="fields">
            <LineField
              label={`To ${edge.to} on`}
              hint={node.type === 'condition' ? '' : 'success'}
              list="outcomes"
              value={edge.on ?? ''}
              onInput={(on) =>
                change(
                  replaceEdge(definition, edge, { ...edge, on: on || undefined }),
                  `${nodeIndex} edge ${index}`,
                )
              }
            />
            <ToolButton
              icon="close"
              label={`Remove the edge to ${edge.to}`}
              onClick={() => change(replaceEdge(definition, edge))}
            />
          </div>
        ))}
        <Suggestions
          id="outcomes"
          values={node.type === 'condition' ? ['true', 'false', 'else', 'failure'] : ['success', 'failure']}
        />
        <Select
          label="Connect to"
          value=""
          options={[['', 'Choose a node…'], ...unconnected.map((id) => [id, id] as const)]}
          onChange={(to) => to && change(connectNodes(definition, node.id, to))}
        />
      </Section>
    </>
  );
}
