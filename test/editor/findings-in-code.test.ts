import { expect, test } from 'vitest';
import { addWorktree, createNumberedLines, completeHandoff } from '../support/work.ts';
import { openEditor } from './harness/index.ts';
import { screenshotEachTheme, locateReviewPage } from './harness/review.ts';

const editor = await openEditor({ 'src/a.txt': createNumberedLines(12) });
const { desk, page } = editor;
const findings = editor.view('Findings');
const worktree = addWorktree(desk, 'api');
const [coder, reviewer] = [desk.lane('coder', { cwd: worktree.root }), desk.lane('reviewer')];
const getThread = (text) => page.locator('.review-widget:visible').filter({ hasText: text });
const HOSTILE =
  '[run](command:workbench.action.closeWindow) ![x](https://example.invalid/x.png) <b>b</b> $(bug)';

const listProblems = async () => {
  const diagnostics = await editor.evaluate(({ languages }) =>
    languages
      .getDiagnostics()
      .flatMap(([uri, list]) =>
        list.map(
          ({ code, range, severity, message }) =>
            `${code} ${uri.fsPath}:${range.start.line + 1} ${severity} ${message}`,
        ),
      ),
  );
  return diagnostics.map((problem) => problem.replace(worktree.root, 'api')).sort();
};

test("findings are problems in the author's worktree, and follow their lines on disk", async () => {
  await completeHandoff(desk, () => worktree.write({ 'src/a.txt': createNumberedLines(14) }), {
    cwd: worktree.root,
  });
  await reviewer('review', {
    subject: 'H-1',
    verdict: 'request_changes',
    findings: [
      {
        severity: 'high',
        title: 'Leaks the token',
        file: 'src/a.txt',
        line: 4,
        detail: HOSTILE,
        fix: 'Mask it.',
      },
      { severity: 'medium', title: 'No test', file: 'src/a.txt', line: 9 },
      { severity: 'low', title: 'Typo', file: 'src/a.txt', line: 13 },
    ],
  });
  await expect
    .poll(listProblems)
    .toEqual([
      'F-1 api/src/a.txt:4 0 Leaks the token',
      'F-2 api/src/a.txt:9 1 No test',
      'F-3 api/src/a.txt:13 2 Typo',
    ]);
  await expect
    .poll(
      () => (
        worktree.write({
          'src/a.txt': `new\nnew\n${createNumberedLines(14).replace('this is line 13\n', '')}`,
        }),
        listProblems()
      ),
      { interval: 1000 },
    )
    .toEqual([
      'F-1 api/src/a.txt:6 0 Leaks the token',
      'F-2 api/src/a.txt:11 1 No test',
      'F-3 api/src/a.txt:15 2 Typo (outdated)',
    ]);
  await expect.poll(() => findings.row('Typo').innerText()).toContain('outdated');
});

test('a thread opens at its line, stays inert, follows typing and carries replies both ways', async () => {
  await findings.click('Leaks the token');
  await getThread('Leaks the token').getByText(HOSTILE).waitFor();
  expect(await editor.activeEditor()).toMatchObject({ path: worktree.path('src/a.txt'), lines: [6, 6] });
  expect(await getThread('Leaks').locator('.comment-body').locator('a, img, b, .codicon').count()).toBe(0);

  await editor.evaluate((vscode) =>
    vscode.window.activeTextEditor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'typed\n')),
  );
  await expect.poll(listProblems).toContain('F-1 api/src/a.txt:7 0 Leaks the token');
  await editor.run('workbench.action.files.save');

  await getThread('Leaks').getByRole('button', { name: 'Reply…' }).click();
  await page.keyboard.insertText('In the log too.');
  await getThread('Leaks')
    .getByRole('button', { name: /^Reply(?!…)/ })
    .click();
  await getThread('Leaks').locator('.comment-body').getByText('In the log too.').waitFor();
  expect(await coder('wait', { seconds: 0 })).toContain('In the log too.');
  await coder('update', { id: 'F-1', status: 'fixed', note: 'Masked in both.' });
  await getThread('Masked in both.')
    .getByText(`At commit ${worktree.git('rev-parse', 'HEAD').slice(0, 10)}`)
    .waitFor();
  await screenshotEachTheme(editor, 'finding-thread');
  await getThread('Leaks')
    .getByRole('button', { name: /^Resolve/ })
    .click();
  await expect.poll(() => desk.person.get('findings', 'F-1')).toMatchObject({ status: 'verified' });
  expect(await listProblems()).toHaveLength(2);
});

test('selected findings are handed off to fix', async () => {
  const { button, field, card } = locateReviewPage(editor);
  await findings.click('No test');
  await findings.click('Typo', { modifiers: ['Control'] });
  await findings.menu('Typo', 'Hand Off to Fix');
  await expect.poll(() => field('To').inputValue()).toBe('coder');
  await editor.screenshot('compose-fix');
  await button('Hand Off').click();
  await card('Chain').waitFor();
  const taken = await coder('handoff_take');
  expect(taken).toContain('Fix 2 findings in src/a.txt');
  expect(taken).toMatch(/F-2 medium open[^]*F-3 low open/);
});

test('the diff shows them too, and they move to this worktree when theirs is removed', async () => {
  await editor.view('Handoffs').menu('Make short', 'Open Changes');
  await page.locator('.multiDiffEditor .review-widget').getByText('Typo').waitFor();
  await editor.run('workbench.action.closeAllEditors');
  desk.git('worktree', 'remove', '--force', worktree.root);
  await expect.poll(listProblems).toContain(`F-2 ${desk.path('src/a.txt')}:9 1 No test`);
});
