import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GITHUB_TOKEN } from '../support/credentials.ts';
import { createBrief } from '../support/desk.ts';
import {
  getRepositoryFingerprint,
  setGitIdentity,
  createLaneWorktree,
  createTenLines,
  readRepositoryFile,
} from '../support/worktrees.ts';
import { openEditor } from './harness/index.ts';

const editor = await openEditor({ 'src/cart.ts': createTenLines(), 'README.md': '# Shop\n' });
const desk = setGitIdentity(editor.desk);
const [lanes, handoffs] = [editor.view('Lanes'), editor.view('Handoffs')];

async function startLaneWork(name, objective) {
  const worktree = await createLaneWorktree(desk, name);
  const call = desk.lane(name, { cwd: worktree.root });
  const [{ id }] = (await desk.person.call('handoff_send', createBrief(name, { objective }))).items;
  await call('handoff_take');
  return { ...worktree, call, finish: (summary) => call('handoff_return', { id, status: 'done', summary }) };
}

const api = await startLaneWork('api', 'Add coupons to the cart.');
const ui = await startLaneWork('ui', 'Show the cart total.');

test('the Lanes view follows files and commits in other worktrees, and warns before a conflict', async () => {
  for (const view of ['Findings', 'Tasks']) await editor.view(view).collapse();
  await editor.sidebarWidth(420);
  api.write({ 'src/cart.ts': createTenLines({ 1: 'coupons' }), 'src/coupon.ts': 'export {};\n' });
  await expect.poll(() => lanes.text()).toContain('  2 changed files');
  api.commit('Add coupons');
  desk.commit('Meanwhile');
  await expect.poll(() => lanes.text()).toContain('  2 changed files | 1 ahead, 1 behind · main');

  ui.write({ 'src/cart.ts': createTenLines({ 10: 'total' }) });
  await expect.poll(() => lanes.text()).toContain('  Also changed by ui | src/cart.ts');
  ui.write({ 'src/cart.ts': createTenLines({ 1: 'total' }) });
  await expect.poll(() => lanes.text()).toContain('  Would conflict with api | src/cart.ts');
  expect(await lanes.text()).toContain('api | working · would conflict');

  await lanes.toggle('2 changed files');
  await lanes.click(/^cart\.ts/);
  await expect.poll(editor.activeEditor).toMatchObject({ text: createTenLines({ 1: 'coupons' }) });
  await editor.page.locator('.editor.original').getByText('line 1', { exact: true }).waitFor();
  await editor.screenshot('worktrees-lanes');
});

test('Sign Off and Merge does not merge over uncommitted work', async () => {
  api.write({ 'src/left-over.ts': 'export {};\n' });
  await api.finish('Coupons work.');
  desk.write({ 'README.md': 'Mine\n' });
  await handoffs.inline('you → api', 'Sign Off and Merge');
  await editor.notification('main has uncommitted work').waitFor();
  expect(readRepositoryFile(desk, 'src/cart.ts')).toBe(createTenLines());
  desk.commit('Keep mine');
  await editor.run('notifications.clearAll');
});

test('it shows its steps, merges, and offers to remove the worktree', async () => {
  await handoffs.inline('you → api', 'Sign Off and Merge');
  await editor.dialog.getByText('Commit 1 uncommitted file on desk-api: src/left-over.ts.').waitFor();
  await editor.screenshot('worktrees-merge');
  await editor.dialog.getByRole('button', { name: 'Sign Off and Merge' }).click();
  desk.write({ '.git/info/exclude': '*.db\n' });
  api.write({ 'orders.db': 'The only copy' });
  await editor.notification('desk-api is merged into main').getByText('Remove Worktree').click();
  await editor.dialog.getByText('orders.db (ignored)').waitFor();
  await editor.screenshot('worktrees-removal');
  await editor.dialog.getByRole('button', { name: 'Delete and Remove' }).click();
  await editor.notification('Removed').waitFor();
  expect([readRepositoryFile(desk, 'src/cart.ts'), existsSync(api.root)]).toEqual([
    createTenLines({ 1: 'coupons' }),
    false,
  ]);
  await expect.poll(() => lanes.text()).toContain('  Would conflict with main | src/cart.ts');
});

test('a conflict leaves the target as it was, and goes back to the lane', async () => {
  await ui.finish('The total shows.');
  const before = getRepositoryFingerprint(desk);
  await handoffs.inline('you → ui', 'Sign Off and Merge');
  await editor.dialog.getByText('Re-brief ui to resolve the conflicts in src/cart.ts.').waitFor();
  await editor.dialog.getByRole('button', { name: 'Re-brief' }).click();
  await editor.notification('main is as it was').waitFor();
  expect(getRepositoryFingerprint(desk)).toEqual(before);
  expect(await ui.call('handoff_take')).toContain('conflicts with main in:\n- src/cart.ts');
});

test('a commit after the return is offered for review, and then merged with an edited message', async () => {
  await editor.run('notifications.clearAll');
  const late = await startLaneWork('late', 'Round the total.');
  late.write({ 'src/round.ts': 'export {};\n' });
  await late.finish('Added src/round.ts.');
  late.write({ 'src/unseen.ts': 'export const unseen = true;\n' });
  late.git('add', 'src/unseen.ts');
  late.git('commit', '--quiet', '--message', 'Afterwards');
  await handoffs.inline('you → late', 'Sign Off and Merge');
  await editor.dialog.getByText('its diff does not show that: src/unseen.ts').waitFor();
  await editor.screenshot('worktrees-unreviewed');
  await editor.dialog.getByRole('button', { name: 'Review New Changes' }).click();
  await editor.page.getByText('unseen = true').waitFor();
  await editor.screenshot('worktrees-new-changes');
  expect(existsSync(desk.path('src/unseen.ts'))).toBe(false);

  await handoffs.inline('you → late', 'Sign Off and Merge');
  await editor.dialog.getByRole('button', { name: 'Edit Message…' }).click();
  await editor.page.locator('.quick-input-widget input').fill('SHOP-7 Round the total');
  await editor.page.keyboard.press('Enter');
  await editor.dialog.getByText('Use the commit message: SHOP-7 Round the total').waitFor();
  await editor.screenshot('worktrees-message');
  await editor.dialog.getByRole('button', { name: 'Sign Off and Merge' }).click();
  await editor.notification('desk-late is merged into main').waitFor();
  expect(desk.git('log', '-1', '--format=%s')).toBe('SHOP-7 Round the total');
  expect(existsSync(desk.path('src/unseen.ts'))).toBe(true);
});

test('work that was only signed off can still be merged from its page', async () => {
  await editor.run('notifications.clearAll');
  const docs = await startLaneWork('docs', 'Describe coupons.');
  docs.write({ 'COUPONS.md': '# Coupons\n' });
  await docs.finish('Written.');
  await handoffs.click('you → docs');
  await editor.webview().getByRole('button', { name: 'Sign Off and Merge…' }).waitFor();
  await editor.screenshot('worktrees-returned');
  await editor.webview().getByRole('button', { name: 'Sign Off', exact: true }).click();
  await editor.webview().getByRole('button', { name: 'Merge…', exact: true }).click();
  await editor.dialog.getByRole('button', { name: 'Merge', exact: true }).click();
  await editor.notification('desk-docs is merged into main').waitFor();
  expect(readRepositoryFile(desk, 'COUPONS.md')).toBe('# Coupons\n');
  await editor.webview().getByRole('region', { name: 'Timeline' }).getByText('You merged it').waitFor();
  expect(await editor.webview().getByRole('button', { name: 'Merge…' }).count()).toBe(0);
  await editor.screenshot('worktrees-merged');
});

test('a long list of deletions opens in a tab, and Keep keeps them', async () => {
  await editor.run('notifications.clearAll');
  const cache = await startLaneWork('cache', 'Add a cache.');
  cache.write({ 'cache.ts': `export const token = '${GITHUB_TOKEN}';\n` });
  for (let index = 0; index < 40; index++) cache.write({ [`shard-${index}.db`]: '' });
  await cache.finish('Added.');
  await handoffs.inline('you → cache', 'Sign Off and Merge');
  await editor.dialog.getByText('Add a credential to main, unmasked, at cache.ts:1.').waitFor();
  await editor.dialog.getByRole('button', { name: 'Sign Off and Merge' }).click();
  await editor.notification('desk-cache is merged into main').getByText('Remove Worktree').click();
  await expect.poll(editor.activeEditor).toMatchObject({ text: expect.stringContaining('shard-39.db') });
  await editor.screenshot('worktrees-removal-list');
  await editor.notification('the 40 items').getByText('Keep').click();
  await editor.notification('the 40 items').waitFor({ state: 'detached' });
  expect(existsSync(cache.path('shard-39.db'))).toBe(true);
});

test('Close Lane names the work that it would hide', async () => {
  await lanes.menu(/^ui/, 'Close Lane');
  await editor.dialog.getByText('that main does not have').waitFor();
  expect(await editor.notification('Canceled').count()).toBe(0);
  await editor.screenshot('worktrees-close-lane');
  await editor.dialog.getByRole('button', { name: 'Cancel', exact: true }).click();
  expect((await desk.person.list('lanes', { of: 'ui' })).items).toMatchObject([{ status: 'working' }]);
});

test('the person is told when a credential of theirs is masked', async () => {
  desk.person.identify({ via: 'editor' });
  await desk.person.call('record', { kind: 'note', text: `Deploy with ${GITHUB_TOKEN}` });
  await editor.notification('A credential was masked').waitFor();
});
