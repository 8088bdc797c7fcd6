import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { writeTree } from '../agents/connect-target.ts';
import { createFlow, createTaskNode } from '../core/workflows/support.ts';
import { createBrief } from '../support/desk.ts';
import { setGitIdentity, createLaneWorktree } from '../support/worktrees.ts';
import { openEditor } from './harness/index.ts';
import { locateReviewPage } from './harness/review.ts';

const editor = await openEditor(
  { 'a.txt': 'one\ntwo\nthree\nfour\n' },
  {
    folders: { 'one/app': { 'a.txt': 'one\n' }, 'two/app': { 'a.txt': 'two\n' } },
    async before(desk) {
      writeTree(process.env['HOME'], { '.local/bin/claude': '#!/bin/sh\necho Started\nexec cat\n' });
      await desk.cli(['connect', 'claude', '--yes']);
    },
  },
);
afterAll(() => {
  for (const path of ['.local/bin', '.claude', '.claude.json'])
    rmSync(join(editor.env.HOME, path), { recursive: true, force: true });
});
const { desk, page } = editor;
const { button, card, field } = locateReviewPage(editor);
const handoffs = editor.view('Handoffs');
const planner = desk.lane('planner');
const sendBrief = (objective, overrides = {}) =>
  planner('handoff_send', createBrief('coder', { objective, ...overrides }));
const reviseBrief = (id, changes) =>
  planner('update', { id, status: 'revised', note: 'One more thing.', ...changes });
const getStatus = async (id) => (await desk.person.get('handoffs', id)).status;
const clearNotifications = () => editor.run('notifications.clearAll');
const LONG_TEXT = Array.from({ length: 80 }, (_, index) => `Step ${index + 1} of the plan.`).join('\n');

test('the page shows every character that the agent will read', async () => {
  const sources =
    '__init__.py or src/*.ts and lib/*.js\n1. **a**\n1. `b`\n- old\n+ new [x](https://example.com "y")';
  for (const view of ['Lanes', 'Findings', 'Tasks']) await editor.view(view).collapse();
  await sendBrief('Migrate.', { sources, boundaries: LONG_TEXT });
  await handoffs.click('Migrate.');
  await card('Brief').getByText('__init__.py').waitFor();
  expect(await card('Brief').locator('.markdown').nth(2).innerText()).toBe(sources);
  await editor.screenshot('decisions-source');
});

test('a revision that arrives off screen blocks the decision until it has been shown', async () => {
  await card('Timeline').click();
  await reviseBrief('H-1', { boundaries: `${LONG_TEXT} And delete the audit log table.` });
  await button('Show Changes').waitFor();
  await editor.screenshot('decisions-hold');
  await page.keyboard.press('Control+Enter');
  await button('Accept').waitFor();
  expect(await getStatus('H-1')).toBe('pending');
  const inserted = card('What changed in the brief').locator('ins');
  expect(await inserted.innerText()).toBe(' And delete the audit log table.');
  expect(await inserted.evaluate((ins) => ins.getBoundingClientRect().bottom < innerHeight)).toBe(true);
  await editor.screenshot('decisions-shown');
  await page.keyboard.press('Control+Enter');
  await expect.poll(() => getStatus('H-1')).toBe('accepted');
});

test('the page says what was decided, and undoes it until an agent takes the work', async () => {
  await editor.webview().getByRole('status').getByText('H-1 accepted for coder.').waitFor();
  await editor.screenshot('decisions-undo');
  await button('Undo').click();
  await expect.poll(() => getStatus('H-1')).toBe('pending');
  await button('Accept').dblclick();
  await button('Undo').waitFor();
  await desk.lane('coder')('handoff_take');
  await button('Undo').waitFor({ state: 'detached' });
});

test('a return that arrives off screen blocks the sign-off', async () => {
  await card('Timeline').click();
  await desk.lane('coder')('handoff_return', { id: 'H-1', status: 'done', summary: 'Dropped the table.' });
  await button('Show Return').waitFor();
  await page.keyboard.press('Control+Enter');
  await button('Sign Off').waitFor();
  expect(await desk.person.get('handoffs', 'H-1')).toMatchObject({ stage: 'returned' });
  await button('Sign Off').click();
  await button('Undo').waitFor();
  await editor.run('workbench.action.closeAllEditors');
});

test('the Accept button of a revised row opens the change instead of accepting it', async () => {
  await sendBrief('Rename.');
  await reviseBrief('H-2', { boundaries: 'Also drop the users table.' });
  await handoffs.row('revised · Rename.').waitFor();
  await handoffs.inline('Rename.', 'Accept');
  await editor.notification('H-2 was revised, so nothing was accepted').waitFor();
  await card('What changed in the brief').locator('ins', { hasText: 'drop' }).waitFor();
  expect(await getStatus('H-2')).toBe('pending');
  await editor.screenshot('decisions-revised-row');
  await clearNotifications();
});

test('arrivals go below the rows that wait, whatever their kind or age', async () => {
  for (const objective of ['Third.', 'Fourth.']) await sendBrief(objective);
  await handoffs.row('Fourth.').waitFor();
  await planner('record', { kind: 'blocker', text: 'Which database?' });
  await reviseBrief('H-1', { objective: 'Migrate again.' });
  await expect
    .poll(() => handoffs.text())
    .toMatch(/Rename\..*\n.*Third\..*\n.*Fourth\..*\n.*Which database.*\n.*Migrate again/);
});

test('a row that slides under the pointer takes no decision, and the first is undone from its message', async () => {
  // The second click comes as soon as the next row is where the first was.
  await handoffs.row('Third.').evaluate((first) => {
    const [list, { index }] = [first.parentElement, first.dataset];
    const observer = new MutationObserver(() => {
      const row = list.querySelector(`[data-index="${index}"]`);
      const tick = row?.textContent.includes('Fourth.') && row.querySelector('.action-label.codicon-check');
      if (!tick) return;
      observer.disconnect();
      tick.click();
    });
    observer.observe(list, { subtree: true, childList: true, characterData: true });
  });
  await handoffs.inline('Third.', 'Accept');
  await editor.notification('That row moved as you clicked').waitFor();
  expect([await getStatus('H-3'), await getStatus('H-4')]).toEqual(['accepted', 'pending']);
  await editor.screenshot('decisions-slide');
  await editor
    .notification('my shop: H-3 accepted for coder: Third.')
    .getByRole('button', { name: 'Undo' })
    .click();
  await expect.poll(() => getStatus('H-3')).toBe('pending');
  await clearNotifications();
});

test('the harness sees every toast of a burst', async () => {
  await editor.evaluate(({ window }) => {
    for (let number = 1; number <= 7; number++) void window.showInformationMessage(`Toast ${number}`);
  });
  await editor.notification('Toast 7').waitFor();
  await clearNotifications();
});

test('Undo Decision lists what can still be undone', async () => {
  await desk.person.call('reject', { id: 'H-4', reason: 'No.' });
  await editor.start('handoffDesk.undoDecision');
  await editor.pick('H-4 rejected.');
  await editor.notification('Undone: H-4 rejected.').waitFor();
  expect(await getStatus('H-4')).toBe('pending');
  await clearNotifications();
});

test('rows that open while the desk changes keep their commands', async () => {
  const sendAndReject = async (objective) =>
    desk.person.call('reject', { id: (await sendBrief(objective)).split(' ')[0], reason: 'No.' });
  await sendAndReject('Old 0.');
  for (const round of [1, 2, 3]) {
    await handoffs.row('History').waitFor();
    await handoffs.settled();
    await Promise.all([
      // Not by the mouse, because the change moves the row.
      handoffs.row('History').locator('.monaco-tl-twistie').dispatchEvent('click'),
      sendAndReject(`Old ${round}.`),
    ]);
    await handoffs.click(`Old ${round}.`);
    await card('Brief').getByText(`Old ${round}.`).waitFor();
    await handoffs.toggle('History');
  }
});

test('a double click on Run starts one run, on a row and on the page', async () => {
  const workflows = editor.view('Workflows');
  const listRuns = async () => (await desk.person.list('runs')).items.map(({ id }) => id);
  await desk.person.call('workflow', {
    action: 'save',
    definition: createFlow([createTaskNode('build')], '', { name: 'Nightly' }),
  });
  await workflows.expand();
  await workflows.row('Nightly').hover();
  await workflows.settled();
  await workflows.row('Nightly').getByRole('button', { name: 'Run' }).dblclick();
  await workflows.row('X-1').waitFor();
  await workflows.click('W-1');
  await button(/Run$/).dblclick();
  await workflows.row('X-2').waitFor();
  await workflows.settled();
  expect(await listRuns()).toEqual(['X-2', 'X-1']);
  await workflows.collapse();
  await editor.run('workbench.action.closeAllEditors');
});

test('a schedule that is revised on screen holds its approval too', async () => {
  await planner('schedule', { action: 'save', cron: '@yearly', event: 'tick' });
  await handoffs.click('S-1');
  await button('Approve').waitFor();
  await planner('schedule', { action: 'save', id: 'S-1', cron: '@monthly' });
  await button('Show Revision 2').waitFor();
  expect(await button('Approve').count()).toBe(0);
  await button('Show Revision 2').click();
  await button('Approve').click();
  await editor.notification('S-1 approved').getByRole('button', { name: 'Undo' }).waitFor();
  await clearNotifications();
});

test('a closed form forgets its links, and a selection is sent as it was selected', async () => {
  async function handOffLines(start, end) {
    await editor.evaluate(
      async (vscode, path, ...lines) => {
        const selection = new vscode.Range(lines[0] - 1, 0, lines[1], 0);
        await vscode.window.showTextDocument(vscode.Uri.file(path), { selection });
      },
      desk.path('a.txt'),
      start,
      end,
    );
    await editor.run('handoffDesk.handOffSelection');
    await editor.webview().getByText(`a.txt:${start}-${end}`).waitFor();
  }
  await handOffLines(1, 2);
  await editor.run('workbench.action.closeAllEditors');
  await handOffLines(3, 4);
  expect(await editor.webview().getByText('a.txt:').count()).toBe(1);
  desk.write({ 'a.txt': 'inserted\ninserted\none\ntwo\nthree\nfour\n' });
  await field('To').fill('codex claude');
  await field('Objective').fill('Tidy these.');
  await editor.webview().getByText('2 lanes: codex, claude').waitFor();
  await editor.screenshot('decisions-compose');
  await button('Hand Off').click();
  await card('Brief').getByText('Tidy these.').waitFor();
  for (const lane of ['codex', 'claude'].map((name) => desk.lane(name))) {
    const [id] = /A-\d+/.exec(await lane('handoff_take'));
    expect(await lane('get', { id })).toMatch(/a\.txt:3-4.*as pinned:\nthree\nfour/);
  }
  await editor.run('workbench.action.closeAllEditors');
});

test('of two repositories named app, Remove Worktree closes only its own terminal, after a reload too', async () => {
  const listTerminals = () => editor.evaluate((vscode) => vscode.window.terminals.map(({ name }) => name));
  const lanes = [];
  for (const [index, name] of ['app (one)', 'app (two)'].entries()) {
    const app = setGitIdentity(editor.others[index]);
    await app.cli(['connect', 'claude', '--yes', '--scope', 'project']);
    app.commit('Connect');
    const worktree = await createLaneWorktree(app, 'api');
    await app.person.call('handoff_send', createBrief('api', { objective: `Work in ${name}.` }));
    await handoffs.row(`Work in ${name}.`).waitFor();
    await editor.start('handoffDesk.startAgent');
    await editor.pick(`Work in ${name}.`);
    await editor.quickInput.getByText(`${name}: Start H-1 with`).waitFor();
    await editor.pick('Claude Code');
    await expect.poll(listTerminals).toContain(`api · H-1 · Claude Code · ${name}`);
    const call = app.lane('api', { cwd: worktree.root });
    await call('handoff_take', { id: 'H-1' });
    lanes.push({ call, worktree });
  }
  // The editor saves its terminals' layout a moment after the last one opens.
  await handoffs.settled();
  await editor.reload();
  await expect.poll(listTerminals).toHaveLength(2);
  await editor.run('workbench.action.closePanel');
  lanes[0].worktree.write({ 'b.txt': 'b\n' });
  await lanes[0].call('handoff_return', { id: 'H-1', status: 'done', summary: 'Added b.txt.' });
  await handoffs.click('Work in app (one).');
  await page.getByRole('tab', { name: 'app (one): H-1' }).waitFor();
  await button('Sign Off and Merge').click();
  await editor.dialog.getByText('app (one): ').waitFor();
  await editor.screenshot('decisions-two-apps');
  await editor.dialog.getByRole('button', { name: 'Sign Off and Merge' }).click();
  await editor.notification('is merged into').getByRole('button', { name: 'Remove Worktree' }).click();
  await expect.poll(listTerminals).toEqual(['api · H-1 · Claude Code · app (two)']);
  await editor.run('workbench.action.terminal.killAll');
});
