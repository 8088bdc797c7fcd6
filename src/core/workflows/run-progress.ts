import { parseTrustedJson } from '../../common/json.ts';
import { formatId, type RowId } from '../../protocol/ids.ts';
import type { Transaction } from '../../store/transaction.ts';
import type { Definition, Edge, NodeOf } from './definition.ts';
import { Graph, listReachable } from './graph.ts';
import type { RunArguments } from './placeholders.ts';
import { parseStoredDefinition } from './repository.ts';
import { UNREACHED_STEP } from './run-repository.ts';
import type { Run, RunStep } from './run-repository.ts';

export function parseRunArguments(run: Run): RunArguments {
  return parseTrustedJson<RunArguments>(`{"inputs":${run.inputs},"event":${run.event}}`);
}

/** One run within one transaction. All of it is in the tables, so a restart has nothing to recover. */
export class RunProgress {
  readonly id: string;
  readonly run: Run;
  readonly definition: Definition;
  readonly graph: Graph;
  readonly runArguments: RunArguments;
  readonly #db: Transaction;
  readonly #steps: Map<string, RunStep>;

  constructor(db: Transaction, run: Run) {
    this.#db = db;
    this.id = formatId('X', run.id);
    this.run = run;
    this.definition = parseStoredDefinition(
      db.column<string>('SELECT definition FROM run_definitions WHERE run=?', run.id).join(),
    );
    this.graph = new Graph(this.definition);
    this.runArguments = parseRunArguments(run);
    // One JSON value costs far less than hundreds of rows that cross from WebAssembly column by column.
    const fields = Object.keys(UNREACHED_STEP).map((column) => `'${column}',${column}`);
    const sql = `SELECT json_group_array(json_array(node, json_object(${fields.join()}))) FROM run_steps WHERE run=?`;
    this.#steps = new Map(parseTrustedJson<[string, RunStep][]>(db.column<string>(sql, run.id).join()));
  }

  getStep(node: string): RunStep {
    return this.#steps.get(node) ?? UNREACHED_STEP;
  }

  setStep(node: string, changes: Partial<RunStep>): void {
    const step = { ...UNREACHED_STEP, ...this.getStep(node), ...changes };
    const columns = Object.keys(step);
    const sql = `INSERT OR REPLACE INTO run_steps(run,node,${columns.join()}) VALUES(?,?${',?'.repeat(columns.length)})`;
    this.#db.write(sql, this.run.id, node, ...Object.values(step));
    this.#steps.set(node, step);
  }

  setRun(changes: Partial<Run>): void {
    this.#db.update('runs', this.run.id, changes);
    Object.assign(this.run, changes);
  }

  /** A failure that no failure edge deals with. What follows it waits, in case it is retried. */
  isStuck(node: string): boolean {
    return (
      this.getStep(node).status === 'failed' &&
      !this.graph.getOutgoingEdges(node).some(({ on }) => on === 'failure')
    );
  }

  /** Undefined until the node that the edge leaves has settled. */
  isTaken({ from, on = 'success' }: Edge): boolean | undefined {
    const { status, outcome } = this.getStep(from);
    if (status === 'skipped') return false;
    if (status === 'failed') return this.isStuck(from) ? undefined : on === 'failure';
    if (status !== 'done') return undefined;
    if (this.graph.getNode(from)?.type !== 'condition') return on === 'success';
    return (
      on === outcome ||
      (on === 'else' && !this.graph.getOutgoingEdges(from).some((edge) => edge.on === outcome))
    );
  }

  /** The nodes that the run came through, the nearest first. `nearestOnly` stops at each task. */
  listTraversedNodes(node: string, nearestOnly = false): string[] {
    return listReachable(node, (current) => {
      if (nearestOnly && current !== node && this.graph.getNode(current)?.type === 'task') return [];
      return this.graph.getIncomingEdges(current).flatMap((edge) => (this.isTaken(edge) ? [edge.from] : []));
    });
  }

  listHandoffs(nodes: string[]): RowId<'H'>[] {
    return nodes.flatMap((node) => this.getStep(node).handoff ?? []);
  }

  listOpenGates(): { node: NodeOf<'gate'>; step: RunStep }[] {
    return this.graph.order.flatMap((node) => {
      const step = this.getStep(node.id);
      return node.type === 'gate' && step.status === 'running' ? [{ node, step }] : [];
    });
  }
}
