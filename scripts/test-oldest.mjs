// Runs the built program on the Node of the oldest supported editor, then the main job and F5 in that editor.
import { execFileSync } from 'node:child_process';
import { installCodeServer, OLDEST_VSCODE } from './code-server-install.mjs';

const [editorNode] = installCodeServer(OLDEST_VSCODE) ?? [];
if (!editorNode) throw new Error('These tests need micromamba or conda, to install code-server.');
// The tests that start the built program through each of its entry points.
const FILTERS = ['test/mcp', 'test/cli/', 'test/host', 'hooks', 'core/changes', 'core/transfer', 'schedules'];
const env = { ...process.env, PROGRAM_NODE: editorNode, VSCODE_VERSION: OLDEST_VSCODE };
for (const args of [FILTERS, ['--config', 'test/editor/vitest.config.mjs', 'scenario', 'debug-session']])
  execFileSync(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...args], {
    env,
    stdio: 'inherit',
  });
