import { chmodSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { execGit } from '../../src/workspace/git.ts';
import { createRepository } from '../support/repository.ts';

afterEach(() => vi.unstubAllEnvs());

function createRepositoryWithOwnGit() {
  const repository = createRepository(mkdtempSync(join(process.env['TEST_SCRATCH'] ?? tmpdir(), 'git-')), {
    git: '#!/bin/sh\necho from the worktree\n',
  });
  chmodSync(repository.path('git'), 0o755);
  return repository;
}

// A relative or empty PATH entry makes Linux search the working directory, as Windows always does.
test.each(['.', ''])('a program named git in the worktree never runs (PATH entry %j)', async (entry) => {
  const { root } = createRepositoryWithOwnGit();
  vi.stubEnv('PATH', `${entry}:${process.env['PATH']}`);
  expect(await execGit(root, ['branch', '--show-current'])).toBe('main\n');
});

test('without git on PATH, the error says so', async () => {
  const { root } = createRepositoryWithOwnGit();
  vi.stubEnv('PATH', '.');
  await expect(execGit(root, ['status'])).rejects.toThrow('git status failed: git was not found on PATH.');
});
