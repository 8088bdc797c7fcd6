import fs from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { joinTeam } from '../../src/client/team/membership.ts';
import { createConversation, INTERACTIVE_ENV } from '../agents/hook-runner.ts';
import { createBrief, createTestDesk, createScratchDirectory, createToolCaller } from '../support/desk.ts';
import { runSql } from './support/postgres.mjs';
import { useTeam } from './support/team.ts';

const team = useTeam();
const FILES = { 'src/links.js': 'export const days = 30;\nexport const kind = "short";\n' };

test('work passes between two machines, with files and diffs from the checkout of each', async () => {
  const desk = await team.newDesk();
  const [alice, bob] = [await desk.machine('reviewer', FILES), await desk.machine('agent', FILES)];
  const [planner, coder] = await Promise.all([alice.agent('planner'), bob.agent('coder')]);
  await coder('join');
  alice.write({ 'plan.md': 'Only on the first machine: marmalade.\n', '.env': 'KEY=hunter2\n' });
  expect(await planner('handoff_send', createBrief(['coder'], { artifacts: ['plan.md', '.env'] }))).toMatch(
    /^H-1/,
  );

  const waiting = coder('wait', { seconds: 50 });
  await alice.person.call('accept', { id: 'H-1' });
  expect(await waiting).toContain('H-1');
  expect(await coder('handoff_take')).toContain('plan.md');
  expect(await coder('get', { id: 'A-1' })).toContain('marmalade');
  expect(await coder('search', { query: 'marmalade' })).toContain('A-1');
  bob.write({
    'src/links.js': 'export const days = 7;\nexport const kind = "short";\n',
    '.env': 'KEY=hunter2\n',
  });
  await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Changed src/links.js.' });

  expect(await planner('get', { id: 'D-1', key: 'src/links.js' })).toContain('+export const days = 7;');
  await planner('review', {
    subject: 'H-1',
    findings: [{ severity: 'low', title: 'Name it', file: 'src/links.js:2' }],
  });
  expect(await alice.person.get('findings', 'F-1')).toMatchObject({
    assignee: 'coder',
    anchor: { text: 'export const kind = "short";' },
  });
  bob.write({ 'src/links.js': '// Links.\n\nexport const days = 7;\nexport const kind = "short";\n' });
  expect(await coder('get', { id: 'F-1' })).toContain('src/links.js:4');

  const { stdout } = await alice.cli(['log']);
  expect(stdout).toContain(`handoff.accepted H-1 by person (${alice.name})`);
  expect(stdout).toContain(`handoff.taken H-1 by coder (${bob.name}) via bridge`);
  expect([alice, bob].map(({ path }) => fs.existsSync(path('.handoff-desk')))).toEqual([false, false]);
  const leaked = "SELECT hash FROM handoff_desk.blobs WHERE position('hunter2' IN content) > 0";
  expect(await runSql(team.database, leaked)).toEqual([]);
});

test('work that began on a dirty worktree is captured from where it began', async () => {
  const machine = await (await team.newDesk()).machine('reviewer', FILES);
  machine.write({ 'before.txt': 'Not part of the work.\n', 'src/links.js': 'To be put back.\n' });
  await machine.person.call('handoff_send', createBrief(['coder']));
  const coder = machine.lane('coder');
  await coder('handoff_take');
  machine.write({ 'after.txt': 'The work.\n', ...FILES });
  await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  const { files } = await machine.person.get('changes', 'D-1');
  expect(files.map(({ path }) => path)).toEqual(['after.txt', 'src/links.js']);
  await machine.lane('idle')('join');
  for (const attached of [{ changes: 'HEAD' }, { changes: 'main...HEAD' }, { changes_of: 'idle' }]) {
    await coder('handoff_send', createBrief(['reviewer'], attached));
    const [{ id }] = (await machine.person.list('changes')).items;
    expect((await machine.person.get('changes', id)).files.map(({ path }) => path)).toEqual([
      'after.txt',
      'before.txt',
    ]);
  }
});

test('two teammates who run the same agent are two lanes', async () => {
  const desk = await team.newDesk();
  const machines = [await desk.machine('agent'), await desk.machine('reviewer')];
  for (const machine of machines) await (await machine.agent(undefined, { product: 'claude-code' }))('join');
  const { items } = await machines[1].person.list('lanes');
  expect(items.map(({ id }) => id).sort()).toEqual(machines.map(({ name }) => `claude-${name}`));
});

test('an agent on plain HTTP works without a checkout, and the server reads no path of its own', async () => {
  const desk = await team.newDesk();
  const alice = await desk.machine('reviewer', FILES);
  const { url, token } = JSON.parse((await alice.cli(['endpoint', '--json'])).stdout);
  expect(token).not.toBe(alice.token);
  const client = new Client({ name: 'cloud', version: '1' });
  onTestFinished(() => client.close());
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}?lane=cloud`), { requestInit }));
  const cloud = createToolCaller(client);

  await alice.person.call('handoff_send', createBrief(['cloud'], { artifacts: ['src/links.js'] }));
  expect(await cloud('join')).toContain('H-1');
  await cloud('handoff_take');
  expect(await cloud('get', { id: 'A-1' })).toContain('days = 30');
  expect(await cloud('claim', { paths: ['src\\links.js'] })).toContain('src/links.js');
  const returnInput = { id: 'H-1', status: 'done', summary: 'Done.' };
  // The server runs in this project's directory, on the machine that holds the repository.
  for (const path of ['package.json', alice.path('src/links.js')])
    await expect(cloud('handoff_return', { ...returnInput, artifacts: [path] })).rejects.toThrow(
      'A team server cannot read',
    );
  await cloud('handoff_return', { ...returnInput, artifacts: ['https://example.com/pull/1'] });
  expect(await alice.person.get('handoffs', 'H-1')).toMatchObject({ status: 'done' });
});

test('a client refuses what a local host refuses, in the same words', async () => {
  const joined = await (await team.newDesk()).machine('agent', FILES);
  const local = createTestDesk(FILES);
  for (const artifacts of [['../outside.txt'], ['.git/config'], ['src/links.js:99'], 'javascript:alert(1)']) {
    const [here, there] = await Promise.all(
      [local, joined].map((desk) =>
        desk
          .lane('planner')('handoff_send', createBrief(['coder'], { artifacts }))
          .catch((error) => error),
      ),
    );
    expect([there.code, there.message]).toEqual([here.code, here.message]);
    expect(there).toBeInstanceOf(Error);
  }
});

test('artifacts are read as models type them, and a large one is uploaded once', async () => {
  const desk = await team.newDesk();
  const machine = await desk.machine('agent', {
    ...FILES,
    'big.log': 'A line of the log.\n'.repeat(200_000),
  });
  const raw = [
    'big.log',
    [' big.log '],
    '["big.log", "src/links.js:1"]',
    [machine.path('big.log')],
    ['"src\\links.js"'],
  ];
  for (const artifacts of raw)
    expect(await machine.lane('planner')('handoff_send', createBrief(['coder'], { artifacts }))).toMatch(
      /^H-\d/,
    );
  const sizes = await runSql(
    team.database,
    'SELECT length(content) FROM handoff_desk.blobs WHERE desk=$1 ORDER BY 1',
    desk.name,
  );
  expect(sizes).toEqual([{ length: FILES['src/links.js'].length }, { length: 3_800_000 }]);
});

test('a local desk moves to a team server and back', async () => {
  const desk = await team.newDesk();
  const { token } = await desk.member('admin');
  const local = createTestDesk(FILES);
  const [up, down] = ['up', 'down'].map((name) => `${createScratchDirectory()}/${name}.handoffs`);
  const run = async (machine, args, env) =>
    expect(await machine.cli(args, { env })).toMatchObject({ code: 0 });
  await local.person.call('handoff_send', createBrief(['coder'], { artifacts: ['src/links.js'] }));
  await run(local, ['export', up], local.personEnv());

  await joinTeam(local.root, { urls: desk.urls, token });
  expect((await local.person.list('handoffs')).items).toEqual([]);
  await run(local, ['import', up], { HANDOFF_DESK_TOKEN: token });
  await expect(local.lane('coder')('handoff_take')).rejects.toThrow('trusts it');
  await run(local, ['trust'], { HANDOFF_DESK_TOKEN: token });
  await local.lane('coder')('handoff_take');
  expect(await local.lane('coder')('get', { id: 'A-1' })).toContain('days = 30');
  await local.lane('coder')('handoff_return', { id: 'H-1', status: 'done', summary: 'Done as a team.' });
  await run(local, ['export', down], { HANDOFF_DESK_TOKEN: token });

  await run(local, ['team', 'leave'], {});
  expect(await local.person.get('handoffs', 'H-1')).toMatchObject({ status: 'accepted' });
  await run(local, ['import', down], local.personEnv());
  expect((await local.cli(['show', 'H-1'])).stdout).toContain('Done as a team.');
});

test('a running agent and an open feed follow a join', async () => {
  const desk = await team.newDesk();
  const machine = createTestDesk();
  const planner = await machine.agent('planner');
  await planner('record', { kind: 'note', text: 'Local.' });
  const [events, states] = [[], []];
  onTestFinished(
    machine.person.subscribe({
      onEvent: (event) => events.push(event),
      onState: ({ state }) => states.push(state),
    }),
  );
  await expect.poll(() => states).toEqual(['live']);

  const { name, token } = await desk.member('reviewer');
  await joinTeam(machine.root, { urls: desk.urls, token });
  await expect.poll(() => states.filter((state) => state === 'live')).toHaveLength(2);
  expect(await planner('record', { kind: 'note', text: 'Shared.' })).toMatch(/^R-1/);
  await expect.poll(() => events.find(({ subject }) => subject === 'R-1')).toMatchObject({ member: name });
});

test("a machine's checkout is not taken for another's at the same path", async () => {
  const desk = await team.newDesk();
  const first = await desk.machine('reviewer', FILES);
  await first.person.call('handoff_send', createBrief(['coder'], { artifacts: ['src/links.js'] }));
  await first.lane('coder')('handoff_take');
  expect((await first.person.list('lanes')).items).toMatchObject([{ worktree: first.root }]);

  // Another user's directory makes the same repository a second machine.
  const env = { HOME: createScratchDirectory(), HANDOFF_DESK_TOKEN: (await desk.member('reviewer')).token };
  await first.cli(['team', 'join', desk.url], { env });
  const second = await first.agent('reviewer', { env });
  first.write({ 'src/links.js': 'Changed on the second machine.\n' });
  expect((await first.cli(['list', 'lanes', '--json'], { env })).stdout).toContain(
    `"worktree": "${first.name}@`,
  );
  expect(await second('get', { id: 'A-1' })).not.toContain('changed');
  expect(await first.lane('coder')('get', { id: 'A-1' })).toContain('changed');
  await second('handoff_send', createBrief(['tester'], { changes: 'H-1' }));
  const { files, notices } = await first.person.get('changes', 'D-1');
  expect([files, notices]).toEqual([[], [expect.stringContaining('could not be captured')]]);
});

test("hooks bring a teammate's news, and wake an idle agent", async () => {
  const desk = await team.newDesk();
  const [alice, bob] = [await desk.machine('reviewer'), await desk.machine('agent')];
  const conversation = createConversation(bob, INTERACTIVE_ENV);
  await conversation.call('join', { lane: 'coder' });
  await alice.person.call('record', { kind: 'message', to: 'coder', text: 'Mind the cache.' });
  expect(await conversation.step()).toContain('Mind the cache.');
  await conversation.hook('Stop');
  const idle = conversation.run('idle');
  await alice.person.call('handoff_send', createBrief(['coder']));
  expect(await idle).toMatchObject({ code: 2, stderr: expect.stringContaining('H-1') });
});
