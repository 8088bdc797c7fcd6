import { expect, test } from 'vitest';
import { createBrief } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';
import { locateReviewPage } from './harness/review.ts';
import { chooseFromMenu } from './harness/tree.ts';

const editor = await openEditor({ 'a.txt': 'one\ntwo\nthree\nfour\n', 'b.txt': 'b\n' });
const { desk, page } = editor;
const { button, field, card } = locateReviewPage(editor);
const [handoffs, lanes] = [editor.view('Handoffs'), editor.view('Lanes')];
const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
const getHandoff = (id) => desk.person.get('handoffs', id);
const readOutline = async () => (await handoffs.text()).replaceAll(/ · .*/g, '');

test('the person hands off a selection and a file from the Explorer, on a desk that is new', async () => {
  await handoffs.titleAction('New Handoff');
  await field('To').fill('Coder');
  await field('Objective').fill('Tidy these.');
  expect(desk.person.deskExists).toBe(false);
  await editor.evaluate(
    (vscode, path) =>
      vscode.window
        .showTextDocument(vscode.Uri.file(path), { selection: new vscode.Range(1, 0, 3, 0) })
        .then(() => {}),
    desk.path('a.txt'),
  );
  await editor.run('handoffDesk.handOffSelection');
  await editor.webview().getByText('a.txt:2-3').waitFor();
  await editor.run('workbench.view.explorer');
  await page.getByRole('treeitem', { name: 'b.txt' }).click({ button: 'right' });
  await chooseFromMenu(page, 'Hand Off…');
  await editor.webview().getByText('b.txt').waitFor();
  await editor.run('workbench.view.extension.handoffDesk');
  await editor.screenshot('compose');
  await button('Hand Off').click();
  await card('Brief').getByText('Tidy these.').waitFor();
  expect(await coder('handoff_take')).toMatch(/from the person[^]*a\.txt:2-3[^]*b\.txt/);
});

test('a lane is renamed, paused, resumed, reviewed, relieved of its work and closed', async () => {
  const expectLaneText = (text) => expect.poll(() => lanes.text()).toMatch(text);
  await lanes.menu('coder', 'Rename Lane');
  await editor.answer('Rename coder', 'API');
  await expectLaneText(/^api \| working/);
  await lanes.menu('api', 'Pause Lane');
  await editor.webview().getByText('api is paused.').waitFor();
  await lanes.menu('api', 'Resume Lane');
  await expectLaneText(/^api \| working/);

  desk.write({ 'b.txt': 'half done\n' });
  await lanes.menu('api', 'Review With…');
  await editor.answer('Review the work of api', 'Second Opinion');
  await card('Attached changes by api for H-1').getByText('b.txt').waitFor();
  await handoffs.menu('second-opinion', 'Cancel Handoff');
  await editor.dialog.getByRole('button', { name: 'Cancel Work' }).click();
  await expect.poll(() => getHandoff('H-2')).toMatchObject({ status: 'cancelled' });

  await lanes.menu('api', 'Reassign Its Work');
  await editor.answer('Reassign H-1', 'tester');
  await expect.poll(() => getHandoff('H-1')).toMatchObject({ status: 'accepted', to: 'tester' });
  expect(await coder('wait', { seconds: 0 })).toContain('STOP work on H-1');
  await lanes.menu('api', 'Close Lane');
  await expectLaneText(/^Closed lanes/);
});

test("a rule is made from a handoff's menu, listed, and removed", async () => {
  await planner('record', { kind: 'task', text: 'Expiring links' });
  await planner('handoff_send', createBrief('writer', { objective: 'First.' }));
  await handoffs.menu('First.', 'Accept Automatically');
  await editor.quickInput.getByText("Accept this task's follow-ups").waitFor();
  await editor.screenshot('rule-choice');
  await editor.pick('Always accept planner → writer');
  await expect
    .poll(() => handoffs.text())
    .toContain('Rules | 1\n  Accept planner → writer | up to 10 in a row');
  expect(await getHandoff('H-3')).toMatchObject({ status: 'accepted' });
  await planner('handoff_send', createBrief('writer', { objective: 'Second.' }));
  await handoffs.click('Second.');
  await card('Timeline').getByText('A rule').waitFor();
  await handoffs.inline('Accept planner', 'Remove Rule');
  await expect.poll(() => handoffs.text()).not.toContain('Rules');
});

test('the view groups by task and filters by lane', async () => {
  await editor.run('handoffDesk.groupHandoffsByTask');
  await expect.poll(readOutline).toBe(`Expiring links | T-1
  planner → writer | First.
  planner → writer | Second.
No task | 1
  you → tester | Tidy these.
History | 1`);
  await editor.run('handoffDesk.groupHandoffsByStage');
  await handoffs.titleAction('Filter Handoffs');
  await editor.pick('tester');
  await expect.poll(readOutline).toBe('Queued | 1\n  you → tester | Tidy these.\nHistory');
  await handoffs.titleAction('Clear Filter');
  await expect.poll(readOutline).toContain('Queued | 3');
});

test('a burst that arrives while the view is hidden makes one notification', async () => {
  await editor.run('workbench.view.explorer');
  await page.getByRole('treeitem', { name: 'b.txt' }).waitFor();
  await planner('handoff_send', createBrief(['a', 'b', 'c', 'd', 'e'], { objective: 'One of many.' }));
  await editor.notification('5 briefs wait for you').getByRole('button', { name: 'Review' }).click();
  await card('Brief').getByText('One of many.').waitFor();
  expect(await editor.notification(/briefs? (wait|for)/).count()).toBe(0);
});
