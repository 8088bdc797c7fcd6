import type { Definition } from './definition.ts';
import { TRIGGER_EVENTS } from './validation.ts';
import { formatDefinition } from './workflow-format.ts';

const EXAMPLE: Definition = {
  name: 'Build and review',
  inputs: { goal: { description: 'What to build' } },
  nodes: [
    {
      id: 'build',
      type: 'task',
      to: 'coder',
      objective: 'Build {{inputs.goal}}',
      output: 'The change, with tests',
      sources: 'src/',
      boundaries: 'No new packages',
      timeout: '2h',
      retries: 1,
    },
    {
      id: 'review',
      type: 'task',
      to: 'reviewer',
      objective: 'Review the change',
      output: 'A verdict, through the review tool',
      sources: 'The return in your context',
      boundaries: 'Edit nothing',
    },
    { id: 'clean', type: 'condition', expression: "steps.review.verdict == 'approve'" },
    { id: 'anyway', type: 'gate', question: 'The review did not approve. Go on?' },
  ],
  edges: [
    { from: 'build', to: 'review' },
    { from: 'review', to: 'clean' },
    { from: 'clean', to: 'anyway', on: 'false' },
  ],
};

/** All that a model needs to write a definition. It is given on request, to keep the tool list short. */
export function formatWorkflowGuide(): string {
  return `A definition is an acyclic graph. A run starts at the one node that no edge leads to. Example:
${formatDefinition(EXAMPLE)}
Nodes:
- task: sends a brief to the lane "to", with earlier returns as context. Succeeds when returned done. Optional: effort, timeout (90s, 45m, 2h, 1d), retries.
- gate: asks the person its question; fails if they reject. Optional: timeout.
- condition: a CEL expression that gives true, false or a text. It reads inputs.NAME, findings.open|high|medium|low (unresolved, whole run), and for an earlier node steps.ID.status (done, partial, blocked, declined, timeout, cancelled, approved, rejected, skipped), .verdict (approve, request_changes, comment), .attempts, .findings.open|high|medium|low.
- parallel: only id and type; starts all its edges at once.
Edges: "on" is success (default) or failure; from a condition, the value that it gives, or else. A node with several edges into it waits for the branches that were taken, and is skipped if none was. A failure with no failure edge fails the run.
inputs: {NAME: {description?, default?}}, used as {{inputs.NAME}} in a brief, "to" or a question.
triggers (optional): [{event, when?}] start a run. event is a channel (record kind=event key=CHANNEL) or ${TRIGGER_EVENTS.join(', ')}. when is CEL over event.type|subject|actor|text|from|to|status. Briefs can use {{event.subject}} and {{event.text}}.
Next: workflow action=save definition={...} (add id to edit one), wait for the person's approval, then workflow action=run id=W-n inputs={...}.`;
}
