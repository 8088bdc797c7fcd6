import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFlow, createGateNode, createTaskNode } from '../core/workflows/support.ts';
import { openEditor } from './harness/index.ts';

const editor = await openEditor({ 'links.js': 'export const links = [];\n' });
const { desk } = editor;
const [view, handoffs, page] = [editor.view('Workflows'), editor.view('Handoffs'), editor.webview()];
const getNode = (id) => page.locator(`[data-node="${id}"]`);
const getButton = (name) => page.getByRole('button', { name, exact: true });
const getField = (name) => page.getByLabel(name, { exact: true });
const createLabelReader = (id) => () => getNode(id).getAttribute('aria-label');
const listNodeIds = () =>
  page.locator('[data-node]').evaluateAll((elements) => elements.map(({ dataset }) => dataset.node));

async function completeStep(name, status = 'done', takeInput = {}) {
  const lane = desk.lane(name);
  const taken = await lane.client.call('handoff_take', takeInput);
  await lane('handoff_return', { id: taken.id, status, summary: `This is ${status}.` });
}

/** By keyboard: a click can land on a neighbour while the list is still being laid out. */
async function pickTemplate(choice) {
  const picker = editor.quickInput.filter({ hasText: 'New Workflow' });
  await picker.locator('.quick-input-box input').fill(choice);
  await picker.locator('.monaco-list-row.focused').filter({ hasText: choice }).waitFor();
  await editor.page.keyboard.press('Enter');
}

async function screenshotThemes(name) {
  for (const theme of ['light', 'contrast', 'dark']) {
    await editor.theme(theme);
    await page
      .locator(`body.vscode-${theme.replace('contrast', 'high-contrast')}`)
      .waitFor({ state: 'attached' });
    await editor.screenshot(`${name}-${theme}`);
  }
}

test('a template becomes a workflow, and its run stops at a gate in Needs review', async () => {
  for (const other of ['Lanes', 'Findings', 'Tasks']) await editor.view(other).collapse();
  await view.expand();
  await view.pane.getByRole('button', { name: 'New Workflow', exact: true }).click();
  await editor.pick('Plan, build and review');
  await getField('Description').fill('Mine.');
  await getField('Name').fill('');
  // The problem comes from the extension, which by then has the draft.
  await page.locator('footer').getByText('name is required').waitFor();
  await getButton('Undo').click();
  await page.locator('footer').waitFor({ state: 'detached' });
  await editor.run('workbench.action.closeAllEditors');
  await view.titleAction('New Workflow');
  await editor.pick('Go on with this draft');
  await expect.poll(() => getField('Description').inputValue()).toBe('Mine.');
  await getButton('Save and Approve').click();
  await getField('What to build').fill('Make short links expire <b>after</b> 30 days.');
  await editor.screenshot('workflow');
  await getButton('Run').click();
  await expect.poll(createLabelReader('plan')).toBe('plan, task, running, planner · queued');
  await editor.screenshot('run-queued');
  await getButton('Start Agent').click();
  await editor.pick('Copy a prompt');
  await editor.notification(/copied/i).waitFor();
  await editor.run('notifications.clearAll');
  await completeStep('planner', 'done', { id: 'H-1' });
  await expect
    .poll(() => handoffs.text())
    .toContain('Needs review | 1\n  Build to this plan? | X-1 · approve in Plan, build');
  await expect.poll(editor.badge).toBe(2);
  await expect
    .poll(() => view.text())
    .toContain('X-1 Plan, build and review | waits for you at approve · 1/9');
  await page.getByLabel('Gate approve').getByText('This is done.').waitFor();
  await screenshotThemes('run-gate');

  await getField('Note').fill('Split it in two.');
  await getButton('Send Back').click();
  await expect.poll(createLabelReader('plan')).toContain('queued');
  await completeStep('planner');
  await handoffs.inline('Build to this plan?', 'Reject');
  await editor.answer('Reject X-1', 'Still too large.');
  await getButton('Send H-1 Back with This Reason').waitFor();
  const offer = editor.notification('Send H-1 back with your reason?');
  await offer.waitFor();
  await editor.screenshot('run-rejected');
  await offer.getByRole('button', { name: 'Send Back' }).click();
  await expect.poll(createLabelReader('plan')).toContain('queued');
  expect(await desk.lane('planner')('get', { id: 'H-1' })).toContain(
    'Note from the person: Still too large.',
  );
  await completeStep('planner');
  await page.getByLabel('Gate approve').waitFor();
  await editor.run('notifications.clearAll');

  await editor.start('handoffDesk.accept');
  await editor.pick('Build to this plan?');
  await expect.poll(createLabelReader('tests')).toContain('running');
  await expect.poll(editor.badge).toBe(0);
  await getNode('code').click();
  await page.getByRole('heading', { name: /Write the code for the approved plan.*<b>after<\/b>/ }).waitFor();
});

test('a failed run is announced, retried from its node, and finished on its page', async () => {
  await completeStep('tester');
  for (const _ of [1, 2]) await completeStep('coder', 'blocked');
  await editor.notification('X-1 failed').getByRole('button', { name: 'Show Run' }).click();
  await expect.poll(createLabelReader('code')).toBe('code, task, failed, coder · blocked · try 2');
  await editor.screenshot('run-failed');
  await getButton('Retry').click();
  await expect.poll(createLabelReader('code')).toContain('try 3');
  await completeStep('coder');
  await desk.lane('reviewer')('handoff_take');
  await desk.lane('reviewer')('review', { verdict: 'approve', findings: [] });
  await desk.lane('reviewer')('handoff_return', { id: 'H-6', status: 'done', summary: 'Good.' });
  await getField('Note').fill('Ship it.');
  await editor.screenshot('run-late');
  await getButton('Approve').click();
  await expect.poll(() => view.text()).toContain('Recent runs | 1\n  X-1 Plan, build and review | done');
  expect(await createLabelReader('fix')()).toContain('skipped');
  expect((await desk.person.get('runs', 'X-1')).steps.at(-1).note).toBe('Ship it.');
});

test('a workflow is drawn by hand, with undo, and its draft outlives a reload and its tab', async () => {
  await view.titleAction('New Workflow');
  await pickTemplate('Blank');
  await getField('Name').fill('Docs');
  await getButton('Task').click();
  await page.locator('footer').getByText('objective is required').waitFor();
  await getField('Id').fill('write');
  for (const part of ['Objective', 'Output', 'Sources', 'Boundaries'])
    await getField(part).fill(`The ${part}.`);
  await getButton('Condition').click();
  await getField('Expression').fill('steps.write.attempts > 1');
  await getButton('Gate').click();
  await getButton('Parallel').click();
  await getNode('write').click();
  await getField('Id').fill('');
  await getField('Id').pressSequentially('draft');
  await getNode('condition').locator('.port').dragTo(getNode('parallel'));
  await getNode('gate').locator('.port').dragTo(getNode('draft'));
  await page.locator('footer').getByText('it is in a cycle').waitFor();
  await screenshotThemes('workflow-editing');
  await getButton('Save and Approve').click();
  await page.getByRole('alert').getByText('Nothing was saved').waitFor();
  await getButton('Undo').click();
  await page.locator('footer').waitFor({ state: 'detached' });

  await getNode('gate').click();
  await getNode('gate').press('Delete');
  await expect.poll(listNodeIds).toEqual(['draft', 'condition', 'parallel']);
  await getNode('draft').press('Control+z');
  await expect.poll(listNodeIds).toContain('gate');
  await getNode('draft').press('Control+y');
  await expect.poll(listNodeIds).not.toContain('gate');
  await getButton('Undo').click();
  await getNode('gate').click();
  await getField('Question').fill('Publish?');
  await getField('Timeout').fill('soon');
  await page.locator('footer').getByText('timeout must be a span').waitFor();

  await getField('Timeout').fill('');
  await page.locator('footer').waitFor({ state: 'detached' });
  await editor.reloadAtOnce();
  await view.click(/Docs.*unsaved/);
  await getNode('gate').click();
  expect([await getField('Question').inputValue(), await getField('Timeout').inputValue()]).toEqual([
    'Publish?',
    '',
  ]);

  await editor.run('workbench.action.closeAllEditors');
  await view.click(/Docs.*unsaved/);
  await getNode('gate').click();
  await getField('Timeout').fill('');
  await getField('Timeout').press('Control+s');
  await expect.poll(() => view.text()).toContain('Workflows | 2\n  Docs | W-2 · 4 nodes');
  expect((await desk.person.get('workflows', 'W-2')).approved).toMatchObject({
    nodes: [
      { id: 'draft' },
      { expression: 'steps.draft.attempts > 1' },
      { question: 'Publish?' },
      { id: 'parallel' },
    ],
    edges: [
      { from: 'draft', to: 'condition' },
      { from: 'condition', to: 'gate', on: 'true' },
      { from: 'gate', to: 'parallel' },
      { from: 'condition', to: 'parallel', on: 'false' },
    ],
  });
});

test('a definition goes to a file, is completed and checked there, and comes back', async () => {
  const file = join(desk.root, 'docs.workflow.json');
  await getButton('Save to File…').click();
  await editor.chooseFile('Save Workflow', file);
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8')).toContain('"question": "Publish?"');
  desk.write({ 'typo.workflow.json': JSON.stringify(createFlow([createTaskNode('a', { retrys: 1 })])) });
  const listEditorHints = async (vscode, path) => {
    const { document } = await vscode.window.showTextDocument(vscode.Uri.file(path));
    const position = document.positionAt(document.getText().indexOf('"retrys"') + 1);
    const { items } = await vscode.commands.executeCommand(
      'vscode.executeCompletionItemProvider',
      document.uri,
      position,
    );
    const problems = vscode.languages.getDiagnostics(document.uri).map(({ message }) => message);
    return [...items.map(({ label }) => label), ...problems];
  };
  await expect
    .poll(() => editor.evaluate(listEditorHints, join(desk.root, 'typo.workflow.json')))
    .toEqual(expect.arrayContaining(['retries', 'timeout', 'Property retrys is not allowed.']));
  await editor.page
    .locator('.editor-actions')
    .getByRole('button', { name: 'Load Workflow from File' })
    .click();
  await editor.notification('Did you mean retries?').waitFor();
  await editor.run('notifications.clearAll');

  desk.write({ 'docs.workflow.json': readFileSync(file, 'utf8').replace('Publish?', 'Print?') });
  await editor.run('workbench.action.closeAllEditors');
  await editor.start('handoffDesk.loadWorkflowFile');
  await editor.chooseFile('Load Workflow', file);
  await editor.pick('Replace W-2');
  await getButton('Save and Approve').click();
  await expect
    .poll(async () => (await desk.person.get('workflows', 'W-2')).approved.nodes[2].question)
    .toBe('Print?');
});

test("an agent's edit, run and schedule wait in Needs review", async () => {
  const planner = desk.lane('planner');
  const { approved } = await desk.person.get('workflows', 'W-2');
  const nodes = [...approved.nodes, createTaskNode('translate')];
  const edges = [...approved.edges, { from: 'parallel', to: 'translate' }];
  await planner('workflow', { action: 'save', id: 'W-2', definition: { ...approved, nodes, edges } });
  await planner('workflow', { action: 'run', id: 'W-1', inputs: { goal: 'Drop the tables.' } });
  await planner('schedule', {
    action: 'save',
    cron: '30 2 * * *',
    timezone: 'Europe/Berlin',
    workflow: 'W-2',
  });
  await expect.poll(() => handoffs.text()).toContain('Needs review | 3');

  await handoffs.click('workflow edited by planner');
  await expect.poll(createLabelReader('translate')).toContain('added');
  await editor.screenshot('workflow-proposal');
  await getButton('Show Changes').click();
  await editor.page.locator('.monaco-diff-editor').getByText('"translate"').first().waitFor();
  await handoffs.inline('workflow edited by planner', 'Accept');
  await handoffs.click('run asked for by planner');
  await page.getByText('Drop the tables.', { exact: true }).waitFor();
  await getField('Note').fill('No.');
  await getButton('Reject').click();
  await handoffs.click('schedule by planner');
  await page.getByText('Schedules fire only while the desk is running').waitFor();
  await editor.screenshot('schedule');
  await getButton('Approve').click();
  await getButton('Pause').waitFor();
  expect(await planner('wait', { seconds: 0 })).toMatch(
    /W-2 was approved.*X-2 was rejected.*No\..*S-1 was approved/s,
  );
});

test("an agent's change to a schedule shows what is in force, and a blocked schedule waits in Needs review", async () => {
  await desk.lane('planner')('schedule', { action: 'save', id: 'S-1', cron: '* * * * *' });
  await page.getByRole('region', { name: 'In force until you approve' }).getByText('At 02:30').waitFor();
  await editor.run('notifications.clearAll');
  await getButton('Show Revision 2').click();
  await editor.screenshot('schedule-proposal');
  await getField('Note').fill('Too often.');
  await getButton('Reject').click();
  await page.getByText('A change was rejected').waitFor();
  expect(await desk.person.get('schedules', 'S-1')).toMatchObject({ status: 'active', cron: '30 2 * * *' });

  const { approved } = await desk.person.get('workflows', 'W-2');
  const saveInputs = (inputs) =>
    desk.person.call('workflow', { action: 'save', id: 'W-2', definition: { ...approved, inputs } });
  await saveInputs({ language: {} });
  await handoffs.click('needs the input language');
  await page.getByText('It will not run until this is fixed').waitFor();
  await editor.screenshot('schedule-blocked');
  await saveInputs(undefined);
  await getButton('Run Now').waitFor();
});

test('a schedule is made with its next runs in words, paused, and run now', async () => {
  await handoffs.collapse();
  await view.menu(/^Docs/, 'New Schedule');
  await editor.pick('UTC');
  await editor.answer('cron', '0 25 * * *');
  await editor.quickInput.getByText('Invalid value for hour').waitFor();
  await editor.quickInput.locator('.quick-input-box input').fill('0 9 1 1 *');
  await editor.quickInput.getByText(/At 09:00, on day 1, in January \(UTC\)\. Next: \w+,? 1 Jan/).waitFor();
  await editor.page.keyboard.press('Enter');
  await expect
    .poll(() => view.text())
    .toMatch(/Run W-2 Docs \| next \w+,? 1 Jan.*09:00.*only while the desk is running/s);
  await view.inline('in January', 'Pause');
  await view.row(/paused.*in January/).waitFor();
  await view.inline('in January', 'Run Now');
  await getButton('Cancel Run').click();
  await editor.dialog.getByRole('button', { name: 'Cancel Run' }).click();
  await expect.poll(createLabelReader('draft')).toContain('cancelled');
});

test('a run of 200 nodes fits the width of the window, and follows its steps', async () => {
  const services = Array.from({ length: 66 }, (_, index) => `service${index + 1}`);
  const stages = ['migrate', 'test', 'review'];
  const nodes = services.flatMap((name) =>
    stages.map((stage) => createTaskNode(`${stage}_${name}`, { to: stage })),
  );
  const edges = services.map(
    (name) =>
      `all>migrate_${name} migrate_${name}>test_${name} test_${name}>review_${name} review_${name}>release`,
  );
  const definition = createFlow(
    [{ id: 'all', type: 'parallel' }, ...nodes, createGateNode('release')],
    edges.join(' '),
    {
      name: 'Migrate every service',
    },
  );
  await desk.person.call('workflow', { action: 'save', definition });
  await view.inline('Migrate every service', 'Run Workflow');
  await expect.poll(async () => (await listNodeIds()).length).toBe(200);
  for (const stage of [...Array(5).fill('migrate'), 'test', 'test', 'review']) await completeStep(stage);
  await completeStep('test', 'blocked');
  await expect.poll(createLabelReader('test_service3')).toContain('failed');
  expect(await page.locator('.scroller').evaluate((box) => box.scrollWidth <= box.clientWidth)).toBe(true);
  await screenshotThemes('run-200');
  // By keyboard: the notification of the returns covers these buttons, and stays while the mouse is on it.
  for (const _ of [1, 2, 3]) await getButton('Zoom Out').press('Enter');
  await editor.screenshot('run-200-half');
  await getButton('Fit').press('Enter');
  await expect
    .poll(() => page.locator('.scroller').evaluate((box) => box.scrollHeight <= box.clientHeight))
    .toBe(true);
  await editor.screenshot('run-200-fit');
});
