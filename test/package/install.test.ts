// What users install: these tests take the last commit, not the working tree.

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { expect, inject, test } from 'vitest';
import { createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { readDocsExample } from '../support/examples.ts';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const run = (cwd, command, args, env = process.env) =>
  execFileSync(command, args, { cwd, env, encoding: 'utf8' });
const npm = (cwd, ...args) =>
  run(cwd, 'npm', [...args, '--silent', '--no-audit', '--prefer-offline'], inject('npmEnv'));

function cloneRepository() {
  const directory = createScratchDirectory();
  run(directory, 'git', ['clone', '--quiet', checkout, '.']);
  return directory;
}

function packTarball() {
  const directory = cloneRepository();
  symlinkSync(join(checkout, 'node_modules'), join(directory, 'node_modules'));
  return join(directory, npm(directory, 'pack').trim().split('\n').at(-1));
}

test.each([
  ['npm pack', packTarball],
  ['a git URL', () => `git+${pathToFileURL(cloneRepository()).href}`],
])('the command and the typed client work when installed from %s', (_, source) => {
  const mistake =
    "// @ts-expect-error A brief has four parts.\nexport const wrong = () => desk.call('handoff_send', { to: ['coder'] });";
  const { root, path } = createTestDesk({
    'package.json': '{ "type": "module" }',
    'example.ts': `${readDocsExample('api.md', 'ts')}\n${mistake}\n`,
  });
  npm(root, 'install', source());
  const types = ['--types', 'node', '--typeRoots', join(checkout, 'node_modules/@types')];
  run(root, join(checkout, 'node_modules/.bin/tsc'), [
    'example.ts',
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    ...types,
  ]);
  expect(run(root, process.execPath, ['example.js'])).toBe('H-1 pending\nhandoff.sent H-1\n');
  expect(run(root, path('node_modules/.bin/handoff-desk'), ['list', 'handoffs'])).toMatch(
    /^H-1 pending nightly → coder/,
  );
  expect(readFileSync(path('node_modules/handoff-desk/dist/THIRD-PARTY-NOTICES.txt'), 'utf8')).toContain(
    'sql.js',
  );
  expect(existsSync(path('node_modules/handoff-desk/src'))).toBe(false);
});
