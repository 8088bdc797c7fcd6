import { joinLines, truncateToLine } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { isWorkingLane, normalizeLaneName } from '../../protocol/lanes.ts';
import { isDeskEventType, parseChannel } from '../events/channels.ts';
import { formatSuggestion } from '../kernel/suggestions.ts';
import { parseDefinitionInput } from './definition-parser.ts';
import type { ParseResult } from './definition-parser.ts';
import type { Definition, Edge, Problem, WorkflowNode } from './definition.ts';
import { findConditionProblem, isBooleanExpression, findTriggerProblem } from './expressions.ts';
import { Graph } from './graph.ts';
import { EVENT_PLACEHOLDERS, listPlaceholders } from './placeholders.ts';

const MAX_SHOWN_PROBLEMS = 8;

export const TRIGGER_EVENTS = [
  ...['sent', 'accepted', 'rejected', 'taken', 'returned', 'rebriefed', 'cancelled', 'signed_off'].map(
    (change) => `handoff.${change}`,
  ),
  'review.reported',
  'finding.reported',
  'task.opened',
  'task.closed',
  'run.done',
  'run.failed',
];

const createNodeProblem = (node: string, message: string): Problem => ({
  node,
  message: `Node "${node}": ${message}`,
});

function listLinkProblems({ nodes, edges }: Definition): Problem[] {
  if (nodes.length === 0) return [{ message: 'A workflow needs at least one node.' }];
  const problems: Problem[] = [];
  const ids = new Set<string>();
  for (const { id } of nodes) {
    if (ids.has(id)) problems.push(createNodeProblem(id, 'two nodes have this id.'));
    ids.add(id);
  }
  for (const { from, to } of edges) {
    const missing = [from, to].find((id) => !ids.has(id));
    if (missing === undefined) continue;
    const ends = [from, to, missing].map((id) => `"${truncateToLine(id, 40)}"`);
    const hint = problems.length < MAX_SHOWN_PROBLEMS ? formatSuggestion(missing, ids) : '';
    problems.push({
      node: missing === to ? from : to,
      message: `The edge from ${ends[0]} to ${ends[1]} dangles: there is no node ${ends[2]}.${hint}`,
    });
  }
  return problems;
}

function listOrderProblems({ nodes }: Definition, graph: Graph): Problem[] {
  const [cycleStart, ...rest] = graph.findCycle();
  if (cycleStart)
    return [
      createNodeProblem(
        cycleStart,
        `it is in a cycle, ${[cycleStart, ...rest].join(' → ')}. To repeat a task, use retries.`,
      ),
    ];
  const roots = nodes.filter(({ id }) => graph.getIncomingEdges(id).length === 0);
  const start = (roots.find(({ id }) => graph.getOutgoingEdges(id).length > 0) ?? roots[0])?.id;
  return roots
    .filter(({ id }) => id !== start)
    .map(({ id }) =>
      createNodeProblem(id, `it is unreachable: the run starts at "${start}", and no edge leads here.`),
    );
}

/** Undefined for a condition that gives a text, whose edges can have any label. */
function listEdgeLabels(node: WorkflowNode): string[] | undefined {
  if (node.type === 'parallel') return ['success'];
  if (node.type !== 'condition') return ['success', 'failure'];
  return isBooleanExpression(node.expression) ? ['true', 'false', 'else', 'failure'] : undefined;
}

function findEdgeProblem(node: WorkflowNode, edges: Edge[]): string | undefined {
  const allowed = listEdgeLabels(node);
  const invalidEdge = edges.find(({ on }) =>
    allowed ? !allowed.includes(on ?? 'success') : on === undefined,
  );
  if (!invalidEdge) return undefined;
  return `its edge to "${invalidEdge.to}" needs "on" to be ${allowed?.join(' or ') ?? 'a text that it gives, or else'}.`;
}

function findNodeProblem(node: WorkflowNode, { inputs = {} }: Definition, graph: Graph): string | undefined {
  const names = Object.keys(inputs);
  const known = [...names.map((name) => `inputs.${name}`), ...EVENT_PLACEHOLDERS];
  const unknown = listPlaceholders(node).find((name) => !known.includes(name));
  if (unknown) return `{{${unknown}}} is unknown. There are ${known.join(', ')}.`;
  if (node.type === 'task' && /\{\{\s*event\./.test(node.to)) return 'an event cannot choose the lane.';
  if (node.type === 'task' && !isWorkingLane(normalizeLaneName(node.to)))
    return 'to must be a lane such as coder. To ask the person, use a gate.';
  const problem =
    node.type === 'condition' &&
    findConditionProblem(node.expression, graph.listPredecessors(node.id), names);
  return problem ? `bad expression: ${problem}` : findEdgeProblem(node, graph.getOutgoingEdges(node.id));
}

function listOutlineProblems({ inputs = {}, triggers = [] }: Definition): string[] {
  const names = Object.keys(inputs);
  const required = names.filter((name) => inputs[name]?.default === undefined);
  return [
    ...names
      .filter((name) => !/^[A-Za-z]\w{0,39}$/.test(name))
      .map((name) => `The input "${truncateToLine(name, 40)}" needs a name of letters, digits and _.`),
    ...(triggers.length > 0 ? required : []).map(
      (name) => `The input "${name}" needs a default, because a trigger gives no inputs.`,
    ),
    ...triggers.flatMap(({ event, when }) => {
      const type = parseChannel(event);
      const label = `The trigger "${truncateToLine(event, 60)}"`;
      if (!type || (isDeskEventType(type) && !TRIGGER_EVENTS.includes(type)))
        return [`${label} must be a channel, or one of ${TRIGGER_EVENTS.join(', ')}.`];
      const problem = when && findTriggerProblem(when);
      return problem ? [`${label} has a bad expression: ${problem}`] : [];
    }),
  ];
}

function listProblems(definition: Definition): Problem[] {
  const unlinked = listLinkProblems(definition);
  if (unlinked.length > 0) return unlinked;
  const graph = new Graph(definition);
  return [
    ...listOrderProblems(definition, graph),
    ...definition.nodes.flatMap((node) => {
      const problem = findNodeProblem(node, definition, graph);
      return problem ? [createNodeProblem(node.id, problem)] : [];
    }),
    ...listOutlineProblems(definition).map((message) => ({ message })),
  ];
}

/** `definition` is there whenever it has the right shape, so that an editor can open it and show its problems. */
export function validateDefinition(input: unknown): { definition?: Definition; problems: Problem[] } {
  const result: ParseResult = parseDefinitionInput(input);
  if (result.problems) return result;
  return { definition: result.definition, problems: listProblems(result.definition) };
}

export function requireDefinition(input: unknown): Definition {
  const { definition, problems } = validateDefinition(input);
  if (definition && problems.length === 0) return definition;
  const rest = problems.length - MAX_SHOWN_PROBLEMS;
  throw new DeskError(
    'invalid',
    joinLines(
      ...problems.slice(0, MAX_SHOWN_PROBLEMS).map(({ message }) => message),
      rest > 0 && `And ${rest} more.`,
      'Nothing was saved.',
    ),
  );
}
