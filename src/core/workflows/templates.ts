import type { Brief } from '../handoffs/repository.ts';
import type { Definition, NodeOf } from './definition.ts';

function createTaskNode(id: string, to: string, rest: Brief & Partial<NodeOf<'task'>>): NodeOf<'task'> {
  return { id, type: 'task', to, ...rest };
}

const createLaneInput = (role: string, name: string) => ({
  description: `The lane that ${role}`,
  default: name,
});

const VERDICT =
  'One call of the review tool, with a verdict (approve or request_changes) and each finding at its file and line. Then return done.';

const FIX: Brief = {
  objective: 'Fix the findings in your context, the most severe first.',
  output:
    'The fixes, with tests passing. Mark each finding with update status=fixed, or reply to it with the reason why it should stay.',
  sources: 'The findings, and the returns before them.',
  boundaries: 'Change only what a finding calls for.',
};

const feature: Definition = {
  name: 'Plan, build and review',
  description:
    'A plan that you approve, code and tests written side by side, a review, and fixes if it asks for any.',
  inputs: {
    goal: { description: 'What to build' },
    planner: createLaneInput('plans', 'planner'),
    coder: createLaneInput('writes the code', 'coder'),
    tester: createLaneInput('writes the tests', 'tester'),
    reviewer: createLaneInput('reviews', 'reviewer'),
  },
  nodes: [
    createTaskNode('plan', '{{inputs.planner}}', {
      objective:
        'Plan this change so that one agent can write the code while another writes its tests: {{inputs.goal}}',
      output:
        'The interfaces, the files that each of the two will change, the behaviour to test, and the risks.',
      sources: 'The code that the change touches, and its tests.',
      boundaries: 'Edit no files.',
    }),
    { id: 'approve', type: 'gate', question: 'Build to this plan?' },
    { id: 'build', type: 'parallel' },
    createTaskNode('code', '{{inputs.coder}}', {
      objective: 'Write the code for the approved plan: {{inputs.goal}}',
      output: 'The change, building cleanly, with the checks that you ran.',
      sources: 'The plan in your context.',
      boundaries: 'Keep to its interfaces. Another lane writes the new tests.',
      retries: 1,
    }),
    createTaskNode('tests', '{{inputs.tester}}', {
      objective: 'Write the tests for the approved plan: {{inputs.goal}}',
      output: 'Tests of the planned behaviour and its edge cases, and the command that runs them.',
      sources: 'The plan in your context, and the existing tests for style.',
      boundaries: 'Edit only tests. They may fail until the other lane has finished the code.',
      retries: 1,
    }),
    createTaskNode('review', '{{inputs.reviewer}}', {
      objective: 'Run the new tests against the new code, and review both against the plan: {{inputs.goal}}',
      output: VERDICT,
      sources: 'The returns in your context, and the files that they name.',
      boundaries: 'Edit nothing. Leave style to the formatter.',
    }),
    { id: 'clean', type: 'condition', expression: 'steps.review.verdict == "approve" && findings.high == 0' },
    createTaskNode('fix', '{{inputs.coder}}', FIX),
    { id: 'finish', type: 'gate', question: 'Is this finished? {{inputs.goal}}' },
  ],
  edges: [
    { from: 'plan', to: 'approve' },
    { from: 'approve', to: 'build' },
    { from: 'build', to: 'code' },
    { from: 'build', to: 'tests' },
    { from: 'code', to: 'review' },
    { from: 'tests', to: 'review' },
    { from: 'review', to: 'clean' },
    { from: 'clean', to: 'finish', on: 'true' },
    { from: 'clean', to: 'fix', on: 'false' },
    { from: 'fix', to: 'finish' },
  ],
};

const bug: Definition = {
  name: 'Reproduce and fix a bug',
  description:
    'A failing test first, then the fix, then a check by another lane. It asks you if the bug will not show.',
  inputs: {
    bug: { description: 'What goes wrong, and how to see it' },
    coder: createLaneInput('reproduces and fixes', 'coder'),
    reviewer: createLaneInput('checks the fix', 'reviewer'),
  },
  nodes: [
    createTaskNode('reproduce', '{{inputs.coder}}', {
      objective: 'Reproduce this bug in a failing test, and find its cause: {{inputs.bug}}',
      output: 'The test, its command and output, and the cause. Return blocked if you cannot make it fail.',
      sources: 'The code involved and its recent history.',
      boundaries: 'Fix nothing yet.',
    }),
    { id: 'go_on', type: 'gate', question: 'The bug was not reproduced. Try to fix it anyway?' },
    createTaskNode('fix', '{{inputs.coder}}', {
      objective: 'Fix the cause of this bug, and the same mistake wherever else it occurs: {{inputs.bug}}',
      output: 'The fix, with the new test and the existing ones passing.',
      sources: 'The earlier return in your context.',
      boundaries: 'Weaken no test. No unrelated changes.',
      retries: 1,
    }),
    createTaskNode('verify', '{{inputs.reviewer}}', {
      objective: 'Check that the fix removes the cause of this bug and breaks nothing else: {{inputs.bug}}',
      output: VERDICT,
      sources: 'The returns in your context. Run the tests yourself.',
      boundaries: 'Edit nothing.',
    }),
    { id: 'holds', type: 'condition', expression: 'steps.verify.verdict == "approve"' },
    createTaskNode('rework', '{{inputs.coder}}', FIX),
  ],
  edges: [
    { from: 'reproduce', to: 'fix' },
    { from: 'reproduce', to: 'go_on', on: 'failure' },
    { from: 'go_on', to: 'fix' },
    { from: 'fix', to: 'verify' },
    { from: 'verify', to: 'holds' },
    { from: 'holds', to: 'rework', on: 'false' },
  ],
};

const createReviewNode = (id: string, to: string, concern: string) =>
  createTaskNode(id, to, {
    objective: `Review {{inputs.scope}} for ${concern}.`,
    output: VERDICT,
    sources: 'The git diff and log, and the code around each change.',
    boundaries: 'Edit nothing. Report only what you can point at. Another lane covers other concerns.',
  });

const secondOpinion: Definition = {
  name: 'Two reviews, then fixes',
  description:
    'Two agents review the same changes for different faults. You triage, and a third fixes. Suits a schedule.',
  inputs: {
    scope: { description: 'What to review', default: 'the commits of the last 24 hours' },
    first: createLaneInput('looks for bugs', 'claude'),
    second: createLaneInput('looks for security faults', 'codex'),
    coder: createLaneInput('fixes', 'coder'),
  },
  nodes: [
    { id: 'reviews', type: 'parallel' },
    createReviewNode('bugs', '{{inputs.first}}', 'wrong results, unhandled errors, races and missing tests'),
    createReviewNode(
      'security',
      '{{inputs.second}}',
      'injection, missing authorisation, leaked secrets and data loss',
    ),
    { id: 'found', type: 'condition', expression: 'findings.open > 0' },
    {
      id: 'triage',
      type: 'gate',
      question: "Fix the open findings? First mark any that you don't want fixed.",
    },
    createTaskNode('fix', '{{inputs.coder}}', FIX),
  ],
  edges: [
    { from: 'reviews', to: 'bugs' },
    { from: 'reviews', to: 'security' },
    { from: 'bugs', to: 'found' },
    { from: 'security', to: 'found' },
    { from: 'found', to: 'triage', on: 'true' },
    { from: 'triage', to: 'fix' },
  ],
};

export const TEMPLATES = { feature, bug, review: secondOpinion };
