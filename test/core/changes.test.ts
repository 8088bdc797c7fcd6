import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createBrief, openTestDesk, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { createRepository } from '../support/repository.ts';
import { formatFiles } from '../support/snapshots.ts';
import { addWorktree, createNumberedLines, completeHandoff } from '../support/work.ts';

describe('a return', () => {
  test('captures commits and staged, unstaged, new, deleted and renamed files, and leaves git alone', async () => {
    const desk = createTestDesk({
      '.gitignore': 'out/\n',
      'committed.ts': 'a\n',
      'staged.ts': 'a\n',
      'un staged é.ts': 'a\n',
      'gone.ts': 'nothing like the others\n',
      'old.ts': createNumberedLines(20),
      'mine.ts': 'a\n',
      'shared.ts': 'a\n',
    });
    desk.write({ 'mine.ts': 'the person was here\n', 'shared.ts': 'a\nperson\n', 'scratch.txt': 'x\n' });
    const readGitState = () => [
      fs.readFileSync(desk.path('.git/index')).toString('base64'),
      desk.git('for-each-ref'),
      desk.git('count-objects'),
    ];
    let before;
    const { changes } = await completeHandoff(desk, () => {
      desk.write({ 'committed.ts': 'b\n' });
      desk.git('commit', '--quiet', '--message', 'Change one', 'committed.ts');
      desk.write({ 'staged.ts': 'b\n' });
      desk.git('add', 'staged.ts');
      desk.write({ 'un staged é.ts': 'b\n', 'shared.ts': 'a\nperson\ncoder\n', 'new/file.ts': 'new\n' });
      desk.write({ 'out/bundle.js': 'ignored', '.env': 'TOKEN=hunter2', 'logo.png': Buffer.from([0, 1, 2]) });
      desk.write({ 'moved.ts': `${createNumberedLines(20)}one more\n` });
      for (const file of ['gone.ts', 'old.ts']) fs.rmSync(desk.path(file));
      before = readGitState();
    });
    expect(formatFiles(changes)).toEqual([
      'modified committed.ts +1 -1',
      'deleted gone.ts +0 -1',
      'added logo.png +0 -0',
      'renamed old.ts moved.ts +1 -0',
      'added new/file.ts +1 -0',
      'modified shared.ts +1 -0',
      'modified staged.ts +1 -1',
      'modified un staged é.ts +1 -1',
    ]);
    expect(changes).toMatchObject({ withheld: ['.env'], commits: [{ subject: 'Change one' }], notices: [] });
    expect(changes.files.filter((file) => !file.isUncommitted).map(({ path }) => path)).toEqual([
      'committed.ts',
    ]);
    expect(readGitState()).toEqual(before);
    for (const blob of fs.readdirSync(desk.path('.git/handoff-desk/blobs')))
      expect(fs.readFileSync(desk.path(`.git/handoff-desk/blobs/${blob}`), 'utf8')).not.toContain('hunter2');
  });

  test('stays exact after the worktree and its commits are gone', async () => {
    const desk = createTestDesk({ 'a.ts': 'one\n' });
    const tree = addWorktree(desk, 'api');
    const { changes } = await completeHandoff(
      desk,
      () => {
        tree.write({ 'a.ts': 'two\n' });
        tree.commit('Two');
      },
      { cwd: tree.root },
    );
    desk.git('worktree', 'remove', '--force', tree.root);
    desk.git('branch', '-D', 'api');
    desk.git('gc', '--quiet', '--prune=now');
    await desk.stopHost();
    expect((await desk.person.call('changes_texts', { id: changes.id })).files).toMatchObject([
      { path: 'a.ts', before: 'one\n', after: 'two\n' },
    ]);
  });

  test('flags the files that it does not mention, and names other lanes in the worktree', async () => {
    const desk = createTestDesk();
    const paths = [
      'src/a.ts',
      'src/index.ts',
      'lib/index.ts',
      'docs/x.md',
      'data.ts',
      'linked.ts',
      'src/b.tsx',
    ];
    const { changes, id } = await completeHandoff(
      desk,
      async () => {
        desk.write(Object.fromEntries(paths.map((path) => [path, `${path}\n`])));
        await desk.lane('tester')('join');
        await desk.lane('elsewhere', { cwd: addWorktree(desk, 'other').root })('join');
      },
      { summary: 'Changed `a.ts`, src\\index.ts, b.ts and all of docs/.', artifacts: ['linked.ts:1'] },
    );
    expect(changes.files.filter((file) => file.isUnmentioned).map(({ path }) => path)).toEqual([
      'data.ts',
      'lib/index.ts',
      'src/b.tsx',
    ]);
    expect(changes.notices).toEqual(['Also active in this worktree: tester. Some changes may be theirs.']);
    expect(await desk.lane('tester')('get', { id })).toContain(
      'Changed: 7 files +7 -0, 3 not mentioned; get id=D-1',
    );
  });

  test('after a re-brief adds up the rounds, without what happened between them', async () => {
    const desk = createTestDesk({ 'a.ts': 'a\n', 'b.ts': 'b\n', 'c.ts': 'c\n' });
    const { id } = await completeHandoff(desk, () => desk.write({ 'a.ts': 'a\n1\n', 'c.ts': 'oops\n' }));
    desk.write({ 'b.ts': 'the person\n' });
    await desk.person.call('rebrief', { id, note: 'Again.' });
    const { changes } = await completeHandoff(
      desk,
      () => desk.write({ 'a.ts': 'a\n1\n2\n', 'c.ts': 'c\n' }),
      { id },
    );
    expect(formatFiles(changes)).toEqual(['modified a.ts +2 -0']);
  });

  test('leaves out what a rebase brought in from upstream', async () => {
    const desk = createTestDesk({ 'a.ts': 'a\n' });
    const tree = addWorktree(desk, 'api');
    const { changes } = await completeHandoff(
      desk,
      () => {
        tree.write({ 'a.ts': 'b\n' });
        tree.commit('Mine');
        desk.write({ 'theirs.ts': 'x\n' });
        desk.commit('Theirs');
        tree.git('rebase', '--quiet', 'main');
      },
      { cwd: tree.root },
    );
    expect(changes).toMatchObject({ files: [{ path: 'a.ts' }], commits: [{ subject: 'Mine' }], notices: [] });
    expect(changes.tree).toBe(tree.git('rev-parse', 'HEAD^{tree}'));
  });

  test('finds the work in a worktree that the agent made after the take', async () => {
    const desk = createTestDesk({ 'a.ts': 'a\n' });
    desk.write({ 'notes.txt': 'mine\n' });
    let made;
    const { id, changes } = await completeHandoff(desk, () => {
      made = addWorktree(desk, 'made');
      made.write({ 'a.ts': 'b\n' });
    });
    expect([changes.worktree, formatFiles(changes)]).toEqual([made.root, ['modified a.ts +1 -1']]);
    await desk.person.call('rebrief', { id, note: 'Again.' });
    const again = await completeHandoff(desk, () => made.write({ 'b.ts': 'b\n' }), { id });
    expect(formatFiles(again.changes)).toEqual(['modified a.ts +1 -1', 'added b.ts +1 -0']);
  });

  test('counts one line as one with CRLF, a BOM or UTF-16', async () => {
    const encodeUtf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
    const desk = createTestDesk({
      '.gitattributes': 'crlf.ts text eol=crlf\n',
      'wide.ts': encodeUtf16('a\nb\n'),
      'bom.ts': '\uFEFFa\nb\n',
    });
    desk.write({ 'crlf.ts': 'a\r\nb\r\n' });
    desk.commit('CRLF');
    const { changes } = await completeHandoff(desk, () =>
      desk.write({ 'crlf.ts': 'a\r\nc\r\n', 'wide.ts': encodeUtf16('a\nc\n'), 'bom.ts': '\uFEFFa\nc\n' }),
    );
    expect(formatFiles(changes)).toEqual(
      ['bom.ts', 'crlf.ts', 'wide.ts'].map((path) => `modified ${path} +1 -1`),
    );
  });

  test.skipIf(process.platform === 'win32')('keeps a link as a link, and sees a new mode', async () => {
    const desk = createTestDesk({ 'run.sh': 'x\n' });
    const outside = join(createScratchDirectory(), 'private.txt');
    fs.writeFileSync(outside, 'private');
    const { changes } = await completeHandoff(desk, () => {
      fs.symlinkSync(outside, desk.path('link'));
      fs.chmodSync(desk.path('run.sh'), 0o755);
    });
    expect((await desk.person.call('changes_texts', { id: changes.id })).files).toMatchObject([
      { path: 'link', after: outside },
      { path: 'run.sh', modeChange: '100644 → 100755' },
    ]);
  });

  test.each(['git', 'commits'])('works in a directory without %s', async (missing) => {
    const directory = createRepository(join(createScratchDirectory(), 'plain'), {
      'a.ts': 'a\n',
      'b.ts': 'b\n',
      '.gitignore': '*.log\n',
    });
    fs.rmSync(directory.path('.git'), { recursive: true });
    if (missing === 'commits') directory.git('init', '--quiet');
    const { changes } = await completeHandoff(openTestDesk(directory.root), () =>
      directory.write({ 'a.ts': 'a\nmore\n', 'c.ts': 'c\n', 'debug.log': 'x' }),
    );
    expect(formatFiles(changes)).toEqual(['modified a.ts +1 -0', 'added c.ts +1 -0']);
  });

  test('succeeds when git fails, and reports why there is no diff', async () => {
    const desk = createTestDesk({ 'a.ts': 'a\n' });
    const { changes } = await completeHandoff(desk, () =>
      fs.writeFileSync(desk.path('.git/index'), 'broken'),
    );
    expect(changes.notices).toEqual([expect.stringContaining('could not be captured: git status failed')]);
    expect((await desk.cli(['show', 'H-1'])).stdout).toContain('The changes could not be captured');
    expect(await desk.lane('coder')('get', { id: 'D-1' })).toMatch(/^D-1 .*: not captured, in worktree/);
  });
});

describe('a send with changes', () => {
  test("gives a reviewer elsewhere the author's code, and the author the findings", async () => {
    const desk = createTestDesk({ 'src/a.ts': 'const limit = 1;\n' });
    const tree = addWorktree(desk, 'api');
    const work = await completeHandoff(
      desk,
      () => {
        tree.write({ 'src/a.ts': 'const limit = 1;\nconst unsafe = eval(input);\n' });
        tree.commit('Add');
      },
      { cwd: tree.root },
    );
    tree.write({ 'src/a.ts': 'worked on\nsince then\n' });
    const [planner, reviewer] = [desk.lane('planner'), await desk.agent('reviewer')];
    expect(await planner('handoff_send', createBrief('reviewer', { changes: 'h-1' }))).toContain(
      '1 file +1 -0',
    );
    await expect(reviewer('get', { id: 'D-2' })).rejects.toThrow(/accept/);
    await desk.person.call('accept', { id: 'H-2' });

    const taken = await reviewer('handoff_take');
    const range = `${work.changes.base.slice(0, 10)}..${tree.git('rev-parse', 'HEAD').slice(0, 10)}`;
    expect(taken).toContain(`in worktree ${tree.root} (commits ${range})`);
    expect(taken).toContain('get id=D-2 key=PATH');
    expect(await reviewer('get', { id: 'D-2', key: 'src\\a.ts' })).toContain(
      '\n+const unsafe = eval(input);',
    );
    expect(await reviewer('get', { id: 'D-2', key: '@src/a.ts' })).toContain('=== modified src/a.ts');
    expect(await reviewer('get', { id: 'D-2', key: 'src/a.ts', lines: '2' })).toMatch(/\n2 const unsafe/);
    await expect(reviewer('get', { id: 'D-2', key: 'src/b.ts' })).rejects.toThrow('does not change');

    await reviewer('review', { findings: [{ severity: 'high', title: 'eval', file: 'src/a.ts', line: 2 }] });
    expect(await desk.person.get('findings', 'F-1')).toMatchObject({
      worktree: tree.root,
      assignee: 'coder',
      handoff: 'H-1',
      anchor: { text: 'const unsafe = eval(input);' },
    });
    expect(await work.lane('wait', { seconds: 0 })).toMatch(
      /review of H-1 by reviewer.*\nF-1 high open src\/a\.ts:2/,
    );
  });

  test.each(['after', 'context'])(
    'a brief says when the work in its %s is in another worktree',
    async (field) => {
      const desk = createTestDesk();
      const tree = addWorktree(desk, 'api');
      await completeHandoff(desk, () => tree.write({ 'fix.ts': 'fixed\n' }), { cwd: tree.root });
      await desk.person.call('handoff_send', createBrief(['far', 'near'], { [field]: ['H-1'] }));
      expect(await desk.lane('far')('handoff_take')).toContain(
        `unless merged (get gives each diff): H-1: D-1, in ${tree.root}`,
      );
      expect(await desk.lane('near', { cwd: tree.root })('handoff_take')).not.toContain('another worktree');
    },
  );

  test('takes a git base, pages a diff of 500 files whole, and keeps the take small', async () => {
    const desk = createTestDesk();
    const tree = addWorktree(desk, 'api');
    desk.write({ 'later.ts': 'not on the branch\n' });
    desk.commit('Later');
    tree.write(Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`src/f${n}.ts`, `line of ${n}\n`])));
    const [coder, reviewer] = [desk.lane('coder', { cwd: tree.root }), desk.lane('reviewer')];
    await expect(coder('handoff_send', createBrief('reviewer', { changes: '--output=x' }))).rejects.toThrow(
      'not a commit',
    );
    await coder('handoff_send', createBrief('reviewer', { changes: 'main' }));
    await desk.person.call('accept', { id: 'H-1' });
    expect((await reviewer('handoff_take')).length).toBeLessThan(900);
    let [page, diff] = [await reviewer('get', { id: 'D-1', key: '*' }), ''];
    for (
      let cursor;
      (cursor = /cursor: (.*)$/.exec(page)?.[1]);
      page = await reviewer('get', { id: 'D-1', cursor })
    )
      diff += `${page}\n`;
    expect(new Set((diff + page).match(/^\+line of \d+$/gm)).size).toBe(500);
    expect(diff + page).not.toContain('later.ts');
  });
});
