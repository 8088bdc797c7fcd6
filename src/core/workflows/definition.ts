import { z } from 'zod';
import { parseDuration } from '../../common/time.ts';
import { EFFORTS } from '../handoffs/repository.ts';
import { args, integer, oneOf, shortText, text } from '../kernel/fields.ts';

// The shape of a definition. Its descriptions become the JSON schema that completes a workflow file.

export const MAX_NODES = 500;
export const MAX_EDGES = 2000;
export const MAX_INPUT_LENGTH = 20_000;
export const NODE_TYPES = ['task', 'gate', 'condition', 'parallel'] as const;

const nodeId = shortText().pipe(
  z
    .string()
    .regex(
      /^[A-Za-z][\w-]{0,39}$/,
      'must be a letter and up to 39 more letters, digits, _ or -, such as review.',
    ),
);

const timeout = shortText(40)
  .refine(
    (input) => parseDuration(input) !== undefined,
    'must be a span of up to a year, such as 90s, 45m, 2h or 1d.',
  )
  .describe('Fails after this long, such as 90s, 45m, 2h or 1d.')
  .optional();

const expression = shortText(2000);

function defineNodeSchema<const Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  description: string,
  shape: Shape,
) {
  return args({
    id: nodeId.describe('Its name in edges and expressions.'),
    type: oneOf([type]).describe(description),
    ...shape,
  });
}

export const NODE_SCHEMAS = {
  task: defineNodeSchema('task', 'Sends a brief to a lane and waits for the return.', {
    to: shortText(200).describe('The lane that does it. May be {{inputs.NAME}}.'),
    objective: text.describe('What to achieve, and why. Any part may hold {{inputs.NAME}}.'),
    output: text.describe('What to deliver, in what form.'),
    sources: text.describe('Where to look. Earlier returns are attached as context.'),
    boundaries: text.describe('What is out of scope or must not change.'),
    effort: oneOf(EFFORTS).optional(),
    timeout,
    retries: integer(0, 10).describe('How often to send it again when it fails or times out.').optional(),
  }),
  gate: defineNodeSchema('gate', 'Waits for the person.', {
    question: shortText(2000).describe('What the person is asked.'),
    timeout,
  }),
  condition: defineNodeSchema('condition', 'Picks an edge.', {
    expression: expression.describe(
      'CEL that gives true, false or the name of an edge, such as steps.review.verdict == "approve".',
    ),
  }),
  parallel: defineNodeSchema('parallel', 'Starts all of its edges at once, or joins branches.', {}),
};

export const edgeSchema = args({
  from: shortText(),
  to: shortText(),
  on: shortText(80)
    .meta({
      description:
        'success (the default) or failure. From a condition: true, false, a text that it gives, or else.',
      examples: ['failure', 'true', 'false', 'else'],
    })
    .optional(),
});

const inputSchema = args({
  description: shortText().optional(),
  default: shortText(MAX_INPUT_LENGTH).describe('Without one, the input is required.').optional(),
});

const triggerSchema = args({
  event: shortText(200).describe("A channel, or one of the desk's events such as handoff.accepted."),
  when: expression.describe('CEL over the event, such as event.to == "api".').optional(),
});

/** Everything but the nodes and edges, which are read one by one so that a problem can name its node. */
export const OUTLINE_FIELDS = {
  $schema: shortText().optional(),
  name: shortText(80).overwrite((name) => name.replace(/[\s\p{Cc}]+/gu, ' ').trim()),
  description: shortText(2000).optional(),
  inputs: z
    .record(z.string(), inputSchema)
    .describe('What a run is given, by name. Briefs use them as {{inputs.NAME}}.')
    .optional(),
  triggers: z.array(triggerSchema).max(20).describe('Events that start a run.').optional(),
};

export type NodeType = (typeof NODE_TYPES)[number];
export type NodeOf<Type extends NodeType> = z.output<(typeof NODE_SCHEMAS)[Type]>;
export type WorkflowNode = NodeOf<NodeType>;
export type Edge = z.output<typeof edgeSchema>;
export type Trigger = z.output<typeof triggerSchema>;

export interface Definition {
  name: string;
  description?: string;
  inputs?: Record<string, z.output<typeof inputSchema>>;
  triggers?: Trigger[];
  nodes: WorkflowNode[];
  edges: Edge[];
}

export interface Problem {
  /** The node to look at, where there is one. */
  node?: string;
  message: string;
}

export function buildDefinitionSchema(): object {
  const file = z.strictObject({
    ...OUTLINE_FIELDS,
    nodes: z
      .array(z.union(Object.values(NODE_SCHEMAS)))
      .max(MAX_NODES)
      .describe('The steps. A run starts at the one that no edge leads to.'),
    edges: z.array(edgeSchema).max(MAX_EDGES).optional(),
  });
  return z.toJSONSchema(file.meta({ title: 'Handoff Desk workflow' }), { target: 'draft-7' });
}
