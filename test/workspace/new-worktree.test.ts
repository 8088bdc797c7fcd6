import fs from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { listIncludedFiles } from '../../src/workspace/branches/file-copy.ts';
import { createWorktree, resolveStartingPoint } from '../../src/workspace/branches/worktree-creation.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createRepository } from '../support/repository.ts';
import {
  getRepositoryFingerprint,
  setGitIdentity,
  createLaneWorktree,
  readRepositoryFile,
} from '../support/worktrees.ts';

const createTestRepository = (files = {}) =>
  setGitIdentity(createRepository(join(createScratchDirectory(), 'my café'), files));
const onPosix = test.skipIf(process.platform === 'win32');

function readFiles({ root }) {
  const paths = fs.readdirSync(root, { recursive: true, encoding: 'utf8' });
  const files = paths.filter((path) => !/^\.git\b/.test(path) && fs.statSync(join(root, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, fs.readFileSync(join(root, path), 'latin1')]));
}

describe('a new worktree', () => {
  test("starts at the sender's commit, on a branch of its own, beside the repository", async () => {
    const main = createTestRepository({ 'a.txt': 'one' });
    const planner = await createLaneWorktree(main, 'planner');
    planner.write({ 'a.txt': 'two' });
    planner.commit('Plan');
    planner.write({ 'a.txt': 'not carried' });
    const api = await createLaneWorktree(main, 'api', { from: planner });
    expect(api.worktree).toBe(join(`${main.root}.worktrees`, 'api'));
    expect(api.git('branch', '--show-current')).toBe('desk-api');
    expect(api.git('rev-parse', 'HEAD')).toBe(planner.git('rev-parse', 'HEAD'));
    expect(readRepositoryFile(api, 'a.txt')).toBe('two');
  });

  test("starts at the sender's branch when its worktree has moved on to another", async () => {
    const main = createTestRepository({ 'a.txt': 'one' });
    const commit = main.git('rev-parse', 'HEAD');
    main.git('switch', '--quiet', '--create', 'other');
    main.commit('Elsewhere');
    main.write({ 'a.txt': 'belongs to the other branch' });
    expect(await resolveStartingPoint(main.root, { worktree: main.root, branch: 'main' })).toMatchObject({
      branch: 'main',
      commit,
      uncommitted: [],
    });
  });

  test('takes neither a directory nor a branch that exists', async () => {
    const main = createTestRepository();
    main.git('branch', 'desk-api');
    fs.mkdirSync(join(`${main.root}.worktrees`, 'api-2'), { recursive: true });
    expect((await createLaneWorktree(main, 'api')).branch).toBe('desk-api-3');
  });

  test('is refused before the first commit', async () => {
    const main = createTestRepository();
    main.git('checkout', '--quiet', '--orphan', 'empty');
    await expect(createLaneWorktree(main, 'api')).rejects.toThrow('Commit first');
  });

  test('leaves no branch behind when it cannot be made', async () => {
    const main = createTestRepository();
    fs.writeFileSync(`${main.root}.worktrees`, 'a file where the folder belongs');
    const start = await resolveStartingPoint(main.root, { worktree: main.root });
    await expect(createWorktree(main.root, 'api', start, { carries: false })).rejects.toThrow('git worktree');
    expect(main.git('branch', '--list', 'desk-*')).toBe('');
  });
});

describe('carrying uncommitted changes', () => {
  test("brings staged, unstaged, new, renamed and binary files, and leaves the user's index and stash", async () => {
    const main = createTestRepository({
      staged: '1',
      both: '1',
      gone: '1',
      old: 'moved',
      'was file': '1',
      'dir/a': '1',
    });
    main.write({ staged: 'stashed' });
    main.git('stash', '--quiet');
    main.write({ staged: '2', both: '2' });
    main.git('add', 'staged', 'both');
    main.git('mv', 'old', 'new');
    for (const path of ['gone', 'was file', 'dir']) fs.rmSync(main.path(path), { recursive: true });
    main.write({ both: '3', '[né] w.bin': Buffer.of(0, 255, 13, 10), 'was file/x': '1', dir: 'now a file' });
    const before = getRepositoryFingerprint(main);
    const api = await createLaneWorktree(main, 'api', { carries: true });
    expect(getRepositoryFingerprint(main)).toEqual(before);
    expect(readFiles(api)).toEqual(readFiles(main));
    expect(api.git('diff', '--cached', '--name-only')).toBe('');
    expect(api.git('rev-parse', 'HEAD')).toBe(before.head);
    expect(api.git('fsck', '--no-dangling')).toBe('');
  });

  test('can be declined, and the files that connect the agents still come', async () => {
    const main = createTestRepository({ '.mcp.json': '{}', '.gitignore': '.claude/\n' });
    main.write({ '.mcp.json': 'the desk', '.claude/settings.json': 'hooks', other: 'stays behind' });
    const start = await resolveStartingPoint(main.root, { worktree: main.root });
    const needs = ['.mcp.json', '.claude/settings.json'];
    const { worktree } = await createWorktree(main.root, 'api', start, { carries: false, needs });
    const { other: _other, ...expected } = readFiles(main);
    expect(readFiles({ root: worktree })).toEqual(expected);
  });

  onPosix('keeps modes and links', async () => {
    const main = createTestRepository({ 'run.sh': 'true' });
    fs.chmodSync(main.path('run.sh'), 0o755);
    fs.symlinkSync('run.sh', main.path('link'));
    const api = await createLaneWorktree(main, 'api', { carries: true });
    expect(fs.statSync(api.path('run.sh')).mode & 0o100).toBe(0o100);
    expect(fs.readlinkSync(api.path('link'))).toBe('run.sh');
  });

  test('gives the same files after any edits', async () => {
    const names = ['a', 'b c', 'd/e', 'd/é', '-f'];
    const edit = fc.tuple(fc.constantFrom(...names), fc.option(fc.string(), { freq: 3 }), fc.boolean());
    const property = fc.property(fc.array(edit, { maxLength: 6 }), async (edits) => {
      const main = createTestRepository({ a: '1', 'd/e': '1' });
      for (const [name, content, isStaged] of edits) {
        if (content === null) fs.rmSync(main.path(name), { force: true });
        else main.write({ [name]: content });
        if (isStaged) main.git('add', '--all');
      }
      expect(readFiles(await createLaneWorktree(main, 'api', { carries: true }))).toEqual(readFiles(main));
    });
    await fc.assert(property, { numRuns: 8 });
  });
});

describe('.worktreeinclude', () => {
  const INCLUDE = '# Local settings\n.env*  \n!.env.prod\nconfig/\nnotes.txt\n';
  function createRepositoryWithIgnoredFiles(include) {
    const main = createTestRepository({
      '.gitignore': '.env*\nconfig/\nnode_modules/\n',
      '.worktreeinclude': include,
    });
    main.write({
      '.env': 'A=1',
      '.env.prod': '',
      'app/.env.local': '',
      'config/é.json': '',
      'notes.txt': '',
    });
    main.write({ 'node_modules/x/index.js': '' });
    return main;
  }
  const expected = ['.env', 'app/.env.local', 'config/é.json'];

  test('copies the files that it names and git ignores', async () => {
    const api = await createLaneWorktree(createRepositoryWithIgnoredFiles(INCLUDE), 'api');
    expect(api.included).toEqual(expected);
    expect(readRepositoryFile(api, '.env')).toBe('A=1');
    expect(api.git('status', '--porcelain')).toBe('');
  });

  test.each([
    ['CRLF', INCLUDE.replaceAll('\n', '\r\n')],
    ['a byte order mark', `\uFEFF.env*\n${INCLUDE}`],
    ['UTF-16', Buffer.from(`\uFEFF${INCLUDE}`, 'utf16le')],
  ])('reads the same with %s', async (_, include) => {
    expect(await listIncludedFiles(createRepositoryWithIgnoredFiles(include).root)).toEqual(expected);
  });

  test("never copies the desk's own directory", async () => {
    const main = createTestRepository({ '.worktreeinclude': '*\n' });
    main.write({ '.handoff-desk/.gitignore': '*', '.handoff-desk/state.db': '' });
    expect(await listIncludedFiles(main.root)).toEqual([]);
  });
});
