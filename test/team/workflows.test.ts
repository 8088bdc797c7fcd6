import { expect, test } from 'vitest';
import {
  createConditionNode,
  createFlow,
  createGateNode,
  createTaskNode,
} from '../core/workflows/support.ts';
import { useTeam } from './support/team.ts';

const team = useTeam();
const FILES = { 'src/links.ts': 'before\n' };
const FEATURE = createFlow(
  [
    createTaskNode('plan', { objective: 'Plan {{inputs.goal}}.' }),
    createGateNode('approve'),
    { id: 'split', type: 'parallel' },
    createTaskNode('code'),
    createTaskNode('tests'),
    createTaskNode('review'),
    createConditionNode('verdict', 'steps.review.verdict'),
    createTaskNode('fix', { to: 'code' }),
  ],
  'plan>approve approve>split split>code split>tests code>review tests>review review>verdict verdict>fix:request_changes',
  { inputs: { goal: { description: 'What to build' } } },
);

/** The command line, with the machine's own token. */
const createMemberCli =
  (machine) =>
  async (...args) => {
    const { code, stdout, stderr } = await machine.cli(args, { env: { HANDOFF_DESK_TOKEN: machine.token } });
    if (code !== 0) throw new Error(stderr);
    return stdout;
  };

const returnHandoff = (lane, id, summary) => lane('handoff_return', { id, status: 'done', summary });
const takeHandoff = async (lane) => {
  const text = await lane('handoff_take');
  return { id: /H-\d+/.exec(text)[0], text };
};

test('a run passes a gate, fans out over two machines and joins again', async () => {
  const desk = await team.newDesk();
  const [alice, bob] = [await desk.machine('reviewer', FILES), await desk.machine('agent', FILES)];
  const [cli, bobsCli] = [createMemberCli(alice), createMemberCli(bob)];
  alice.write({ 'feature.workflow.json': JSON.stringify(FEATURE) });
  await cli('workflow', 'load', 'feature.workflow.json');
  await cli('workflow', 'run', 'W-1', '--input', 'goal=expiring links');

  const plan = bob.lane('plan');
  expect((await takeHandoff(plan)).text).toContain('Plan expiring links.');
  bob.write({ 'plan.md': 'Add expiresAt.\n' });
  await plan('handoff_return', { id: 'H-1', status: 'done', summary: 'Planned.', artifacts: ['plan.md'] });
  await expect(bobsCli('accept', 'X-1')).rejects.toThrow('reviewer');
  await cli('accept', 'X-1', '--note', 'Keep the old URLs.');

  const [code, tests] = await Promise.all([alice.agent('code'), bob.agent('tests')]);
  const [coding, testing] = await Promise.all([takeHandoff(code), takeHandoff(tests)]);
  for (const { text } of [coding, testing]) expect(text).toMatch(/Keep the old URLs[^]*H-1 done by plan/);
  expect(coding.text).toContain(`H-1: D-1, in ${bob.name}@`);
  expect(testing.text).not.toContain('another worktree');
  expect(await code('get', { id: 'A-1' })).toContain('Add expiresAt.');
  alice.write({ 'src/links.ts': 'expiresAt\n' });
  bob.write({ 'src/links.test.ts': 'it expires\n' });
  await returnHandoff(code, coding.id, 'Changed src/links.ts.');
  await returnHandoff(tests, testing.id, 'Added src/links.test.ts.');

  const review = bob.lane('review');
  const reviewing = await takeHandoff(review);
  expect(reviewing.text).toMatch(/H-2: D-2, in [^]*H-3 done by tests/);
  expect(await review('get', { id: 'D-2', key: '*' })).toContain('+expiresAt');
  const finding = { severity: 'high', title: 'Never checked', file: 'src/links.ts:1' };
  await review('review', { verdict: 'request_changes', findings: [finding] });
  await returnHandoff(review, reviewing.id, 'One fault.');

  const fixing = await takeHandoff(code);
  expect(fixing.text).toContain('Never checked');
  await returnHandoff(code, fixing.id, 'Checked now.');
  // The finding lies in the author's files, and quotes them, though it was made on the other machine.
  expect(await alice.person.get('findings', 'F-1')).toMatchObject({
    worktree: alice.root,
    anchor: { text: 'expiresAt' },
  });
  expect(await bob.person.get('runs', 'X-1')).toMatchObject({ status: 'done' });
});

// Last, because it leaves the file one server.
test('a run that an event started times a step out and goes on, though its leader is killed', async () => {
  const desk = await team.newDesk();
  const [alice, bob] = [await desk.machine('reviewer'), await desk.machine('agent')];
  const definition = createFlow(
    [createTaskNode('slow', { timeout: '1s' }), createTaskNode('rescue')],
    'slow>rescue:failure',
    {
      triggers: [{ event: 'ci.failed' }],
    },
  );
  await bob.lane('ci')('workflow', { action: 'save', definition });
  await createMemberCli(alice)('accept', 'W-1');
  await bob.lane('ci')('record', { kind: 'event', key: 'ci.failed', text: 'Red.' });
  await team.servers.find(({ url }) => url === new URL(desk.urls.at(-1)).origin).stop('SIGKILL');
  // The server's timer sends this step, and has no checkout.
  await expect
    .poll(async () => (await bob.person.list('handoffs')).items.map(({ to }) => to))
    .toContain('rescue');
  const rescue = alice.lane('rescue');
  await takeHandoff(rescue);
  alice.write({ 'ci.yml': 'green\n' });
  await returnHandoff(rescue, 'H-2', 'Changed ci.yml.');
  expect(await bob.person.text('get', { id: 'D-1', key: '*' })).toContain('+green');
  expect(await bob.person.get('runs', 'X-1')).toMatchObject({ status: 'done' });
});
