import { defineConfig } from 'vitest/config';

const EDITOR = 'test/team/editor.test.ts';
const shared = {
  setupFiles: ['test/support/fresh-home.ts'],
  testTimeout: 90_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 30_000, interval: 50 } },
};

export default defineConfig({
  test: {
    globalSetup: 'test/team/support/global-setup.ts',
    // The files mostly wait, for leases and for other processes.
    maxWorkers: 2,
    // Apart, so that the editor starts only when its file is to run.
    projects: [
      { test: { ...shared, name: 'server', include: ['test/team/*.test.ts'], exclude: [EDITOR] } },
      {
        test: {
          ...shared,
          name: 'editor',
          include: [EDITOR],
          globalSetup: 'test/editor/harness/global-setup.ts',
        },
      },
    ],
  },
});
