import { readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createBrief } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';

const SOURCE = 'one\nconst refreshToken = 2;\nthree\n';
const editor = await openEditor({ 'src/café links.ts': SOURCE, 'src/other.ts': '', 'notes.txt': 'kept\n' });
const { desk } = editor;
const [handoffs, lanes, tasks] = ['Handoffs', 'Lanes', 'Tasks'].map((title) => editor.view(title));
const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
const getButton = (name) => editor.webview().getByRole('button', { name });
const getField = (name) => editor.webview().getByRole('textbox', { name });
const getHomePath = (name) => `${editor.env.HOME}/${name}`;

test('the person opens a task on a folder that has no desk yet', async () => {
  await editor.view('Findings').collapse();
  await tasks.pane.getByRole('button', { name: 'New Task' }).last().click();
  await editor.answer('New Task', 'Ship expiry');
  await expect.poll(() => tasks.text()).toBe('Ship expiry | T-1');
});

test('a handoff shows its pinned note, and tells when the person has corrected it', async () => {
  await planner('join', { task: 'T-1' });
  await coder('join', { task: 'T-1' });
  await planner('record', { kind: 'note', key: 'plan/api', text: 'Links live **30** days.' });
  await planner(
    'handoff_send',
    createBrief('coder', { context: ['plan/'], artifacts: ['src/café links.ts:2', 'notes.txt'] }),
  );
  await handoffs.click('plan/api v1');
  await getButton('Correct').click();
  await getField('Text').fill('Links live 7 days.\n\nNo exceptions.');
  await getButton('Save Correction').click();
  await editor.webview().getByText('corrected by you').waitFor();
  expect(await planner('get', { id: 'planner', key: 'plan/api' })).toContain(
    'Links live 7 days.\n\nNo exceptions.',
  );
  await expect.poll(() => handoffs.text()).toContain('plan/api v1 | a newer version exists');
  await expect.poll(() => tasks.text()).toMatch(/Context notes \| 1\n +plan\/api \| planner · v2/);
});

test('saving a linked file marks its row, and saving it as it was clears the mark', async () => {
  const saveNotes = (text) =>
    editor.evaluate(
      async (vscode, [path, content]) => {
        const document = await vscode.workspace.openTextDocument(path);
        const edit = new vscode.WorkspaceEdit();
        edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), content);
        await vscode.workspace.applyEdit(edit);
        await document.save();
      },
      [desk.path('notes.txt'), text],
    );
  await saveNotes('edited\n');
  await expect.poll(() => handoffs.text()).toContain('notes.txt | changed since it was linked');
  await saveNotes('kept\n');
  await expect.poll(() => handoffs.text()).not.toContain('changed since it was linked');
});

test('a changed file opens as it was pinned, read-only, and compares with the live one', async () => {
  desk.write({ 'src/café links.ts': `zero\n${SOURCE}` });
  await handoffs.click('café links.ts');
  await expect
    .poll(() => editor.activeEditor())
    .toMatchObject({ scheme: 'handoff-desk-artifact', text: SOURCE, lines: [2, 2] });
  expect(
    await editor.evaluate((vscode) => vscode.workspace.fs.isWritableFileSystem('handoff-desk-artifact')),
  ).toBe(false);
  await expect.poll(() => handoffs.text()).toContain('changed since it was linked');
  await editor.notification('has changed since').getByRole('button', { name: 'Compare' }).click();
  await editor.page.getByRole('tab', { name: 'pinned ↔ live' }).waitFor();
});

test('a deleted file still opens', async () => {
  rmSync(desk.path('notes.txt'));
  await handoffs.click('notes.txt');
  await expect.poll(() => editor.activeEditor()).toMatchObject({ text: 'kept\n' });
  await editor.notification('was deleted since').waitFor();
  await editor.run('notifications.clearAll');
});

test('Search Desk finds part of an identifier and opens its line, and takes an id', async () => {
  await editor.start('handoffDesk.search');
  await editor.quickInput.getByRole('textbox').fill('refresh "(');
  await editor.pick('const refreshToken');
  await expect.poll(() => editor.activeEditor()).toMatchObject({ text: SOURCE, lines: [2, 2] });
  await editor.run('notifications.clearAll');
  await editor.start('handoffDesk.search');
  await editor.quickInput.getByRole('textbox').fill('t-1');
  await editor.pick('open by id');
  await editor.webview().getByRole('heading', { name: 'Ship expiry' }).waitFor();
});

test('a blocker counts in the badge, and is answered from its row', async () => {
  await coder('record', { kind: 'blocker', text: 'Which database?' });
  await expect.poll(editor.badge).toBe(2);
  await expect
    .poll(() => handoffs.text())
    .toMatch(/Needs review \| 2\n[^]*coder is blocked \| Which database\?/);
  await handoffs.inline('Which database?', 'Answer');
  await editor.answer('Answer coder', 'SQLite');
  expect(await coder('wait')).toContain('Answer: SQLite');
  await expect.poll(editor.badge).toBe(1);
});

test('conflicting decisions are one question, which the person settles for both lanes', async () => {
  await planner('record', { kind: 'decision', key: 'status', text: 'Answer 404.' });
  await coder('record', { kind: 'decision', key: 'status', text: 'Answer 410.' });
  await expect.poll(editor.badge).toBe(2);
  await handoffs.inline('Conflict: status', 'Settle');
  await editor.webview().getByRole('region', { name: 'planner decided' }).getByRole('button').click();
  await expect.poll(editor.badge).toBe(1);
  for (const lane of [planner, coder]) expect(await lane('wait')).toMatch(/settled status[^]*Answer 404/);
});

test('the person adds a next action and messages a lane', async () => {
  await tasks.inline('Ship expiry', 'Add Record');
  await editor.webview().getByLabel('Kind').selectOption('action');
  await getField('Text').fill('Write the changelog');
  await getButton('Add').click();
  await tasks.row('Write the changelog').waitFor();
  expect(await coder('wait')).toContain('Write the changelog');
  await tasks.inline('Ship expiry', 'Add Record');
  await editor.webview().getByLabel('Kind').selectOption('message');
  await editor.webview().getByLabel('To', { exact: true }).selectOption('coder');
  await getField('Text').fill('Mind the\nclock.');
  await getField('Text').press('Control+Enter');
  expect(await coder('wait')).toMatch(/Mind the\s+clock\./);
});

test('a claimed file has a badge in the Explorer until the task closes, by an override', async () => {
  await coder('claim', { paths: ['src/caf*'] });
  await editor.evaluate(
    (vscode, path) => vscode.commands.executeCommand('revealInExplorer', vscode.Uri.file(path)),
    desk.path('src/other.ts'),
  );
  const claimed = editor.page.locator('.explorer-folders-view [aria-label*="Claimed by coder"]');
  await expect.poll(() => claimed.allTextContents()).toEqual(['café links.ts']);

  await editor.run('workbench.view.extension.handoffDesk');
  await tasks.inline('Ship expiry', 'Close Task');
  const check = editor.webview().getByRole('region', { name: 'Close check' });
  await expect.poll(() => check.innerText()).toMatch(/H-1[^]*Write the changelog[^]*Uncommitted changes/);
  await getButton('Close Anyway').click();
  await getField('Reason').fill('Dropped from the release');
  await getButton('Close Task').click();
  await expect.poll(() => tasks.text()).toBe('History');
  expect((await desk.person.get('tasks', 'T-1')).closingNote).toBe('Dropped from the release');
  await editor.run('workbench.view.explorer');
  await editor.page.getByRole('treeitem', { name: 'café links.ts' }).waitFor();
  await expect.poll(() => claimed.count()).toBe(0);
  await editor.run('workbench.view.extension.handoffDesk');
});

test("the person releases one lane's claim and leaves another's on the same path", async () => {
  for (const lane of [planner, coder]) await lane('claim', { paths: ['src/other.ts'] });
  await tasks.inline('coder until', 'Release');
  await expect
    .poll(async () => (await desk.person.list('claims')).items.map(({ lane }) => lane))
    .toEqual(['planner']);
});

test('a lane past its threshold shows compaction advice, and an invalid threshold is reported', async () => {
  desk.write({ '.agentic-overlay.json': '{"compaction":{"thresholds":{"tokens":5,"chars":"many"}}}' });
  await planner('record', { kind: 'note', text: 'Anything.' });
  await expect.poll(() => lanes.text()).toMatch(/planner \| working · compaction advised/);
  await expect.poll(() => lanes.text()).toContain('Skipped invalid chars threshold');
});

test('a budget is typed as people write numbers', async () => {
  await editor.start('handoffDesk.setBudgets');
  await editor.pick('A return');
  await editor.answer('Tokens for a return', '3,500');
  await expect
    .poll(async () => (await desk.person.call('overview', {})).budgets)
    .toEqual({ brief: 2000, return: 3500 });
});

test('the rows of a group that was just opened answer to their menus', async () => {
  await desk.person.call('reject', { id: 'H-1', reason: 'Dropped' });
  for (let round = 0; round < 2; round++) {
    await tasks.toggle('History');
    await tasks.menu('Ship expiry', 'as Markdown');
    await editor.quickInput.filter({ hasText: 'as Markdown' }).locator('.monaco-list-row').first().waitFor();
    await editor.page.keyboard.press('Escape');
    await tasks.toggle('History');
    await planner('record', { kind: 'note', key: 'round', text: `Round ${round}.` });
  }
});

test('a task is exported as Markdown, archived and imported, and the desk is exported', async () => {
  await tasks.toggle('History');
  await tasks.menu('Ship expiry', 'as Markdown');
  await editor.chooseFile('as Markdown', getHomePath('task.md'));
  await editor.notification('Exported T-1').waitFor();
  expect(readFileSync(getHomePath('task.md'), 'utf8')).toContain('Ship expiry');

  await tasks.click('Ship expiry');
  const heading = editor.webview().getByRole('heading', { name: 'Ship expiry' });
  await heading.waitFor();
  await tasks.menu('Ship expiry', 'Archive Task');
  await editor.chooseFile('Archive T-1', getHomePath('old.handoffs'));
  await expect.poll(() => tasks.text()).not.toContain('History');
  await editor.webview().getByText('T-1 is no longer on this desk.').waitFor();
  expect(await editor.webview().getByRole('button').count()).toBe(0);

  await editor.start('handoffDesk.import');
  await editor.chooseFile('Import', getHomePath('old.handoffs'));
  await editor.dialog.getByRole('button', { name: 'Import' }).click();
  await expect.poll(() => tasks.text()).toContain('History');
  await heading.waitFor();

  await editor.start('handoffDesk.exportDesk');
  await editor.chooseFile('Export Desk', getHomePath('all.handoffs'));
  await editor.notification('all.handoffs').waitFor();
});

test('conflicts under one key in two tasks are two rows, and Accept asks about unsent comments', async () => {
  const taskIds = [];
  for (const text of ['Billing', 'Search']) {
    const { id: task } = await desk.person.call('record', { kind: 'task', text });
    taskIds.unshift(task);
    for (const name of ['api', 'ui'])
      await desk.lane(name)('record', { kind: 'decision', key: 'db', text: name, task });
  }
  await handoffs.expand();
  for (const task of taskIds) await handoffs.row(`api against ui · ${task}`).waitFor();
  await handoffs.click(`api against ui · ${taskIds[0]}`);
  await editor
    .webview()
    .getByRole('region', { name: `api decided in ${taskIds[0]}` })
    .waitFor();

  desk.write({ 'spec.md': 'Drop the table.\n' });
  const sent = createBrief('dba', { objective: 'Follow the spec.', artifacts: 'spec.md' });
  const [{ id }] = (await desk.lane('api').client.call('handoff_send', sent)).items;
  const [artifact] = (await desk.person.get('handoffs', id)).artifacts;
  await desk.person.call('comment_add', { handoff: id, on: artifact.id, line: 1, text: 'Keep a backup.' });
  await handoffs.inline('Follow the spec.', 'Accept');
  await editor.dialog.getByText('spec.md:1 Keep a backup.').waitFor();
  await editor.screenshot('accept-unsent-comments');
  await editor.dialog.getByRole('button', { name: 'Accept with Comments' }).click();
  await expect.poll(async () => (await desk.person.get('handoffs', id)).status).toBe('accepted');
  expect(await desk.lane('dba')('handoff_take')).toContain('Keep a backup.');
});
