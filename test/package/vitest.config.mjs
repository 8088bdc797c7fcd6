import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/package/*.test.ts'],
    // npm needs the user's own settings and cache, which the fresh home directory hides.
    provide: { npmEnv: { ...process.env } },
    setupFiles: ['test/support/fresh-home.ts'],
    testTimeout: 600_000,
  },
});
