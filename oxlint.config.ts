import { readdirSync } from 'node:fs';
import { defineConfig } from 'oxlint';

/** What each directory of `src` may import, besides itself. `type:` allows only types. */
const SOURCE_LAYERS: Record<string, string[]> = {
  common: [],
  protocol: ['common'],
  store: ['common', 'protocol'],
  workspace: ['common', 'protocol'],
  core: ['common', 'protocol', 'store', 'workspace'],
  client: ['common', 'protocol', 'workspace', 'type:core'],
  merge: ['common', 'protocol', 'workspace', 'client', 'type:core'],
  agents: ['common', 'protocol', 'workspace', 'core', 'client'],
  mcp: ['common', 'protocol', 'workspace', 'core', 'client', 'agents'],
  host: ['common', 'protocol', 'store', 'workspace', 'core', 'client', 'mcp'],
  team: ['common', 'protocol', 'store', 'workspace', 'core', 'client', 'mcp', 'host'],
  // The team server is a bundle of its own, so that the extension carries no database driver.
  cli: ['common', 'protocol', 'workspace', 'core', 'client', 'merge', 'agents', 'mcp', 'host', 'type:team'],
  webview: ['common', 'protocol', 'core'],
  editor: ['common', 'protocol', 'workspace', 'core', 'client', 'merge', 'agents', 'webview'],
};

/** The directories of `src/core`, from the bottom up. Each may import only those before it, types included. */
const CORE_LAYERS = [
  ['kernel', 'events'],
  ['settings', 'search', 'inbox', 'lanes', 'artifacts'],
  ['tasks', 'records', 'context', 'changes', 'claims'],
  ['handoffs'],
  ['jobs', 'conversations', 'reviews'],
  ['workflows', 'rules'],
  ['briefing', 'handoff-operations', 'task-closure'],
  ['overview', 'lookup', 'metrics', 'transfer', 'undo'],
].flat();

/** The layers that may import each package. */
const PACKAGE_OWNERS: Record<string, string[]> = {
  pg$: ['team'],
  vscode$: ['editor'],
  '@modelcontextprotocol/': ['mcp'],
  'sql\\.js': ['store'],
  'node:https?$': ['common', 'client', 'agents', 'mcp', 'host', 'team', 'cli', 'editor'],
};

const EXTRA_PATTERNS: Record<string, object[]> = {
  mcp: [
    {
      group: ['../agents/**', '!../agents/products', '!../agents/products/index.ts'],
      message: 'Of src/agents, src/mcp may import only the list of products.',
    },
  ],
  webview: [{ regex: '^node:', message: 'A webview runs in a browser.' }],
};

function requireLayers(parent: string, layers: string[]): void {
  for (const entry of readdirSync(new URL(parent, import.meta.url), { withFileTypes: true })) {
    if (entry.isDirectory() && !layers.includes(entry.name))
      throw new Error(`${parent}/${entry.name} has no layer in oxlint.config.ts.`);
  }
}

function listSourcePatterns(layer: string): object[] {
  const allowed = SOURCE_LAYERS[layer] ?? [];
  const directories = Object.keys(SOURCE_LAYERS)
    .filter((other) => other !== layer && !allowed.includes(other))
    .map((other) => ({
      regex: `^(\\.\\./)+${other}/`,
      allowTypeImports: allowed.includes(`type:${other}`),
      message: `src/${layer} may import only: ${allowed.join(', ') || 'itself'}.`,
    }));
  const packages = Object.entries(PACKAGE_OWNERS)
    .filter(([, owners]) => !owners.includes(layer))
    .map(([name, owners]) => ({ regex: `^${name}`, message: `It belongs to: ${owners.join(', ')}.` }));
  return [...directories, ...packages, ...(EXTRA_PATTERNS[layer] ?? [])];
}

function listCorePatterns(directory: string, index: number): object[] {
  // The files at the top of `src/core` import every directory.
  const higher = [
    ...CORE_LAYERS.slice(index + 1).map((name) => `${name}/`),
    '(api|concepts|desk|timers)\\.ts$',
  ];
  const message = `core/${directory} may import only the directories before it in CORE_LAYERS. Log an event, or move the operation up.`;
  return [...listSourcePatterns('core'), { regex: `^(\\.\\./)+(core/)?(${higher.join('|')})`, message }];
}

function restrictImports(directory: string, patterns: object[]) {
  return { files: [`${directory}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

requireLayers('src', Object.keys(SOURCE_LAYERS));
requireLayers('src/core', CORE_LAYERS);

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import'],
  categories: { correctness: 'error' },
  ignorePatterns: ['dist', 'test/fixtures'],
  rules: {
    'import/no-cycle': 'error',
    'typescript/no-explicit-any': 'error',
    'typescript/no-non-null-assertion': 'error',
    'typescript/no-floating-promises': 'error',
    'typescript/no-misused-promises': 'error',
    'typescript/no-unsafe-type-assertion': 'error',
    'typescript/switch-exhaustiveness-check': 'error',
    'typescript/no-deprecated': 'error',
    'no-nested-ternary': 'error',
    'no-shadow': 'error',
    eqeqeq: 'error',
    'prefer-const': 'error',
  },
  overrides: [
    ...Object.keys(SOURCE_LAYERS).map((layer) => restrictImports(`src/${layer}`, listSourcePatterns(layer))),
    ...CORE_LAYERS.map((name, index) => restrictImports(`src/core/${name}`, listCorePatterns(name, index))),
  ],
});
