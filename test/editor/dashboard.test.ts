import { expect, test } from 'vitest';
import { createBrief } from '../support/desk.ts';
import { openEditor } from './harness/index.ts';

const editor = await openEditor({ 'plan.md': 'A line of the plan.\n'.repeat(40) });
const { desk } = editor;
const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
const getTile = (name) => editor.webview().locator('.tile').filter({ hasText: name });

test('the dashboard starts empty and fills in live', async () => {
  await editor.run('handoffDesk.showDashboard');
  await editor.webview().getByText('No handoff was sent').waitFor();
  for (const objective of ['Build it.', 'Drop it.'])
    await planner('handoff_send', createBrief('coder', { objective, artifacts: ['plan.md'] }));
  await desk.person.call('accept', { id: 'H-1' });
  await desk.person.call('reject', { id: 'H-2', reason: 'No.' });
  await coder('handoff_take');
  await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Built.' });
  await planner('review', { findings: [{ severity: 'high', title: 'Leak' }] });
  await editor.webview().getByRole('region', { name: 'Findings' }).waitFor();
  const row = editor.webview().getByRole('row', { name: 'planner → coder' });
  expect((await row.getByRole('button').allTextContents()).slice(0, 4)).toEqual(['2', '50%', '100%', '0%']);
  expect(await getTile('Accepted').getAttribute('title')).toContain('the share accepted');
});

test('the period outlives a reload', async () => {
  await editor.webview().getByLabel('Period').selectOption('7d');
  await editor.webview().getByText('per day').first().waitFor();
  await editor.reload();
  await editor.webview().getByText('per day').first().waitFor();
});

test('a figure leads to its handoffs', async () => {
  await getTile('Succeeded').click();
  await editor.quickInput.getByText('Returned (1)').waitFor();
  await editor.pick('Build it.');
  await editor.page.getByRole('tab', { name: 'H-1 Build it.' }).waitFor();
});

test('the walkthrough opens at the first call, with the steps ticked that are done', async () => {
  await editor.run('workbench.action.closeAllEditors');
  await editor.run('handoffDesk.showWalkthrough');
  const isTicked = (title) => () =>
    editor.page.locator('.getting-started-step', { hasText: title }).locator('.complete').count();
  for (const title of ['Connect your agents', 'Ask for a handoff', 'Accept, reject or re-brief'])
    await expect.poll(isTicked(title)).toBe(1);
  await editor.page.getByText('Connect your agents').click();
  await editor.webview().getByText('One desk for all your agents').waitFor();
  await editor.screenshot('walkthrough');
});
