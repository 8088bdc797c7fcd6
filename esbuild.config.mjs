import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { build } from 'esbuild';
import manifest from './package.json' with { type: 'json' };
import { formatNotices } from './scripts/notices.mjs';
import { createToolListPlugin } from './scripts/tool-list.mjs';

// A JSON module is bundled whole, and the program reads only `version` from the 60 KB manifest.
const versionOnlyPlugin = {
  name: 'version only',
  setup(bundler) {
    const contents = JSON.stringify({ version: manifest.version });
    bundler.onLoad({ filter: /package\.json$/ }, ({ path }) =>
      path === resolve('package.json') ? { contents, loader: 'json' } : undefined,
    );
  },
};

const shared = { bundle: true, minify: true, logLevel: 'warning', legalComments: 'none', metafile: true };
// The target is the Node inside the oldest supported editor: see "Runtimes" in docs/architecture.md.
// jsonc-parser's CommonJS build cannot be bundled, so `module` leads.
const node = { ...shared, platform: 'node', target: 'node22', mainFields: ['module', 'main'] };

// Split, so that a command or a host loads only the code that it runs.
const program = {
  ...node,
  entryPoints: ['src/cli/dispatch.ts', 'src/client/package.ts'],
  outdir: 'dist',
  outExtension: { '.js': '.mjs' },
  entryNames: 'chunks/[name]-[hash]',
  format: 'esm',
  splitting: true,
  plugins: [createToolListPlugin(node), versionOnlyPlugin],
  chunkNames: 'chunks/[name]-[hash]',
  // sql.js looks for its WebAssembly file in `__dirname`.
  inject: ['scripts/dirname.mjs'],
  banner: {
    js: "import{createRequire as $require}from'node:module';const require=$require(import.meta.url);",
  },
};

rmSync('dist', { recursive: true, force: true });

// The single-file bundles seldom need these 70 kB, so they share one file that is read on first use.
const CREDENTIAL_RULES = '@secretlint/secretlint-rule-preset-recommend';
const builtRules = await build({
  ...node,
  entryPoints: { 'credential-rules': CREDENTIAL_RULES },
  outdir: 'dist/chunks',
  entryNames: '[name]-[hash]',
  format: 'cjs',
});
const sharedCredentialRules = (directory) => ({
  name: 'shared credential rules',
  setup(bundler) {
    const path = `${directory}/${basename(Object.keys(builtRules.metafile.outputs)[0])}`;
    bundler.onResolve({ filter: new RegExp(`^${CREDENTIAL_RULES}$`) }, () => ({ path, external: true }));
  },
});

// One file each, because agents start these all the time, and every further file costs a millisecond.
const fastStart = {
  ...node,
  entryPoints: { hooks: 'src/agents/hooks/run.ts', bridge: 'src/mcp/bridge.ts' },
  plugins: [...program.plugins, sharedCredentialRules('.')],
  outdir: 'dist/chunks',
  entryNames: '[name]-[hash]',
  format: 'cjs',
};

// A bundle of its own, which the extension leaves out: it holds the database driver.
const team = {
  ...program,
  entryPoints: ['src/team/main.ts', 'src/team/heartbeat.ts'],
  outdir: 'dist/team',
  outExtension: {},
  entryNames: '[name]',
  chunkNames: '[name]-[hash]',
  // The driver names these for other runtimes.
  external: ['pg-native', 'cloudflare:sockets'],
};

// Every file that imports an external module gets its own copy of all the exports, and `vscode` has hundreds.
const sharedVscodePlugin = {
  name: 'one copy of vscode',
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) =>
      namespace === 'shared' ? { path, external: true } : { path, namespace: 'shared' },
    );
    bundler.onLoad({ filter: /^/, namespace: 'shared' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

const extension = {
  ...node,
  entryPoints: ['src/editor/extension.ts'],
  outfile: 'dist/extension.cjs',
  format: 'cjs',
  plugins: [sharedVscodePlugin, versionOnlyPlugin, sharedCredentialRules('./chunks')],
};

const pageNames = existsSync('src/webview') ? readdirSync('src/webview') : [];
const pages = {
  ...shared,
  entryPoints: pageNames
    .map((name) => ({ in: `src/webview/${name}/main.tsx`, out: name }))
    .filter((page) => existsSync(page.in)),
  outdir: 'dist/webview',
  format: 'iife',
  target: 'chrome128',
  loader: { '.ttf': 'file' },
};

const built = await Promise.all(
  [program, fastStart, team, extension, pages].map((options) => build(options)),
);
const [builtProgram, builtFastStart] = built;
const findBundlePath = ({ metafile }, entry) =>
  Object.keys(metafile.outputs)
    .find((path) => metafile.outputs[path].entryPoint === entry)
    .replace('dist', '.');
const bundles = {
  hooks: findBundlePath(builtFastStart, fastStart.entryPoints.hooks),
  bridge: findBundlePath(builtFastStart, fastStart.entryPoints.bridge),
  commands: findBundlePath(builtProgram, 'src/cli/dispatch.ts'),
};
const define = { BUNDLES: JSON.stringify(bundles) };
await build({ ...node, entryPoints: ['src/cli/main.ts'], outfile: 'dist/cli.js', format: 'cjs', define });
writeFileSync(
  'dist/client.mjs',
  `export * from '${findBundlePath(builtProgram, 'src/client/package.ts')}';\n`,
);
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', formatNotices(built.map(({ metafile }) => metafile)));
for (const directory of ['chunks', 'team'])
  cpSync('node_modules/sql.js/dist/sql-wasm.wasm', `dist/${directory}/sql-wasm.wasm`);
// The program is copied out of the extension for agents to run, so each directory declares its module format.
for (const [directory, type] of Object.entries({
  dist: 'commonjs',
  'dist/team': 'module',
  'dist/types': 'module',
})) {
  mkdirSync(directory, { recursive: true });
  writeFileSync(`${directory}/package.json`, `{ "type": "${type}" }\n`);
}
