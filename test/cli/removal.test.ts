import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openTestDesk, createTestDesk } from '../support/desk.ts';
import { LAYOUTS } from '../support/layouts.ts';
import { runInTerminal } from '../support/terminal.ts';
import { addWorktree, completeHandoff } from '../support/work.ts';
import { setGitIdentity } from '../support/worktrees.ts';

const hasTerminal = process.platform === 'linux';

async function returnWork(desk, main, files) {
  const side = addWorktree(setGitIdentity(main), 'side');
  await completeHandoff(desk, () => side.write(files), { cwd: side.root });
  return side;
}

test.runIf(hasTerminal)('every ignored file is named before the answer that deletes it', async () => {
  const desk = createTestDesk({ '.gitignore': '*.db\n' });
  const ignored = Array.from({ length: 12 }, (_, index) => `data-${index}.db`);
  const files = Object.fromEntries([...ignored, 'a.txt'].map((name) => [name, 'content\n']));
  const side = await returnWork(desk, desk, files);
  const { stdout } = await desk.cli(['merge', 'H-1', '--remove-worktree', '--dry-run']);
  for (const name of ignored) expect(stdout).toContain(`  ${name} (ignored)\n`);

  const terminal = runInTerminal('merge H-1 --remove-worktree', { cwd: desk.root });
  await terminal.shows('data-9.db (ignored)');
  await terminal.shows('Go ahead?');
  side.write({ 'late.db': 'content\n' });
  await terminal.answer('Go ahead?', 'y');
  await terminal.shows('late.db (ignored)');
  await terminal.answer(`Remove the worktree ${side.root}?`, 'n');
  expect(await terminal.ended()).toMatchObject({ code: 0 });
  expect(existsSync(side.path('late.db'))).toBe(true);
});

test.each(['a bare clone behind a .git file', 'a bare clone that contains its worktrees'])(
  'in %s, the worktree is removed and its lane closed',
  async (layout) => {
    const { main } = LAYOUTS[layout]();
    const desk = openTestDesk(main.root);
    const side = await returnWork(desk, main, { 'a.txt': 'two\n' });
    const result = await desk.cli(['merge', 'H-1', '--remove-worktree'], { env: desk.personEnv() });
    expect([result.code, result.stderr, existsSync(side.root)]).toEqual([0, '', false]);
    expect((await desk.person.list('lanes')).items).toMatchObject([
      { status: 'closed', worktree: main.root },
    ]);
  },
);

test.runIf(hasTerminal)('closing a lane names its unmerged and uncommitted work first', async () => {
  const desk = createTestDesk();
  const side = await returnWork(desk, desk, { 'a.txt': 'one\n' });
  side.commit('Add a');
  side.write({ 'b.txt': 'two\n' });
  const warning = 'coder has 1 commit that main does not have and 1 uncommitted file (b.txt).';
  const terminal = runInTerminal('lane close coder', { cwd: desk.root });
  await terminal.shows(warning);
  await terminal.answer('Close coder?', 'n');
  expect(await terminal.ended()).toMatchObject({ code: 1 });
  expect((await desk.cli(['lane', 'close', 'coder'], { env: desk.personEnv() })).stdout).toContain(warning);
});
