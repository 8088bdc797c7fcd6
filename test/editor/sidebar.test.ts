import { cpSync, mkdirSync, renameSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { createBrief } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';
import { chooseFromMenu } from './harness/tree.ts';

const editor = await openEditor(
  { 'src/links.ts': 'const one = 1;\nconst two = 2;\n', 'README.md': '# Shop\n' },
  { folders: { api: {}, copy: {} } },
);
const { desk } = editor;
const [api, copy] = editor.others;
const [handoffs, findings] = ['Handoffs', 'Findings'].map((title) => editor.view(title));
const planner = desk.lane('planner');
const listStatuses = async (kind) =>
  (await desk.person.list(kind)).items.map(({ status }) => status).reverse();
const sendBrief = (objective) => planner('handoff_send', createBrief('coder', { objective }));

test('unused folders show a welcome and get no desk', async () => {
  await handoffs.pane.getByRole('button', { name: 'Connect Agents' }).waitFor();
  expect([desk, api].map(({ person }) => person.deskExists)).toEqual([false, false]);
});

test('a command that reads a desk does not ask about unused folders', async () => {
  await planner('join');
  await editor.view('Lanes').row('planner').waitFor();
  await editor.run('handoffDesk.showDashboard');
  await editor.page.getByRole('tab', { name: /Dashboard/ }).waitFor();
  await editor.run('handoffDesk.trust');
  await editor.notification('is trusted already').waitFor();
  await editor.run('handoffDesk.archive');
  await editor.notification('nothing to archive').waitFor();
  expect(api.person.deskExists).toBe(false);
  await editor.run('notifications.clearAll');
  await editor.run('workbench.action.closeAllEditors');
});

test('a selection is accepted at once', async () => {
  for (const objective of ['First', 'Second', 'Third', 'Fourth']) await sendBrief(objective);
  await desk.person.call('accept', { id: 'H-4' });
  await handoffs.row('Queued').waitFor();
  await handoffs.click('First');
  await handoffs.click('Third', { modifiers: ['Control'] });
  await handoffs.menu('Third', /^Accept$/);
  await expect.poll(() => listStatuses('handoffs')).toEqual(['accepted', 'pending', 'accepted', 'accepted']);
});

test('a decision on a revision that has since been replaced is refused', async () => {
  await handoffs.row(/Queued\s*3/).waitFor();
  await handoffs.inline('Second', 'Reject');
  await editor.quickInput.getByText('Reject H-2').waitFor();
  await planner('update', { id: 'H-2', status: 'revised', note: 'Narrower.', objective: 'Second, again' });
  await editor.answer('Reject H-2', 'Too wide.');
  await editor.notification('H-2 is now at revision 2').waitFor();
  expect((await listStatuses('handoffs'))[1]).toBe('pending');
  await editor.run('notifications.clearAll');
});

test('from the palette, a decision asks which handoff', async () => {
  await editor.start('handoffDesk.accept');
  await editor.pick('Second, again');
  await editor.notification('H-2 was revised').waitFor();
  await editor.webview().getByRole('button', { name: 'Accept' }).first().click();
  await expect.poll(editor.badge).toBe(0);
});

test("an agent's icons and links stay text in a row and its hover", async () => {
  await sendBrief('$(bug) [quit](command:workbench.action.quit) <b>x</b>');
  const row = handoffs.row('<b>x</b>');
  await row.locator('.label-name').hover();
  const hover = editor.page
    .locator('.monaco-hover')
    .filter({ hasText: '[quit](command:workbench.action.quit) <b>x</b>' });
  await hover.waitFor();
  expect([await hover.locator('a, .codicon-bug').count(), await row.locator('.codicon-bug').count()]).toEqual(
    [0, 0],
  );
  await desk.person.call('reject', { id: 'H-5', reason: 'No.' });
});

test('findings group by severity or by file, and are resolved, dismissed and reopened', async () => {
  await editor.view('Lanes').collapse();
  await editor.view('Tasks').collapse();
  const reported = [
    { severity: 'low', title: 'Typo', file: 'README.md', line: 1 },
    { severity: 'high', title: 'Leak', file: 'src/links.ts', line: 2 },
  ];
  await desk.lane('reviewer')('review', { findings: reported });
  await expect.poll(() => findings.text()).toMatch(/High \| 1\n +Leak \| links.ts:2.*\n +Low \| 1\n +Typo/);
  await findings.titleAction('by File');
  await expect.poll(() => findings.text()).toMatch(/README.md \| 1\n +Typo.*\n +links.ts \| src · 1\n +Leak/);
  await findings.inline('Leak', 'Resolve');
  await findings.row('Resolved and dismissed').waitFor();
  await findings.inline('Typo', 'Dismiss');
  await editor.pick("Won't fix");
  await editor.answer('Why?', '');
  await expect.poll(() => listStatuses('findings')).toEqual(['wont_fix', 'verified']);
  await expect.poll(() => findings.text()).toBe('my shop\n  Resolved and dismissed');
  await findings.toggle('Resolved and dismissed');
  await findings.inline('Leak', 'Reopen');
  await expect.poll(() => listStatuses('findings')).toEqual(['wont_fix', 'reopened']);
  await findings.collapse();
});

test('each folder has its own desk and its own server for Copilot, and the badge counts them all', async () => {
  await sendBrief('In the shop');
  await api.lane('planner')('handoff_send', createBrief('coder', { objective: 'In the API' }));
  await expect.poll(editor.badge).toBe(2);
  await handoffs.inline('In the API', 'Accept');
  await expect.poll(async () => (await api.person.get('handoffs', 'H-1')).status).toBe('accepted');
  await editor.run('workbench.mcp.startServer', '*');
  const listFirstIds = () =>
    editor.evaluate(async (vscode) => {
      const replies = [];
      for (const { name } of vscode.lm.tools.filter((tool) => /^mcp_handoffs.*_list$/.test(tool.name)))
        replies.push((await vscode.lm.invokeTool(name, { input: { kind: 'handoffs' } })).content[0].value);
      return replies.sort((a, b) => a.localeCompare(b)).map((reply) => reply.slice(0, 3));
    });
  await expect.poll(listFirstIds).toEqual(['H-1', 'H-6', 'No ']);
});

test('a desk that was copied in hands out no work until the person trusts it', async () => {
  await copy.stopHost();
  mkdirSync(copy.path('incoming'));
  cpSync(api.path('.git/handoff-desk'), copy.path('incoming/desk'), { recursive: true });
  renameSync(copy.path('incoming/desk'), copy.path('.handoff-desk'));
  await expect(copy.lane('coder')('handoff_take')).rejects.toThrow('trusts it');
  await handoffs.click('Trust this desk');
  await editor.dialog.getByRole('button', { name: 'Trust' }).click();
  await handoffs.row('Trust this desk').waitFor({ state: 'detached' });
  expect(await copy.lane('coder')('handoff_take')).toContain('In the API');
});

test('History is paged', async () => {
  for (let count = 0; count < 55; count++) {
    const [id] = (await sendBrief(`Old ${count}.`)).split(' ');
    await desk.person.call('reject', { id, reason: 'No.' });
  }
  await handoffs.row(/History\s*56/).waitFor();
  await handoffs.toggle('History');
  await handoffs.row('Old 54.').waitFor();
  const scrollTo = async (text) => {
    await handoffs.pane.getByRole('tree').hover();
    await vi.waitUntil(
      async () => (await handoffs.row(text).isVisible()) || editor.page.mouse.wheel(0, 300),
      30_000,
    );
  };
  await scrollTo('Show More');
  expect(await handoffs.text()).not.toContain('Old 0.');
  await handoffs.click('Show More');
  await scrollTo('Old 0.');
});

test("a lane's menu outlives the end of its work, and its next work shows again", async () => {
  const lanes = editor.view('Lanes');
  const helper = desk.lane('helper');
  const startWork = async (objective) => {
    const [{ id }] = (await desk.person.call('handoff_send', createBrief('helper', { objective }))).items;
    await helper('handoff_take');
    await lanes.row(objective).waitFor();
    return () => desk.person.call('update', { id, status: 'cancelled' });
  };
  for (const other of ['Handoffs', 'Findings', 'Tasks']) await editor.view(other).collapse();
  await lanes.expand();
  const cancel = await startWork('First errand.');
  await lanes.openMenu('helper', 'Rename Lane');
  await cancel();
  await lanes.row('First errand.').waitFor({ state: 'detached' });
  await lanes.settled();
  await chooseFromMenu(editor.page, 'Rename Lane');
  await editor.quickInput.getByText('Rename helper').waitFor();
  await editor.page.keyboard.press('Escape');
  await startWork('Second errand.');
});

test('a command whose row has gone says so', async () => {
  await editor.evaluate((vscode) => vscode.commands.executeCommand('handoffDesk.cancelWork', undefined));
  await editor.notification('That row changed as you clicked').waitFor();
  await editor.run('notifications.clearAll');
  await editor.notification('That row changed as you clicked').waitFor({ state: 'detached' });
});

test('a selection that has lost a row is refused before anything is asked', async () => {
  await editor.evaluate((vscode) =>
    vscode.commands.executeCommand('handoffDesk.reject', { id: 'H-1' }, [{ id: 'H-1' }, undefined]),
  );
  await editor.notification('That row changed as you clicked').waitFor();
});

test('a command of the palette asks for the row that it lost', async () => {
  await editor.evaluate((vscode) => void vscode.commands.executeCommand('handoffDesk.rebrief', undefined));
  await editor.quickInput.getByText('Re-brief', { exact: true }).waitFor();
  await editor.page.keyboard.press('Escape');
});

test('a lane that comes back with no work opens when it gets some', async () => {
  const lanes = editor.view('Lanes');
  await desk.person.call('lane_close', { name: 'helper', cancel: true });
  await lanes.row('helper').waitFor({ state: 'detached' });
  await desk.lane('helper')('join');
  await lanes.row('helper').waitFor();
  await desk.person.call('handoff_send', createBrief('helper', { objective: 'Third errand.' }));
  await desk.lane('helper')('handoff_take');
  await lanes.row('Third errand.').waitFor();
});
