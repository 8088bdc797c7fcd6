// Random graphs, outcomes, orders of work and crashes, against a model that knows nothing of order or restarts.

import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import {
  createConditionNode,
  createInProcessDesk,
  createGateNode,
  setClock,
  createTaskNode,
} from './support.ts';

const HOUR_MS = 3_600_000;
const FAILURES = ['partial', 'blocked', 'declined', 'timeout', 'cancelled'];

const plans = fc.array(
  fc.record({
    type: fc.constantFrom('task', 'task', 'task', 'gate', 'condition', 'parallel'),
    parents: fc.array(fc.tuple(fc.nat(), fc.integer({ min: 0, max: 4 })), { minLength: 1, maxLength: 3 }),
    retries: fc.nat(2),
    outcomes: fc.array(fc.constantFrom(...FAILURES), { maxLength: 2 }),
    luck: fc.nat(2),
  }),
  { minLength: 2, maxLength: 14, size: 'max' },
);
const moves = fc.array(fc.tuple(fc.nat(), fc.constantFrom('', '', '', '', 'restart', 'before', 'after')), {
  minLength: 20,
  maxLength: 20,
});

function buildDefinition(planned) {
  const edges = planned.flatMap(({ parents }, to) =>
    (to === 0 ? [] : parents).map(([pick, roll]) => {
      const from = pick % to;
      const { type } = planned[from];
      const outcome = roll === 4 && type !== 'parallel' ? 'failure' : 'success';
      const on = type === 'condition' ? ['true', 'false', 'else'][roll % 3] : outcome;
      return { from: `n${from}`, to: `n${to}`, on };
    }),
  );
  const scripts = new Map();
  const nodes = planned.map(({ type, retries, outcomes, luck }, index) => {
    const id = `n${index}`;
    const script = luck === 0 ? outcomes : [];
    const watched = edges.find(({ to }) => to === id)?.from;
    scripts.set(id, { outcomes: script, watched });
    // Only a step that is to time out has a limit, so that the model need not know the time.
    const timeout = script.includes('timeout') ? '1h' : undefined;
    if (timeout) scripts.get(id).outcomes = script.map(() => 'timeout').concat('timeout', 'timeout');
    if (type === 'task') return createTaskNode(id, { retries, timeout });
    if (type === 'gate') return createGateNode(id, { timeout });
    return type === 'parallel'
      ? { id, type }
      : createConditionNode(id, watched ? `steps.${watched}.status == "done"` : 'true');
  });
  return { definition: { name: 'Random', nodes, edges }, scripts };
}

/** How each node must end, and how many handoffs it must have sent. */
function predictOutcome({ definition: { nodes, edges }, scripts }) {
  const ends = new Map();
  const listOutgoingEdges = (id) => edges.filter((edge) => edge.from === id);
  const isStuck = (id) =>
    ends.get(id).status === 'failed' && !listOutgoingEdges(id).some(({ on }) => on === 'failure');
  const isTaken = (edge) => {
    const { status, value } = ends.get(edge.from);
    if (status !== 'done') return status === 'failed' && edge.on === 'failure';
    return edge.on === 'else'
      ? !listOutgoingEdges(edge.from).some(({ on }) => on === value)
      : edge.on === (value ?? 'success');
  };
  const predictNodeEnd = ({ id, type, retries }) => {
    const into = edges.filter(({ to }) => to === id);
    const { outcomes, watched } = scripts.get(id);
    if (into.some((edge) => ends.get(edge.from).status === 'waiting' || isStuck(edge.from)))
      return { status: 'waiting' };
    if (into.length > 0 && !into.some(isTaken)) return { status: 'skipped' };
    if (type === 'gate') return { status: outcomes.length > 0 ? 'failed' : 'done', isGate: true };
    if (type === 'parallel') return { status: 'done' };
    if (type === 'condition') {
      const seen = ends.get(watched) ?? { status: 'done' };
      return { status: 'done', value: String(seen.status === 'done' && !seen.isGate) };
    }
    for (let sent = 1; ; sent++) {
      const outcome = outcomes[sent - 1] ?? 'done';
      if (outcome === 'done') return { status: 'done', sent };
      if (outcome === 'cancelled' || sent > retries) return { status: 'failed', sent };
    }
  };
  for (const node of nodes) ends.set(node.id, predictNodeEnd(node));
  return { ends, isTaken, status: nodes.some(({ id }) => isStuck(id)) ? 'failed' : 'done' };
}

async function performStep(desk, { node, handoff, handoffs }, { outcomes }) {
  const outcome = outcomes[handoff ? handoffs.length - 1 : 0] ?? 'done';
  if (outcome === 'timeout') {
    vi.setSystemTime(Date.now() + HOUR_MS);
    return desk.tick();
  }
  if (!handoff && outcome === 'done') return desk.person('accept', { id: 'X-1', node });
  if (!handoff) return desk.person('reject', { id: 'X-1', node, reason: 'No.' });
  if (outcome === 'cancelled') return desk.person('update', { id: handoff.id, status: 'cancelled' });
  if (handoff.status === 'accepted') return desk.lane(node)('handoff_take');
  return desk.lane(node)('handoff_return', { id: handoff.id, status: outcome, summary: 'So.' });
}

async function runToEnd(desk, scripts, order) {
  for (let turn = 0; ; turn++) {
    const run = await desk.get('X-1');
    if (run.status !== 'running') return run;
    const running = run.steps.filter(({ status }) => status === 'running');
    const [pick, fault] = order[turn % order.length];
    if (fault === 'restart') await desk.restart();
    else desk.crashNext(fault || undefined);
    const step = running[pick % running.length];
    await performStep(desk, step, scripts.get(step.node));
  }
}

test('every run ends as the model says, with no step lost or doubled, whatever the order and the crashes', async () => {
  setClock('2027-01-04T09:00Z');
  const seen = new Set();
  const property = fc.property(plans, moves, async (planned, order) => {
    const built = buildDefinition(planned);
    const { definition, scripts } = built;
    const desk = await createInProcessDesk();
    await desk.start(definition);
    const run = await runToEnd(desk, scripts, order);

    const { ends, isTaken, status } = predictOutcome(built);
    expect(run.status).toBe(status);
    const actual = run.steps.map((step) => [step.node, [step.status, step.handoffs.length]]);
    const expected = [...ends].map(([id, end]) => [id, [end.status, end.sent ?? 0]]);
    expect(Object.fromEntries(actual)).toEqual(Object.fromEntries(expected));
    expect(await desk.list('handoffs')).toHaveLength(run.steps.flatMap((step) => step.handoffs).length);
    expect(await desk.list('handoffs', { status: 'open' })).toEqual([]);
    expect(await desk.list('events', { type: `run.${status}` })).toHaveLength(1);
    const getHandoffId = (id) => run.steps.find(({ node }) => node === id).handoff?.id;
    for (const edge of definition.edges.filter(
      (candidate) => getHandoffId(candidate.from) && getHandoffId(candidate.to) && isTaken(candidate),
    ))
      expect((await desk.get(getHandoffId(edge.to))).context.map(({ id }) => id)).toContain(
        getHandoffId(edge.from),
      );
    for (const end of ends.values()) seen.add(end.status).add(end.sent);

    // Retried until all goes well, a failed run ends with every node settled.
    const successScripts = new Map(definition.nodes.map(({ id }) => [id, { outcomes: [] }]));
    if (status === 'failed') await desk.person('workflow', { action: 'retry', id: 'X-1' });
    expect(await runToEnd(desk, successScripts, order)).toMatchObject({
      status: 'done',
      settledCount: planned.length,
    });
  });
  await fc.assert(property, { numRuns: Number(process.env['RUNS'] ?? 30) });
  expect([...seen]).toEqual(expect.arrayContaining(['done', 'failed', 'skipped', 'waiting', 2]));
});

test('an edge back to any earlier node is refused as a cycle, which the message spells out', async () => {
  const desk = await createInProcessDesk();
  const property = fc.property(plans, fc.nat(), async (planned, pick) => {
    const { definition } = buildDefinition(planned);
    const { from, to } = definition.edges[pick % definition.edges.length];
    const edges = [...definition.edges, { from: to, to: from }];
    const { problems } = await desk.person('workflow_check', { definition: { ...definition, edges } });
    const cycle = /cycle, (.*?)\./.exec(problems[0].message)[1].split(' → ');
    expect(cycle.at(-1)).toBe(cycle[0]);
    for (const [index, id] of cycle.slice(1).entries())
      expect(edges).toContainEqual(expect.objectContaining({ from: cycle[index], to: id }));
  });
  await fc.assert(property, { numRuns: 100 });
});
