import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { exportToFile, importFromFile } from '../../src/client/transfer.ts';
import { createFlow, createGateNode, createTaskNode } from '../core/workflows/support.ts';
import { createTestDesk, program, createScratchDirectory } from '../support/desk.ts';

const POLL_OPTIONS = { timeout: 30_000 };

function createPersonCli(desk) {
  return async (...args) => {
    const { code, stdout, stderr } = await desk.cli(args, { env: desk.personEnv() });
    if (code !== 0) throw new Error(stderr);
    return stdout;
  };
}

test('a template is written, loaded, run through a killed host, and saved again', async () => {
  const desk = createTestDesk({ 'a.js': 'a\n' });
  const cli = createPersonCli(desk);
  await cli('workflow', 'template', 'bug', 'bug.workflow.json');
  const written = readFileSync(join(desk.root, 'bug.workflow.json'), 'utf8');
  desk.write({ 'saved.json': Buffer.from(`\uFEFF${written.replaceAll('\n', '\r\n')}`, 'utf16le') });
  expect((await desk.cli(['workflow', 'load', 'saved.json'])).stderr).toContain(
    'Only the person can do this',
  );
  expect(await cli('workflow', 'load', 'saved.json')).toMatch(/^W-1 saved by person.*approved/);
  expect(await cli('workflow', 'run', 'reproduce and fix a bug', '--input', 'bug=a=b fails')).toMatch(
    /^X-1 .*at reproduce/,
  );

  const [coder, reviewer] = [await desk.agent('coder'), desk.lane('reviewer')];
  expect(await coder('handoff_take')).toContain('its cause: a=b fails');
  await coder('handoff_return', { id: 'H-1', status: 'blocked', summary: 'It passes here.' });
  await desk.stopHost();
  expect(await cli('show', 'X-1')).toContain('go_on running: asks the person');
  await cli('accept', 'X-1', '--node', 'go_on', '--note', 'Try on Windows.');
  expect(await coder('handoff_take')).toMatch(/Try on Windows.*H-1 blocked by coder/s);
  desk.write({ 'a.js': 'b\n' });
  await coder('handoff_return', { id: 'H-2', status: 'done', summary: 'Fixed a.js.' });
  await reviewer('handoff_take');
  await reviewer('review', { verdict: 'approve', findings: [] });
  await reviewer('handoff_return', { id: 'H-3', status: 'done', summary: 'It holds.' });
  expect(JSON.parse(await cli('list', 'runs', '--json'))).toMatchObject([{ id: 'X-1', status: 'done' }]);

  await expect(cli('workflow', 'save', 'W-1', 'saved.json')).rejects.toThrow('Add --force');
  expect(JSON.parse(await cli('workflow', 'save', 'W-1'))).toEqual(JSON.parse(written));
  desk.write({ 'bad.json': JSON.stringify(createFlow([createTaskNode('a')], 'a>b')) });
  await expect(cli('workflow', 'check', 'bad.json')).rejects.toThrow('there is no node "b"');
});

test("the host fires an agent's schedule once it is approved, and times a step out", async () => {
  const desk = createTestDesk();
  const cli = createPersonCli(desk);
  const planner = await desk.agent('planner');
  const definition = createFlow(
    [createTaskNode('slow', { timeout: '1s' }), createGateNode('late')],
    'slow>late:failure',
  );
  expect(await planner('workflow', { action: 'save', definition })).toMatch(/^W-1 saved by planner.*pending/);
  expect(await planner('schedule', { action: 'save', cron: '* * * * * *', workflow: 'W-1' })).toMatch(
    /^S-1 saved by planner/,
  );
  await cli('accept', 'W-1');
  await cli('accept', 'S-1');
  await expect
    .poll(async () => (await desk.person.list('runs')).items, POLL_OPTIONS)
    .toMatchObject([{ gates: ['late'] }]);
  await cli('schedule', 'pause', 'S-1');
  expect(await cli('reject', 'X-1', '--reason', 'Too late.')).toContain('X-1 gate "late" rejected: failed');
  expect(await cli('workflow', 'retry', 'X-1')).toContain('waits for the person at late');

  await cli('schedule', 'add', '* * * * * *', '--event', 'tick', '--text', 'Tock.');
  await desk.stopHost();
  const since = new Date().toISOString();
  await expect
    .poll(() => cli('log', '--channel', 'tick', '--since', since), POLL_OPTIONS)
    .toContain('tick S-2 by desk via S-2: Tock.');
});

test('an exported run goes on in another desk, once that is trusted', async () => {
  const [desk, other] = [createTestDesk(), createTestDesk()];
  await desk.person.call('workflow', {
    action: 'save',
    definition: createFlow([createGateNode('g'), createTaskNode('a')], 'g>a'),
  });
  await desk.person.call('workflow', { action: 'run', id: 'W-1' });
  await desk.person.call('schedule', { action: 'save', cron: '* * * * * *', event: 'tick' });
  const file = join(createScratchDirectory(), 'desk.handoffs');
  await exportToFile(desk.person, file, {});
  await importFromFile(other.person, file, {});
  await expect(other.person.call('accept', { id: 'X-1' })).rejects.toThrow('trusts it');
  await other.person.call('trust', {});
  const since = new Date().toISOString();
  expect(await other.person.call('accept', { id: 'X-1' })).toMatchObject({ running: ['a'] });
  await expect
    .poll(async () => (await other.person.list('events', { channel: 'tick', since })).items, POLL_OPTIONS)
    .not.toEqual([]);
});

test('the two tools are small, and listing them loads neither CEL nor the cron library', async () => {
  const agent = await createTestDesk().agent('coder');
  const { tools } = await agent.client.listTools();
  const automationTools = tools.filter(({ name }) => name === 'workflow' || name === 'schedule');
  expect(automationTools).toHaveLength(2);
  expect(countTokens(JSON.stringify(automationTools))).toBeLessThan(450);

  const [bridge] = /chunks\/bridge-\w+\.js/.exec(readFileSync(program, 'utf8'));
  const loaded = readFileSync(join(program, '..', bridge), 'utf8');
  expect(loaded.match(/Invalid value for|No such key/g)).toBeNull();
});
