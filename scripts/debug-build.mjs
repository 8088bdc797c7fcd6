// The usual build, with the extension's entry replaced by one readable file that has a source map.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';

const DEMO_DIRECTORY = '.vscode/demo';

await import('../esbuild.config.mjs');
await build({
  entryPoints: ['src/editor/extension.ts'],
  outfile: JSON.parse(readFileSync('package.json', 'utf8')).main,
  bundle: true,
  sourcemap: true,
  platform: 'node',
  format: 'cjs',
  mainFields: ['module', 'main'],
  external: ['vscode'],
  logLevel: 'warning',
});

// The debugging window opens this directory. An empty window would have no desk to show.
if (!existsSync(DEMO_DIRECTORY)) {
  const env = { ...process.env, HANDOFF_DESK_IDLE_SECONDS: '2' };
  execFileSync(process.execPath, ['dist/cli.js', 'demo', DEMO_DIRECTORY], { env, stdio: 'inherit' });
}
