import type { WorkflowNode } from '../../core/api.ts';
import { removeBidiOverrides } from '../shared/labels.ts';

/** Labelled texts, exactly as they are. Empty ones are left out. */
export function FactList({ facts }: { facts: [label: string, text: string | number | null | undefined][] }) {
  const present = facts.filter(([, text]) => text);
  return (
    <dl>
      {present.map(([label, text], index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd dir="auto">{removeBidiOverrides(String(text))}</dd>
        </div>
      ))}
    </dl>
  );
}

export function NodeFacts({ node }: { node: WorkflowNode }) {
  if (node.type === 'parallel') return <p class="muted">Starts all of its edges at once.</p>;
  if (node.type === 'condition') return <FactList facts={[['Expression', node.expression]]} />;
  if (node.type === 'gate')
    return (
      <FactList
        facts={[
          ['Question', node.question],
          ['Timeout', node.timeout],
        ]}
      />
    );
  return (
    <FactList
      facts={[
        ['Lane', node.to],
        ['Objective', node.objective],
        ['Output', node.output],
        ['Sources', node.sources],
        ['Boundaries', node.boundaries],
        ['Effort', node.effort],
        ['Timeout', node.timeout],
        ['Retries', node.retries],
      ]}
    />
  );
}
