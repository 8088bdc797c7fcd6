import { defineConfig } from 'vitest/config';
import { OLDEST_VSCODE } from '../../scripts/code-server-install.mjs';

export default defineConfig({
  test: {
    include: ['test/editor/**/*.test.ts'],
    // In a browser, VS Code 1.139 opens no extension development window. `npm run test:oldest` runs this test.
    exclude: process.env.VSCODE_VERSION === OLDEST_VSCODE ? [] : ['**/debug-session.test.ts'],
    globalSetup: 'test/editor/harness/global-setup.ts',
    // One editor at a time: two of them on a small machine are slower than one after the other.
    fileParallelism: false,
    testTimeout: 90_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
  },
});
