import { expect, test } from 'vitest';
import shipped from '../../../media/workflow.schema.json';
import { buildDefinitionSchema } from '../../../src/core/workflows/definition.ts';
import {
  createConditionNode,
  createInProcessDesk,
  createFlow,
  createGateNode,
  createTaskNode,
} from './support.ts';

const [a, b] = [createTaskNode('a'), createTaskNode('b')];
const createConditionFlow = (expression, on = 'true') =>
  createFlow([a, createConditionNode('c', expression), b], `a>c c>b:${on}`);

const INVALID_DEFINITIONS = [
  [createFlow([a, b, createTaskNode('c')], 'a>b b>c c>b'), 'Node "b": it is in a cycle, b → c → b'],
  [createFlow([a], 'a>a'), 'Node "a": it is in a cycle, a → a'],
  [
    createFlow([a, createTaskNode('build')], 'a>biuld'),
    'from "a" to "biuld" dangles: there is no node "biuld". Did you mean build?',
  ],
  [
    createFlow([createTaskNode('lost'), a, b], 'a>b'),
    'Node "lost": it is unreachable: the run starts at "a"',
  ],
  [createFlow([a, a]), 'Node "a": two nodes have this id'],
  [createFlow([]), 'at least one node'],
  [createFlow([{ id: 'x', type: 'shell' }]), 'Node "x": type must be one of task, gate, condition, parallel'],
  [
    createFlow([createTaskNode('a', { output: undefined, retrys: 2 })]),
    /Node "a": Unknown argument "retrys". Did you mean retries.*output is required/,
  ],
  [createFlow([createTaskNode('a', { timeout: 30 })]), 'Node "a": timeout must be a span'],
  [createFlow([createTaskNode('a', { to: 'Person' })]), 'Node "a": to must be a lane'],
  [
    createFlow([createTaskNode('a', { objective: '{{inputs.goal}}' })]),
    'Node "a": {{inputs.goal}} is unknown',
  ],
  [createFlow([createTaskNode('a', { to: '{{event.text}}' })]), 'an event cannot choose the lane'],
  [createFlow([a, b], 'a>b:true'), 'Node "a": its edge to "b" needs "on" to be success or failure'],
  [createConditionFlow('true', 'yes'), 'Node "c": its edge to "b" needs "on" to be true or false'],
  [createConditionFlow('steps.a.status =='), 'Node "c": bad expression: Unexpected token'],
  [createConditionFlow('steps.b.status == "done"'), '"b" is not a node that comes before it'],
  [createConditionFlow('steps.a.state == "done"'), 'No such key: state'],
  [createConditionFlow('steps.a.verdict in ["approved"]'), 'a verdict is never "approved"'],
  [createConditionFlow('findings.high'), 'it gives int, and must give bool or string'],
  [createConditionFlow('inputs.size == "big"'), 'there is no input "size"'],
  [createConditionFlow('"aaaa".matches("(a+)+b")'), 'matches is not offered'],
  [createConditionFlow('[1].all(x, [1].all(y, x == y))'), 'cannot hold another loop'],
  [
    createFlow([a], '', { triggers: [{ event: 'handoff.acepted' }] }),
    'must be a channel, or one of handoff.sent',
  ],
  [
    createFlow([a], '', { triggers: [{ event: 'ci', when: 'event.lane == ""' }] }),
    'The trigger "ci" has a bad expression',
  ],
  [createFlow([a], '', { triggers: [{ event: 'ci' }], inputs: { goal: {} } }), '"goal" needs a default'],
  [createFlow(Array.from({ length: 501 }, (_, n) => createGateNode(`g${n}`))), 'at most 500 nodes'],
  ['{"name": "x",\n"nodes": [}', 'not JSON: value expected in line 2'],
  ['['.repeat(100_000), 'nested too deeply'],
  [[a], 'The definition must be an object'],
];

test('a faulty definition is refused at save, naming the node, and nothing is kept', async () => {
  const desk = await createInProcessDesk();
  for (const [definition, message] of INVALID_DEFINITIONS)
    await expect(desk.save(definition)).rejects.toThrow(message);
  expect(await desk.list('workflows')).toEqual([]);
});

test('a definition is read as people type it', async () => {
  const desk = await createInProcessDesk();
  const nodes = [
    createTaskNode('constructor', { type: 'Task', timeout: '1 hour', retries: '2', effort: null }),
    createConditionNode('c', 'true'),
    b,
  ];
  const edges = [
    { from: 'constructor', to: 'c' },
    { from: 'c', to: 'b', on: true },
  ];
  await desk.start(
    `\uFEFF// Mine\r\n${JSON.stringify({ $schema: 'x', name: ' My\u00a0\nflow ', nodes, edges }).replace(/}$/, ',}')}`,
  );
  expect((await desk.get('W-1')).name).toBe('My flow');
  await desk.finish('constructor');
  expect(await desk.steps()).toEqual({ constructor: 'done', c: 'done', b: 'running' });
});

test("the templates, the format's example and the text of get can all be saved as they are", async () => {
  const desk = await createInProcessDesk();
  const { templates } = await desk.person('workflow_format');
  for (const template of Object.values(templates)) await desk.save(template);
  const extractJson = ({ replyText }) => /^\{"name".*\]\}$/ms.exec(replyText)[0];
  await desk.save(extractJson(await desk.lane('planner')('workflow', { action: 'format' })));
  await desk.person('workflow', {
    action: 'save',
    id: 'W-1',
    definition: extractJson(await desk.get('W-1')),
  });
  expect((await desk.get('W-1')).approved).toEqual(templates.feature);
  expect(await desk.list('workflows')).toHaveLength(4);
});

test("an agent's definition waits for approval, unseen by other lanes, and so does its edit", async () => {
  const desk = await createInProcessDesk();
  const [planner, other] = [desk.lane('planner'), desk.lane('other')];
  await planner('workflow', { action: 'save', definition: createFlow([a]) });
  expect((await other('get', { id: 'W-1' })).replyText).toBe('W-1 pending');
  expect(JSON.stringify(await other('list', { kind: 'workflows' }))).not.toContain('Flow');
  await expect(desk.person('workflow', { action: 'run', id: 'W-1' })).rejects.toThrow(
    'until the person approves',
  );
  await expect(planner('accept', { id: 'W-1' })).rejects.toThrow('Only the person');
  await expect(other('workflow', { action: 'save', id: 'W-1', definition: createFlow([b]) })).rejects.toThrow(
    "another lane's",
  );
  expect(await desk.person('overview')).toMatchObject({ approvals: 1, needsPerson: 1 });
  await desk.person('accept', { id: 'w1', revision: 1 });
  expect((await planner('wait', { seconds: 0 })).replyText).toContain('W-1 was approved');

  await planner('workflow', { action: 'save', id: 'W-1', definition: createFlow([b]) });
  await expect(desk.person('accept', { id: 'W-1', revision: 1 })).rejects.toThrow('now at revision 2');
  expect(await other('get', { id: 'W-1' })).toMatchObject({ proposed: null });
  await desk.person('workflow', { action: 'run', id: 'flow' });
  expect(await desk.steps()).toEqual({ a: 'running' });
  await desk.person('reject', { id: 'W-1', reason: 'Keep a.' });
  expect((await planner('wait', { seconds: 0 })).replyText).toContain('Reason: Keep a.');
  expect(await desk.get('W-1')).toMatchObject({
    status: 'approved',
    approved: { nodes: [a] },
    proposed: null,
  });
  await expect(planner('workflow', { action: 'delete', id: 'W-1' })).rejects.toThrow('only the person');
});

test('a save overwrites no other workflow, nor a revision that was not seen', async () => {
  const desk = await createInProcessDesk();
  await desk.save(createFlow([a]));
  await expect(desk.save(createFlow([b], '', { name: 'FLOW' }))).rejects.toThrow('W-1 is already called');
  const edit = { action: 'save', id: 'W-1', revision: 1, definition: createFlow([b]) };
  await desk.person('workflow', edit);
  await expect(desk.person('workflow', edit)).rejects.toThrow('now at revision 2');
});

test('the schema that the extension ships is what `workflow schema` prints', () => {
  expect(shipped).toEqual(buildDefinitionSchema());
});
