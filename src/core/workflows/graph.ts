import type { Definition, Edge, WorkflowNode } from './definition.ts';

/** A definition's nodes and edges, indexed for traversal. Every edge must connect existing nodes. */
export class Graph {
  /** Each node comes after all that lead to it. Nodes in or behind a cycle are missing. */
  readonly order: WorkflowNode[];
  readonly #nodes: Map<string, WorkflowNode>;
  readonly #incoming = new Map<string, Edge[]>();
  readonly #outgoing = new Map<string, Edge[]>();

  constructor({ nodes, edges }: Pick<Definition, 'nodes' | 'edges'>) {
    this.#nodes = new Map(nodes.map((node) => [node.id, node]));
    for (const { id } of nodes) {
      this.#incoming.set(id, []);
      this.#outgoing.set(id, []);
    }
    for (const edge of edges) {
      this.getIncomingEdges(edge.to).push(edge);
      this.getOutgoingEdges(edge.from).push(edge);
    }
    const inDegrees = new Map(nodes.map(({ id }) => [id, this.getIncomingEdges(id).length]));
    this.order = nodes.filter(({ id }) => inDegrees.get(id) === 0);
    for (const { id } of this.order) {
      for (const { to } of this.getOutgoingEdges(id)) {
        const inDegree = (inDegrees.get(to) ?? 0) - 1;
        inDegrees.set(to, inDegree);
        const next = inDegree === 0 && this.getNode(to);
        if (next) this.order.push(next);
      }
    }
  }

  getNode(id: string): WorkflowNode | undefined {
    return this.#nodes.get(id);
  }

  getIncomingEdges(id: string): Edge[] {
    return this.#incoming.get(id) ?? [];
  }

  getOutgoingEdges(id: string): Edge[] {
    return this.#outgoing.get(id) ?? [];
  }

  /** The nearest first. */
  listPredecessors(id: string): string[] {
    return listReachable(id, (current) => this.getIncomingEdges(current).map(({ from }) => from));
  }

  listSuccessors(id: string): string[] {
    return listReachable(id, (current) => this.getOutgoingEdges(current).map(({ to }) => to));
  }

  /** The ids along one cycle, the first of them twice. Empty when there is none. */
  findCycle(): string[] {
    const ordered = new Set(this.order.map(({ id }) => id));
    const path: string[] = [];
    let current = [...this.#nodes.keys()].find((id) => !ordered.has(id));
    while (current !== undefined && !path.includes(current)) {
      path.push(current);
      current = this.getIncomingEdges(current).find(({ from }) => !ordered.has(from))?.from;
    }
    return current === undefined ? [] : [current, ...path.slice(path.indexOf(current)).reverse()];
  }
}

/** Breadth first, without `start` itself. */
export function listReachable(start: string, next: (id: string) => string[]): string[] {
  const seen = new Set([start]);
  for (const id of seen) for (const neighbour of next(id)) seen.add(neighbour);
  return [...seen].slice(1);
}
