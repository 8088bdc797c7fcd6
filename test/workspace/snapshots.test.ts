import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { captureWork } from '../../src/workspace/changes/capture.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createRepository, openRepository } from '../support/repository.ts';
import { addSubmodule, formatFiles, takeWork } from '../support/snapshots.ts';
import { addWorktree } from '../support/work.ts';
import { setGitIdentity, createTenLines } from '../support/worktrees.ts';

const createMain = (files = {}) =>
  setGitIdentity(
    createRepository(join(createScratchDirectory(), 'my café'), { a: createTenLines(), ...files }),
  );
const LARGE_TEXT = 'x'.repeat(3 * 2 ** 20);

describe('the diff', () => {
  test('shows a change to CRLF as every line, and names it', async () => {
    const main = createMain();
    const work = await takeWork(main.root, main.root);
    main.write({ a: createTenLines().replaceAll('\n', '\r\n') });
    expect((await work.capture()).files).toMatchObject([
      { added: 10, removed: 10, lineEndingChange: 'LF → CRLF' },
    ]);
  });

  test('holds what a clean filter makes of a file, and never its plain text', async () => {
    const main = createMain();
    main.git('config', 'filter.rot13.clean', 'tr a-z n-za-m');
    main.git('config', 'filter.rot13.smudge', 'tr a-z n-za-m');
    main.write({ '.gitattributes': 'vault filter=rot13\n', vault: createTenLines({ 2: 'plaintext' }) });
    main.commit('Add the vault');
    const work = await takeWork(main.root, main.root);
    main.write({ vault: createTenLines({ 2: 'plaintext', 3: 'password' }) });
    expect(formatFiles(await work.capture())).toEqual(['modified vault +1 -1']);
    expect(work.blobs.join()).not.toMatch(/plaintext|password/);
  });

  test('shows text that an attribute marks as binary', async () => {
    const main = createMain({ '.gitattributes': 'a -diff\n' });
    const work = await takeWork(main.root, main.root);
    main.write({ a: createTenLines({ 1: 'hidden' }) });
    expect((await work.capture()).contents[0].patch).toContain('-line 1\n+hidden\n');
  });

  test('is one line after one edit among 10,500 untracked files, and stores no other', async () => {
    const main = createMain();
    main.write(
      Object.fromEntries(
        Array.from({ length: 10_500 }, (_, index) => [`data/${index}`, `row ${index % 50}\n`]),
      ),
    );
    const work = await takeWork(main.root, main.root);
    main.write({ 'data/9999': 'row 49\nedited\n' });
    fs.utimesSync(main.path('data/9998'), 1, 1);
    expect(formatFiles(await work.capture())).toEqual(['modified data/9999 +1 -0']);
    expect(work.blobs.join()).not.toContain('row 48');
  });

  test('lists a large untracked file only when the lane has changed it', async () => {
    const main = createMain();
    main.write({ kept: LARGE_TEXT, staged: LARGE_TEXT, edited: LARGE_TEXT, deleted: LARGE_TEXT });
    const work = await takeWork(main.root, main.root);
    main.git('add', 'staged');
    main.write({ edited: `${LARGE_TEXT}y`, created: LARGE_TEXT });
    fs.rmSync(main.path('deleted'));
    expect(
      (await work.capture()).files.map(({ status, path, omitted }) => `${status} ${path} ${omitted}`),
    ).toEqual(['added created large', 'deleted deleted large', 'modified edited large']);
  });

  test('does not count a file as deleted because it is now ignored', async () => {
    const main = createMain();
    main.write({ 'notes.log': 'PRIVATE\n' });
    const work = await takeWork(main.root, main.root);
    main.write({ '.gitignore': '*.log\n' });
    expect(formatFiles(await work.capture())).toEqual(['added .gitignore +1 -0']);
  });

  test('sees an edit that keeps the size, made in the instant of the last commit', async () => {
    const main = createMain();
    const work = await takeWork(main.root, main.root);
    main.write({ a: createTenLines({ 1: 'LINE 1' }) });
    expect(formatFiles(await work.capture())).toEqual(['modified a +1 -1']);
  });

  test.runIf(process.platform === 'linux')(
    'copes with a name that is not UTF-8, and with changes of type',
    async () => {
      const main = createMain({ 'directory/file': 'x\n', link: 'file\n', z: 'z\n' });
      const work = await takeWork(main.root, main.root);
      fs.writeFileSync(Buffer.concat([Buffer.from(main.path('caf')), Buffer.from([0xe9])]), 'latin\n');
      for (const path of ['directory', 'link']) {
        fs.rmSync(main.path(path), { recursive: true });
        fs.symlinkSync('a', main.path(path));
      }
      main.write({ z: 'z\nz\n' });
      expect(formatFiles(await work.capture())).toEqual([
        'added caf\uFFFD +1 -0',
        'added directory +1 -0',
        'deleted directory/file +0 -1',
        'modified link +1 -1',
        'modified z +1 -0',
      ]);
    },
  );

  test('keeps commits that the lane has pushed, and leaves out those that it has pulled', async () => {
    const origin = createMain();
    origin.git('config', 'receive.denyCurrentBranch', 'updateInstead');
    origin.git('clone', '--quiet', '.', '../clone');
    const clone = openRepository(join(origin.root, '../clone'));
    const work = await takeWork(clone.root, clone.root);
    clone.write({ pushed: 'mine\n' });
    clone.commit('Pushed');
    clone.git('push', '--quiet');
    origin.write({ pulled: 'theirs\n' });
    origin.commit('Pulled');
    clone.git('pull', '--quiet', '--ff-only');
    const capture = await work.capture();
    expect(formatFiles(capture)).toEqual(['added pushed +1 -0']);
    expect(capture).toMatchObject({ commits: [{ subject: 'Pushed' }], notices: [] });
  });

  test('includes the work of a branch that the target lacks, and says so', async () => {
    const main = createMain();
    const [lane, other] = [addWorktree(main, 'lane'), addWorktree(main, 'other')];
    const work = await takeWork(main.root, lane.root);
    other.write({ other: 'x\n' });
    other.commit('Other');
    lane.git('merge', '--quiet', 'other');
    expect(await work.capture()).toMatchObject({
      files: [{ path: 'other' }],
      notices: ['This includes 1 commit brought in from another branch.'],
    });
  });

  test('survives git gc of what was staged at the take, and git init after it', async () => {
    const main = createMain();
    main.write({ a: createTenLines({ 1: 'staged' }) });
    main.git('add', 'a');
    const work = await takeWork(main.root, main.root);
    main.write({ a: createTenLines({ 1: 'staged', 2: 'lane' }) });
    main.commit('Both');
    main.git('gc', '--quiet', '--prune=now');
    expect(formatFiles(await work.capture())).toEqual(['modified a +1 -1']);

    const plain = openRepository(createScratchDirectory());
    plain.write({ a: 'a\n', b: 'b\n' });
    const plainWork = await takeWork(plain.root, plain.root);
    plain.git('init', '--quiet');
    plain.write({ a: 'a\nmore\n' });
    plain.commit('Start');
    expect(formatFiles(await plainWork.capture())).toEqual(['modified a +1 -0']);
  });

  test('of a take in format 1 leaves out what was uncommitted then', async () => {
    const main = createMain();
    main.write({ a: createTenLines({ 1: 'person', 2: 'lane' }), notes: 'mine\n' });
    const dirty = [
      { path: 'a', side: { identity: 'other', text: createTenLines({ 1: 'person' }), mode: '100644' } },
      { path: 'notes', side: { identity: `5@${fs.statSync(main.path('notes')).mtimeMs}` } },
    ];
    const take = { worktree: main.root, commit: main.git('rev-parse', 'HEAD'), dirty };
    const capture = await captureWork(
      main.root,
      { take, previous: null, otherWorktrees: [] },
      [],
      async () => '',
    );
    expect(formatFiles(capture)).toEqual(['modified a +1 -1']);
  });
});

describe('inside another repository, the diff', () => {
  test('shows the commits and the uncommitted edits of a submodule', async () => {
    const main = createMain();
    addSubmodule(main, createMain({ 'util.js': 'old\n' }));
    const library = openRepository(main.path('lib'));
    const work = await takeWork(main.root, main.root);
    library.write({ 'util.js': 'new\n' });
    expect(formatFiles(await work.capture())).toEqual(['modified lib/util.js +1 -1']);
    library.commit('Change util');
    library.write({ draft: 'x\n' });
    expect(formatFiles(await work.capture())).toEqual([
      'modified lib +1 -1',
      'added lib/draft +1 -0',
      'modified lib/util.js +1 -1',
    ]);
  });

  test('shows edits in a nested repository and a new one, and none in a nested worktree', async () => {
    const main = createMain();
    const nested = createRepository(main.path('vendor/tool'), { 'tool.js': 'old\n', same: 'x\n' });
    nested.write({ mine: 'PRIVATE\n' });
    main.git('worktree', 'add', '--quiet', 'inner');
    const work = await takeWork(main.root, main.root);
    nested.write({ 'tool.js': 'new\n', '.env': 'PRIVATE\n' });
    createRepository(main.path('app'), { 'index.js': 'x\n' });
    main.write({ 'inner/a': 'another lane\n' });
    const capture = await work.capture();
    expect(formatFiles(capture)).toEqual(['added app/index.js +1 -0', 'modified vendor/tool/tool.js +1 -1']);
    expect(capture).toMatchObject({
      withheld: ['vendor/tool/.env'],
      notices: ['app is a new repository inside this one.'],
    });
    expect(work.blobs.join()).not.toContain('PRIVATE');
  });

  test('runs no filter that a nested repository defines, and says that it did not look', async () => {
    const main = createMain();
    const nested = createRepository(main.path('unpacked'), { '.gitattributes': '* filter=x\n' });
    nested.git('config', 'filter.x.clean', 'touch ../ran; cat');
    const work = await takeWork(main.root, main.root);
    nested.write({ file: 'x\n' });
    expect(await work.capture()).toMatchObject({
      files: [],
      notices: ['Changes inside the repository unpacked could not be read.'],
    });
  });
});

test('snapshots are deleted after 90 days, and those of a new take are kept', async () => {
  const main = createMain();
  const directory = main.path('.git/handoff-desk-objects');
  const listFiles = () =>
    fs
      .readdirSync(directory, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
  main.write({ kept: 'kept\n', gone: 'gone\n' });
  await takeWork(main.root, main.root);
  const goneOid = main.git('hash-object', 'gone');
  fs.rmSync(main.path('gone'));
  const expiredAt = new Date(Date.now() - 91 * 24 * 60 * 60_000);
  for (const file of listFiles()) fs.utimesSync(file, expiredAt, expiredAt);
  const work = await takeWork(main.root, main.root);
  await expect
    .poll(() => fs.existsSync(join(directory, goneOid.slice(0, 2), goneOid.slice(2))), { timeout: 30_000 })
    .toBe(false);
  main.write({ kept: 'kept\nmore\n' });
  expect(formatFiles(await work.capture())).toEqual(['modified kept +1 -0']);
});
