// Each edit returns a new definition, so that undo only has to keep the old ones.
import type { Definition, Edge, NodeType, WorkflowNode } from '../../../core/api.ts';

export function createUniqueName(prefix: string, taken: string[]): string {
  let name = prefix;
  for (let count = 2; taken.includes(name); count++) name = `${prefix}${count}`;
  return name;
}

export function createNode({ nodes }: Definition, type: NodeType): WorkflowNode {
  const id = createUniqueName(
    type,
    nodes.map((node) => node.id),
  );
  if (type === 'task')
    return { id, type, to: 'coder', objective: '', output: '', sources: '', boundaries: '' };
  if (type === 'gate') return { id, type, question: 'Go on?' };
  return type === 'condition' ? { id, type, expression: 'findings.open == 0' } : { id, type };
}

/** A condition's first edge is for true, and its next ones for false. */
export function connectNodes(definition: Definition, from: string, to: string): Definition {
  const { nodes, edges } = definition;
  if (edges.some((edge) => edge.from === from && edge.to === to)) return definition;
  const isCondition = nodes.some(({ id, type }) => id === from && type === 'condition');
  const hasTrue = edges.some((edge) => edge.from === from && edge.on === 'true');
  return {
    ...definition,
    edges: [...edges, isCondition ? { from, to, on: String(!hasTrue) } : { from, to }],
  };
}

export function addNode(definition: Definition, node: WorkflowNode, after: string | undefined): Definition {
  const added = { ...definition, nodes: [...definition.nodes, node] };
  return after === undefined ? added : connectNodes(added, after, node.id);
}

/** Edges and expressions follow a change of id. */
export function replaceNode(definition: Definition, id: string, node: WorkflowNode): Definition {
  const mapNodeId = (other: string) => (other === id ? node.id : other);
  const reference = /^\w+$/.test(node.id) ? `steps.${node.id}` : `steps["${node.id}"]`;
  const rewriteExpression = (other: WorkflowNode): WorkflowNode => {
    if (other.type !== 'condition' || id === node.id) return other;
    const expression = other.expression.replace(
      /\bsteps(?:\.(\w+)|\[["']([\w-]+)["']\])/g,
      (match, identifier, quoted) => ((identifier ?? quoted) === id ? reference : match),
    );
    return { ...other, expression };
  };
  return {
    ...definition,
    nodes: definition.nodes.map((other) => (other.id === id ? node : rewriteExpression(other))),
    edges: definition.edges.map((edge) => ({ ...edge, from: mapNodeId(edge.from), to: mapNodeId(edge.to) })),
  };
}

/** Removing a node with one incoming and one unconditional outgoing edge connects its neighbours. */
export function removeNode(definition: Definition, id: string): Definition {
  const { nodes, edges } = definition;
  const [incoming, ...otherIncoming] = edges.filter(({ to }) => to === id);
  const [outgoing, ...otherOutgoing] = edges.filter(({ from }) => from === id);
  const remainingEdges = edges.filter(({ from, to }) => from !== id && to !== id);
  const isChainLink =
    incoming &&
    outgoing &&
    incoming !== outgoing &&
    otherIncoming.length + otherOutgoing.length === 0 &&
    outgoing.on === undefined;
  const isNew =
    isChainLink && !remainingEdges.some(({ from, to }) => from === incoming.from && to === outgoing.to);
  return {
    ...definition,
    nodes: nodes.filter((node) => node.id !== id),
    edges: isNew ? [...remainingEdges, { ...incoming, to: outgoing.to }] : remainingEdges,
  };
}

export function replaceEdge(definition: Definition, edge: Edge, ...replacement: Edge[]): Definition {
  return {
    ...definition,
    edges: definition.edges.flatMap((other) => (other === edge ? replacement : [other])),
  };
}
