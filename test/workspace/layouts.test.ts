import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { listWorktrees, resolveLocation, findWorktreeLocation } from '../../src/workspace/location.ts';
import { createBrief, openTestDesk, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { LAYOUTS } from '../support/layouts.ts';
import { createRepository, openRepository } from '../support/repository.ts';
import { addWorktree, completeHandoff } from '../support/work.ts';

test.each(Object.entries(LAYOUTS))('%s has one desk, in the common directory', async (_, createLayout) => {
  const { main, entryPoints = [] } = createLayout();
  const linked = addWorktree(main, 'linked');
  const commonDirectory = main.git('rev-parse', '--path-format=absolute', '--git-common-dir');
  // The linked worktree comes first and last: it does not always know where the main one is.
  const directories = [linked.root, main.root, ...entryPoints, linked.root];
  const desk = openTestDesk(linked.root);
  const lanes = directories.slice(0, -1).map((cwd) => () => desk.lane('planner', { cwd }));
  const firstLane = lanes[0]();
  for (const [index, connect] of [() => firstLane, ...lanes.slice(1), () => firstLane].entries())
    expect(await connect()('handoff_send', createBrief('coder'))).toMatch(new RegExp(`^H-${index + 1} `));
  expect(fs.existsSync(join(commonDirectory, 'handoff-desk'))).toBe(true);

  for (const worktree of [main, linked]) {
    const edit = () => worktree.write({ 'a.txt': 'edited\n' });
    const { changes } = await completeHandoff(desk, edit, {
      cwd: worktree.root,
      name: basename(worktree.root),
    });
    expect(changes).toMatchObject({ worktree: worktree.root, files: [{ path: 'a.txt' }] });
  }
  const artifacts = [join(commonDirectory, 'config')];
  await expect(firstLane('handoff_send', createBrief('coder', { artifacts }))).rejects.toThrow(
    /belongs to git|outside the repository/,
  );
});

test('after any sequence of git operations, the cached layout equals what git reports', async () => {
  const operation = fc.record({
    kind: fc.constantFrom('add', 'move', 'remove', 'switch', 'detach'),
    index: fc.nat(5),
  });
  const property = fc.property(
    fc.constantFrom(...Object.keys(LAYOUTS)),
    fc.array(operation, { minLength: 4, maxLength: 8 }),
    (layout, operations) => {
      const { main } = LAYOUTS[layout]();
      const { root } = resolveLocation(main.root);
      const linked = [addWorktree(main, 'first').root];
      for (const [step, { kind, index }] of operations.entries()) {
        const position = index % linked.length;
        const selected = openRepository(linked[position] ?? main.root);
        const unusedPath = join(dirname(main.root), `worktree ${step}`);
        if (kind === 'switch') selected.git('switch', '--quiet', '--create', `topic/${step}`);
        else if (kind === 'detach') selected.git('switch', '--quiet', '--detach');
        else if (kind === 'add' || linked.length === 0) linked.push(addWorktree(main, `added-${step}`).root);
        else if (kind === 'move')
          main.git('worktree', 'move', linked.splice(position, 1, unusedPath)[0], unusedPath);
        else main.git('worktree', 'remove', linked.splice(position, 1)[0]);

        const expected = [main.root, ...linked];
        expect(new Set(listWorktrees(root))).toEqual(new Set([root, ...expected]));
        for (const { root: worktree, git } of expected.map((path) => openRepository(path))) {
          const branch = git('branch', '--show-current') || git('rev-parse', 'HEAD').slice(0, 8);
          expect(findWorktreeLocation(root, worktree)).toMatchObject({ worktree, branch });
        }
      }
    },
  );
  await fc.assert(property, { numRuns: 6 });
});

test('a lane, its running agent and its work follow git worktree move', async () => {
  const desk = createTestDesk({ 'a.txt': 'one\n' });
  const before = addWorktree(desk, 'before');
  const after = openRepository(join(dirname(desk.root), 'after'));
  const running = await desk.agent(undefined, { cwd: before.root, product: 'claude-code' });
  await running('join');
  await desk.person.call('handoff_send', createBrief('claude-before'));
  await running('handoff_take');
  before.write({ 'a.txt': 'two\n' });
  await desk.stopHost();
  desk.git('worktree', 'move', before.root, after.root);

  const listLanes = async () => (await desk.person.list('lanes')).items;
  expect(await listLanes()).toMatchObject([{ id: 'claude-before', worktree: after.root }]);
  await running('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  const { items } = await desk.person.list('changes');
  expect(await desk.person.get('changes', items[0].id)).toMatchObject({
    worktree: after.root,
    files: [{ path: 'a.txt' }],
  });
  const restarted = await desk.agent(undefined, { cwd: after.root, product: 'claude-code' });
  await restarted('join');
  expect(await listLanes()).toMatchObject([{ id: 'claude-before', worktree: after.root }]);
});

test("a new worktree that gets a removed one's name is not mistaken for a move", async () => {
  const desk = createTestDesk();
  const { root } = addWorktree(desk, 'side');
  await desk.lane('coder', { cwd: root })('join');
  desk.git('worktree', 'remove', root);
  desk.git('worktree', 'add', '--quiet', '--detach', join(createScratchDirectory(), 'side'));
  expect((await desk.person.list('lanes')).items).toMatchObject([{ worktree: root }]);
});

test('a worktree whose repository has moved is refused, and gets no desk of its own', async () => {
  const repository = createRepository(join(createScratchDirectory(), 'main'));
  const linked = addWorktree(repository, 'linked');
  fs.renameSync(repository.root, `${repository.root}-moved`);
  await expect(openTestDesk(linked.root).lane('coder')('join')).rejects.toThrow('git worktree repair');
  expect(fs.readdirSync(linked.root)).toEqual(['.git']);
});

test('the home directory has a desk only once .handoff-desk is created there, and keeps it to itself', async () => {
  const home = openTestDesk(homedir());
  await expect((await home.agent('coder'))('join')).rejects.toThrow('home or root directory');
  expect(fs.existsSync(join(homedir(), '.handoff-desk'))).toBe(false);

  fs.mkdirSync(join(homedir(), '.handoff-desk'));
  expect(await home.lane('planner')('handoff_send', createBrief('coder'))).toMatch(/^H-1 /);
  const project = join(homedir(), 'project');
  fs.mkdirSync(project);
  expect(resolveLocation(project).root).toBe(project);
});
