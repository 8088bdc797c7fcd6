import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { createScratchDirectory } from '../support/desk.ts';

export function writeTree(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content, { mode: 0o755 });
  }
}

/** Every file under a directory with its text, except Handoff Desk's own state. */
export function readTree(directory) {
  const entries = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [relative(directory, path).replaceAll('\\', '/'), readFileSync(path, 'utf8')]);
  return Object.fromEntries(entries.filter(([name]) => !/^(\.local\/state|AppData\/Local)\//.test(name)));
}

/** A fresh home and repository, and a small program that prints how it was started. */
export function createTestTarget(homeFiles = {}, rootFiles = {}) {
  const directory = createScratchDirectory();
  const [home, root, programDirectory] = ["Zoë O'Neil", 'repo', 'dist'].map((name) => join(directory, name));
  for (const path of [home, root]) mkdirSync(path);
  writeTree(home, homeFiles);
  writeTree(root, rootFiles);
  writeTree(programDirectory, {
    'cli.js': formatStubProgram('first'),
    'package.json': '{}',
    'chunks/a.js': '',
  });
  return { directory, root, programDirectory, machine: { platform: process.platform, home, env: {} } };
}

export const formatStubProgram = (name) =>
  `console.log(JSON.stringify(['${name}', ...process.argv.slice(2)]))`;
