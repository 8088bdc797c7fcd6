import fs from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { UnreviewedChangesError } from '../../src/workspace/branches/reviewed-difference.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createRepository } from '../support/repository.ts';
import { takeWork } from '../support/snapshots.ts';
import { addWorktree } from '../support/work.ts';
import { setGitIdentity, createTenLines, readRepositoryFile } from '../support/worktrees.ts';

// The lane, upstream and the person each own one line of the shared files, so every merge has one right result.

const SHARED_FILES = ['shared', 'sub/été b'];
const LANE_FILES = ['old', 'new', 'sub/new'];
const [LANE_LINE, UPSTREAM_LINE, PERSON_LINE] = [1, 5, 10];
const OPERATIONS = [
  'edit',
  'edit',
  'create',
  'delete',
  'secret',
  'rebrief',
  'stage',
  'commit',
  'commitAll',
  'amend',
  'unstage',
  'stash',
  'gc',
  'upstream',
  'upstream',
  'merge',
  'rebase',
];
const scenario = fc.record({
  personChanges: fc.subarray(['untracked', 'modified', 'staged', 'committed']),
  operations: fc.array(fc.tuple(fc.constantFrom(...OPERATIONS), fc.nat(5)), { minLength: 3, maxLength: 10 }),
  lateChange: fc.constantFrom('none', 'none', 'commit', 'edit'),
  isTargetCheckedOut: fc.boolean(),
});

const readTree = (repository, revision) =>
  Object.fromEntries(
    repository
      .git('ls-tree', '-r', '-z', '--name-only', revision)
      .split('\0')
      .filter(Boolean)
      .map((path) => [path, `${repository.git('show', `${revision}:${path}`)}\n`]),
  );

function readGitState(repository) {
  const index = repository.git('rev-parse', '--path-format=absolute', '--git-path', 'index');
  return [fs.readFileSync(index, 'base64'), repository.git('for-each-ref'), repository.git('count-objects')];
}

function setLine(repository, path, number, text) {
  repository.write({
    [path]: readRepositoryFile(repository, path)
      .split('\n')
      .with(number - 1, text)
      .join('\n'),
  });
}

async function runScenario({ personChanges, operations, lateChange, isTargetCheckedOut }) {
  const initial = {
    ...Object.fromEntries(SHARED_FILES.map((path) => [path, createTenLines()])),
    old: 'old\n',
  };
  const main = setGitIdentity(createRepository(join(createScratchDirectory(), 'random'), initial));
  const lane = addWorktree(main, 'lane');
  const has = (change) => personChanges.includes(change);
  if (has('committed')) {
    lane.write({ committed: 'PRIVATE commit\n' });
    lane.commit('Before the take');
  }
  if (has('staged')) {
    lane.write({ staged: 'PRIVATE staged\n' });
    lane.git('add', 'staged');
  }
  if (has('untracked')) lane.write({ untracked: 'PRIVATE notes\n' });
  if (has('modified')) setLine(lane, 'shared', PERSON_LINE, 'PERSON line');

  const stateAtTake = readGitState(lane);
  const work = await takeWork(main.root, lane.root);
  expect(readGitState(lane)).toEqual(stateAtTake);

  const sharedLines = Object.fromEntries(SHARED_FILES.map((path) => [path, {}]));
  const expected = { ...initial };
  let hasOwnCommit = false;
  const commit = (...options) => {
    lane.git('commit', '--quiet', '--allow-empty', '--message', 'Step', ...options);
    hasOwnCommit = true;
  };
  for (const [step, [operation, index]] of operations.entries()) {
    const [sharedFile, laneFile] = [SHARED_FILES[index % 2], LANE_FILES[index % 3]];
    const editShared = (repository, number, text) => {
      setLine(repository, sharedFile, number, text);
      sharedLines[sharedFile][number] = text;
      expected[sharedFile] = createTenLines(sharedLines[sharedFile]);
    };
    await {
      edit: () => editShared(lane, LANE_LINE, `lane ${step}`),
      create: () => lane.write({ [laneFile]: (expected[laneFile] = `${laneFile} ${step}\n`) }),
      delete() {
        fs.rmSync(lane.path(laneFile), { force: true });
        delete expected[laneFile];
      },
      secret: () => lane.write({ '.env': `PRIVATE=${step}\n` }),
      rebrief: () => work.capture().then(() => work.take()),
      stage: () => lane.git('add', '--all'),
      commit: () => commit(),
      commitAll: () => (lane.git('add', '--all'), commit()),
      amend: () => hasOwnCommit && commit('--amend', '--all'),
      unstage: () => lane.git('reset', '--quiet'),
      stash: () => lane.git('stash', '--include-untracked').startsWith('Saved') && lane.git('stash', 'pop'),
      gc: () => main.git('gc', '--quiet', '--prune=now'),
      upstream() {
        editShared(main, UPSTREAM_LINE, `UPSTREAM ${step}`);
        main.write({ upstream: (expected['upstream'] = `UPSTREAM ${step}\n`) });
        main.commit('Upstream');
      },
      merge: () => (lane.git('merge', '--quiet', '--autostash', '--no-edit', 'main'), (hasOwnCommit = false)),
      rebase: () => (lane.git('rebase', '--quiet', '--autostash', 'main'), (hasOwnCommit = false)),
    }[operation]();
  }

  const stateAtReturn = readGitState(lane);
  const capture = await work.capture();
  expect(readGitState(lane)).toEqual(stateAtReturn);

  // The diff is the lane's work: all of it, and nothing of upstream's or the person's.
  const changedPaths = [
    ...SHARED_FILES.filter((path) => LANE_LINE in sharedLines[path]),
    ...LANE_FILES.filter((path) => expected[path] !== initial[path]),
  ];
  expect(capture.files.flatMap(({ path, from }) => (from ? [from, path] : [path])).toSorted()).toEqual(
    changedPaths.toSorted(),
  );
  for (const [index, { path, status }] of capture.files.entries()) {
    const { after, patch } = capture.contents[index];
    expect(after?.text).toBe(status === 'deleted' ? undefined : readRepositoryFile(lane, path));
    expect(patch).not.toMatch(/^[+-](?:UPSTREAM|PERSON)/m);
  }
  expect(work.blobs.join()).not.toContain('PRIVATE');

  if (!isTargetCheckedOut) main.git('switch', '--quiet', '--create', 'other');
  if (lateChange !== 'none') {
    lane.write({ late: (expected['late'] = 'late\n') });
    if (lateChange === 'commit') lane.commit('Late');
    const tip = main.git('rev-parse', 'main');
    await expect(work.merge('main')).rejects.toThrow(UnreviewedChangesError);
    expect(main.git('rev-parse', 'main')).toBe(tip);
    expect((await work.capture()).files.map(({ path }) => path)).toContain('late');
  }

  // The target receives that diff, and nothing else enters its files or its history.
  expect((await work.merge('main')).status).not.toBe('conflict');
  expect(readTree(main, 'main')).toEqual(expected);
  expect(main.git('log', '--patch', '-m', 'main')).not.toMatch(/PRIVATE|PERSON/);
  expect(main.git('status', '--porcelain')).toBe('');
  expect(main.git('fsck', '--no-dangling', '--no-progress')).toBe('');
  if (has('untracked')) expect(readRepositoryFile(lane, 'untracked')).toBe('PRIVATE notes\n');
  if (has('modified')) expect(readRepositoryFile(lane, 'shared')).toContain('PERSON line');
}

test('whatever git operations a lane runs, its diff is its own work and the target receives exactly that', async () => {
  await fc.assert(fc.property(scenario, runScenario), {
    seed: Number(process.env['SEED'] ?? 15),
    numRuns: Number(process.env['RUN_COUNT'] ?? 12),
    endOnFailure: true,
  });
}, 900_000);
