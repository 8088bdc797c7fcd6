import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/faults/*.test.ts'],
    setupFiles: ['test/support/fresh-home.ts'],
    // Much of the time is spent waiting for a frozen host to be given up on.
    maxWorkers: 2,
    testTimeout: 180_000 + 5000 * Number(process.env.KILLS ?? 0),
    hookTimeout: 90_000,
    expect: { poll: { timeout: 90_000, interval: 20 } },
  },
});
