import { defineConfig } from 'vitest/config';

// The tests of diffs and merges again, on a recent git, with every repository in the reftable format.
export default defineConfig({
  test: {
    include: [
      'test/git/*.test.ts',
      'test/workspace/{merge,snapshots,random-work,survey}.test.ts',
      'test/cli/merge*.test.ts',
    ],
    globalSetup: ['test/git/global-setup.ts'],
    setupFiles: ['test/support/fresh-home.ts', 'test/git/reftable-default.mjs'],
    env: { RUN_COUNT: process.env.RUN_COUNT ?? '60' },
    maxWorkers: '100%',
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});
