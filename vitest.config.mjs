import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // These need more than Node and git, or take minutes. Each has a command of its own.
    exclude: ['test/{editor,clients,faults,git,team,package}/**', '**/node_modules/**'],
    setupFiles: ['test/support/fresh-home.ts'],
    // The tests start the built program many hundreds of times.
    env: { NODE_COMPILE_CACHE: resolve('node_modules/.cache/node') },
    // By default one core is left out, which on a small machine is half of it.
    maxWorkers: '100%',
    testTimeout: 90_000,
    hookTimeout: 90_000,
  },
});
