import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createBrief } from '../support/desk.ts';
import { addWorktree, createNumberedLines, completeHandoff } from '../support/work.ts';
import { openEditor } from './harness/index.ts';
import { addLineComment, screenshotEachTheme, locateReviewPage } from './harness/review.ts';

const editor = await openEditor({
  'src/links.ts': createNumberedLines(12),
  'src/old.ts': 'old\n',
  'plan.md': 'one\ntwo\nthree\n',
});
const { desk, page } = editor;
const { card, button, field, show } = locateReviewPage(editor);
const planner = desk.lane('planner');
const getHandoff = (id) => desk.person.get('handoffs', id);
const worktree = addWorktree(desk, 'api');
const worktreeOptions = { id: 'H-1', cwd: worktree.root };

test('a revised brief shows what changed, and is accepted by keyboard alone', async () => {
  await planner(
    'handoff_send',
    createBrief('coder', { output: 'The change, with a **test**.', artifacts: ['plan.md'] }),
  );
  await expect.poll(editor.badge).toBe(1);
  await page.keyboard.press('Control+Alt+j');
  await card('Brief').locator('.strong', { hasText: '**test**' }).waitFor();
  await planner('update', {
    id: 'H-1',
    status: 'revised',
    note: 'Say when.',
    objective: 'Make short links expire after 30 days.',
  });
  await expect
    .poll(() => card('What changed in the brief').locator('ins').allTextContents())
    .toEqual([' after 30 days']);
  expect(await card('Tokens').innerText()).toMatch(/\d+ of 2,000 allowed/);
  await button('Show Changes').click();
  await button('Accept').waitFor();
  await editor.screenshot('review-brief');
  await page.keyboard.press('Control+Enter');
  await expect.poll(() => getHandoff('H-1')).toMatchObject({ status: 'accepted', revision: 2 });
});

test('a return appears live, with what really changed', async () => {
  await completeHandoff(
    desk,
    () => {
      worktree.write({
        'src/links.ts': createNumberedLines(12).replace('this is line 5', 'const days = 30;'),
      });
      worktree.commit('Expire links');
      worktree.write({ 'src/extra.ts': 'export const debug = true;\n', '.env': 'KEY=1\n' });
      rmSync(worktree.path('src/old.ts'));
    },
    {
      ...worktreeOptions,
      summary: 'Links now expire; see `src/links.ts`. I removed old.ts.',
      decisions: ['Expired links answer 410.'],
      failed: ['A timer per link used too much memory.'],
      questions: ['Should owners be told?'],
      checks: ['`npm test`: 12 passed'],
    },
  );
  await card('Return').getByText('Should owners be told?').waitFor();
  const rows = await card('Changes').locator('li:has(.letter)').allInnerTexts();
  expect(rows.map((row) => row.replaceAll(/\s+/g, ' '))).toEqual([
    'A src/extra.ts not mentioned +1 −0',
    'M src/links.ts +1 −1',
    'D src/old.ts +0 −1',
  ]);
  expect(await card('Changes').innerText()).toContain('may hold secrets: .env');
  expect(await card('Timeline').innerText()).toMatch(
    /planner sent it[^]*You accepted it[^]*coder returned it/,
  );
  await screenshotEachTheme(editor, 'review-return');
});

test('the diff is as it was returned, and it and an artifact take comments', async () => {
  worktree.write({
    'src/links.ts': `// later work\n${createNumberedLines(12).replace('this is line 5', 'const days = 30;')}`,
  });
  await button('Open Diff').click();
  await expect.poll(() => page.locator('.multiDiffEntry:visible').count()).toBe(3);
  await addLineComment(editor, 'const days = 30;', 'Read this from the settings.');
  await editor.screenshot('review-diff');
  expect(await page.locator('.multiDiffEditor').innerText()).not.toContain('later');

  await show('Make short');
  await button('plan.md').click();
  await addLineComment(editor, 'two', 'Drop');
  const thread = page.locator('.review-widget:visible');
  await thread.locator('.comment-body').hover();
  await thread.getByRole('button', { name: 'Edit Comment' }).click();
  await thread.locator('.edit-textarea .view-line').click();
  await page.keyboard.press('End');
  await page.keyboard.insertText(' this step.');
  await thread.getByRole('button', { name: /^Save/ }).click();
  await expect
    .poll(async () => (await desk.person.call('comments', {})).items.at(-1)?.text)
    .toBe('Drop this step.');
  await editor.run('workbench.action.closePanel');
});

test('a draft outlives its tab and a reload, and its re-brief sends the comments', async () => {
  await show('Make short');
  await button('Re-brief with 2 comments').click();
  await field('Note').fill('Nearly there.');
  await editor.run('workbench.action.closeAllEditors');
  await show('Make short');
  await expect.poll(() => field('Note').inputValue()).toBe('Nearly there.');
  await editor.reload();
  await expect.poll(() => field('Note').inputValue()).toBe('Nearly there.');
  await editor.screenshot('review-rebrief');
  await field('Note').press('Control+Enter');
  await expect.poll(() => getHandoff('H-1')).toMatchObject({ status: 'accepted', revision: 3 });
  expect((await desk.person.list('findings')).items).toMatchObject([
    { file: 'plan.md', line: 2, title: 'Drop this step.', assignee: 'coder' },
    { file: 'src/links.ts', line: 5, title: 'Read this from the settings.', worktree: worktree.root },
  ]);
});

test('the next return shows its own round, and Review With… gives a reviewer the diff', async () => {
  await completeHandoff(
    desk,
    () => worktree.write({ 'src/extra.ts': 'export const debug = false;\n' }),
    worktreeOptions,
  );
  await button('Since Last Return').click();
  await page.locator('.multiDiffEditor').getByText('false').waitFor();
  // links.ts was edited after the first return too, before this round was taken.
  await expect.poll(() => page.locator('.multiDiffEntry:visible').count()).toBe(2);

  await show('Make short');
  await card('Return').getByText('Before that: done by coder').click();
  await expect.poll(() => card('Return').getByText('Summary').filter({ visible: true }).count()).toBe(2);
  await editor.screenshot('review-earlier-return');
  await button('Review With…').click();
  await editor.pick('reviewer');
  await card('Attached changes by coder for H-1').getByText('src/extra.ts').waitFor();
  const reviewer = desk.lane('reviewer');
  expect(await reviewer('handoff_take')).toContain(`in worktree ${worktree.root}`);
  await reviewer('review', { verdict: 'approve', findings: [] });
  await reviewer('handoff_return', { id: 'H-2', status: 'done', summary: 'Looks right.' });
  await card('Chain').getByRole('button', { name: /^H-1/ }).click();
  await card('Findings').getByText('reviewer approved').waitFor();
});

test('one sign-off takes the whole chain, and asks about comments that were not sent', async () => {
  await desk.person.call('comment_add', { handoff: 'H-1', on: 'A-1', line: 1, text: 'Hm.' });
  await button('Sign Off Chain (2)').scrollIntoViewIfNeeded();
  await editor.screenshot('review-chain');
  await button('Sign Off Chain (2)').click();
  await editor.dialog.getByRole('button', { name: 'Sign Off Chain' }).click();
  await editor.dialog.getByText('H-1 has 1 comment that coder has not seen').waitFor();
  await editor.screenshot('review-unsent-comments');
  await editor.dialog.getByRole('button', { name: 'Discard and Sign Off' }).click();
  await expect.poll(editor.badge).toBe(0);
  expect((await desk.person.list('handoffs')).items.map(({ stage }) => stage)).toEqual([
    'history',
    'history',
  ]);
});

test('a hostile brief stays inert and legible, and keys reject it and move the next', async () => {
  const hostile = [
    '<img src=x onerror="document.title=1"><script>alert(1)</script> $(bug) <b>bold?</b>',
    '[run](command:workbench.action.closeWindow) ![pixel](https://example.invalid/pixel.png)',
    'שלום, זהו תדריך מימין לשמאל. مرحبا بالعالم',
  ].join('\n\n');
  await planner('handoff_send', createBrief('coder', { objective: hostile, boundaries: 'x'.repeat(5000) }));
  await planner('handoff_send', createBrief('coder', { objective: 'Write the docs.' }));
  await editor.run('handoffDesk.reviewNext');
  await card('Brief').getByText('<script>alert(1)</script>').waitFor();
  const main = editor.webview().locator('main');
  expect(await main.locator('img, script, a[href^="command:"], .codicon-bug').count()).toBe(0);
  expect(await main.evaluate(({ ownerDocument: { body } }) => body.scrollWidth - body.clientWidth)).toBe(0);
  expect(await editor.view('Handoffs').pane.locator('.label-description .codicon').count()).toBe(0);
  await editor.sidebarWidth(180);
  await screenshotEachTheme(editor, 'review-hostile');
  await editor.sidebarWidth(300);
  await card('Brief').getByText('(command:workbench.action.closeWindow)').waitFor();

  await editor.run('workbench.action.focusActiveEditorGroup');
  await main.locator('h1').click();
  await page.keyboard.press('x');
  await field('Reason').fill('Unreadable.');
  await page.keyboard.press('Control+Enter');
  await main.getByText('Rejected:').waitFor();
  await page.keyboard.press('n');
  await card('Brief').getByText('Write the docs.').waitFor();
  // The editor hands the page the focus anew, a moment after it shows the next handoff.
  await expect
    .poll(async () => (await field('To').isVisible()) || page.keyboard.press('r'), { interval: 1000 })
    .toBe(true);
  await field('To').fill('writer');
  await page.keyboard.press('Control+Enter');
  await expect.poll(() => getHandoff('H-4')).toMatchObject({ status: 'accepted', to: 'writer' });
});

test('a diff of 500 files opens', async () => {
  const files = Array.from({ length: 500 }, (_, index) => `many/file-${index}.txt`);
  desk.write(Object.fromEntries(files.map((file) => [file, createNumberedLines(40)])));
  desk.commit('Many');
  const changeFiles = () =>
    desk.write(Object.fromEntries(files.map((file) => [file, `${createNumberedLines(40)}in ${file}\n`])));
  await completeHandoff(desk, changeFiles, { id: 'H-4', name: 'writer' });
  await button('Show all 500 files').waitFor();
  await button('Open Diff').click();
  await page.locator('.multiDiffEditor').getByText('many/file-0.txt').waitFor({ timeout: 90_000 });
  expect(await page.locator('.tab.active').innerText()).toContain('500 files');
  await editor.screenshot('review-500');
});
