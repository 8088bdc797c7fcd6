import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { openEditor } from '../editor/harness/index.ts';
import { createBrief } from '../support/desk.ts';
import { startServer } from './support/servers.mjs';
import { useTeam } from './support/team.ts';

const FILES = { 'src/links.js': 'one\ntwo\nthree\n' };
const team = useTeam({ servers: 1 });
const editor = await openEditor(FILES);
const handoffs = editor.view('Handoffs');
const readRows = () => handoffs.text();
const statusItem = editor.page.locator('.statusbar-item[id$="handoffDesk.status"]');
let desk;
let alice;

test('the extension carries neither the server nor its driver', () => {
  const listing =
    "import sys, zipfile; z = zipfile.ZipFile('handoff-desk.vsix'); [print(n, b'SASLInitialResponse' in z.read(n)) for n in z.namelist()]";
  const files = execFileSync('python3', ['-c', listing], { encoding: 'utf8' });
  expect(files).toContain('dist/cli.js False');
  expect(files).not.toMatch(/dist\/team|True/);
  const bundle = fs.readdirSync('dist/team').map((name) => fs.readFileSync(`dist/team/${name}`, 'latin1'));
  expect(bundle.join()).toContain('SASLInitialResponse');
});

test("joining offers the repository's suggestion, and keeps the person's token out of files", async () => {
  desk = await team.newDesk();
  alice = await desk.member('reviewer', { called: 'alice' });
  editor.desk.write({ '.handoff-desk-team': `${desk.url}\n` });
  await editor.start('handoffDesk.joinTeam');
  const box = editor.quickInput
    .filter({ hasText: 'The repository suggests this' })
    .locator('.quick-input-box input');
  await expect.poll(() => box.inputValue()).toBe(desk.url);
  await editor.screenshot('team-join');
  await box.press('Enter');
  await editor.answer('Your token', alice.token);
  await editor.notification(`as ${alice.name} (reviewer)`).waitFor();
  await expect.poll(() => statusItem.textContent()).toContain(desk.name);
  expect(fs.readFileSync(new DeskAddress(editor.desk.root).membershipFile, 'utf8')).not.toContain(
    alice.token,
  );
});

test("a teammate's handoff is reviewed, worked on here, and its files and diff open", async () => {
  const bob = await desk.machine('agent', { ...FILES, 'plan.md': 'Only on the other machine.\n' });
  await bob.lane('planner')(
    'handoff_send',
    createBrief('coder', { artifacts: ['src/links.js:2', 'plan.md'] }),
  );
  await handoffs.click('src/links.js:2');
  await expect
    .poll(editor.activeEditor)
    .toMatchObject({ path: editor.desk.path('src/links.js'), lines: [2, 2] });
  await handoffs.click('plan.md');
  await expect.poll(editor.activeEditor).toMatchObject({ text: 'Only on the other machine.\n' });

  const coder = await editor.desk.agent('coder');
  const waiting = coder('wait', { seconds: 55 });
  await handoffs.inline('Make short', 'Accept');
  expect(await waiting).toContain('H-1');
  await coder('handoff_take');
  editor.desk.write({ 'src/links.js': 'one\n2\nthree\n' });
  await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Spelt src/links.js with a digit.' });
  await expect.poll(readRows).toContain('Returned');
  await handoffs.click('Make short');
  await editor.webview().getByText('with a digit').first().waitFor();
  await editor.screenshot('team-review');
  await editor.start('handoffDesk.openChanges');
  await editor.pick('Make short');
  await editor.page.locator('.monaco-diff-editor').getByText('two').first().waitFor();
  expect(await bob.lane('planner')('get', { id: 'D-1', key: 'src/links.js' })).toContain('-two\n+2');
  expect((await bob.cli(['log'])).stdout).toContain(
    `handoff.accepted H-1 by person (${alice.name}) via editor`,
  );
  expect(fs.existsSync(editor.desk.path('.handoff-desk'))).toBe(false);
});

test('offline shows in the status bar and the view, until the server is back', async () => {
  const [server] = team.servers;
  await server.stop();
  await expect.poll(() => statusItem.textContent()).toContain('offline');
  await expect.poll(readRows).toContain('The team desk is offline');
  await editor.screenshot('team-offline');
  team.servers[0] = await startServer(team.database, { port: server.port });
  await expect.poll(readRows).toContain('Make short');
  await expect.poll(() => statusItem.textContent()).not.toContain('offline');
});

test('leaving goes back to the local desk, and a join on the command line shows at once', async () => {
  await editor.start('handoffDesk.leaveTeam');
  await editor.dialog.getByRole('button', { name: 'Leave' }).click();
  await handoffs.pane.getByRole('button', { name: 'Connect Agents' }).waitFor();
  expect(editor.desk.person.team).toBeUndefined();
  await editor.desk.cli(['team', 'join', desk.url], { env: { HANDOFF_DESK_TOKEN: alice.token } });
  await expect.poll(readRows).toContain('Make short');
});

test('a revoked token shows in the status bar, which offers to join again', async () => {
  await team.admin((admin) => admin.revoke(alice.name));
  await expect.poll(() => statusItem.textContent()).toContain('token refused');
  await expect.poll(readRows).not.toContain('Make short');
  await statusItem.click();
  await editor.answer("The desk's URL", desk.url);
  await editor.answer('Your token', (await desk.member('reader')).token);
  await expect.poll(readRows).toContain('Make short');
});
