import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { listDirectory } from '../../common/directories.ts';
import { DeskError } from '../../protocol/errors.ts';
import { execGit } from '../../workspace/git.ts';

const FILES = {
  'README.md': `# Linkbox

A tiny link shortener, here to show Handoff Desk at work. Run its tests with \`node --test\`.
`,
  'src/links.js': `import { randomBytes } from 'node:crypto';

const links = new Map();

export function shorten(url) {
  const code = randomBytes(4).toString('base64url');
  links.set(code, { url, createdAt: Date.now() });
  return code;
}

export function resolve(code) {
  return links.get(code)?.url;
}
`,
  'src/server.js': `import { createServer } from 'node:http';
import { resolve, shorten } from './links.js';

export const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  if (request.method === 'POST') {
    response.end(shorten(searchParams.get('url')));
    return;
  }
  const target = resolve(pathname.slice(1));
  if (target) response.writeHead(302, { location: target }).end();
  else response.writeHead(404).end('No such link');
});
`,
  'test/links.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { resolve, shorten } from '../src/links.js';

test('a code leads back to its link', () => {
  assert.equal(resolve(shorten('https://example.com')), 'https://example.com');
});
`,
  '.vscode/settings.json': '{ "handoffDesk.revealOnOpen": true }\n',
  'package.json': '{ "name": "linkbox", "private": true, "type": "module" }\n',
};

/** What the coder makes of the first brief. */
export const EXPIRY_CHANGE = {
  'src/links.js': `import { randomBytes } from 'node:crypto';

const DAY = 24 * 60 * 60 * 1000;
const links = new Map();

export function shorten(url, { days = 30, now = Date.now() } = {}) {
  const code = randomBytes(4).toString('base64url');
  links.set(code, { url, expiresAt: now + days * DAY });
  return code;
}

export function resolve(code, now = Date.now()) {
  const link = links.get(code);
  return link && link.expiresAt > now ? link.url : undefined;
}
`,
  'test/expiry.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { resolve, shorten } from '../src/links.js';

test('a link expires', () => {
  const code = shorten('https://example.com', { days: 1, now: 0 });
  assert.equal(resolve(code, 1000), 'https://example.com');
  assert.equal(resolve(code, 90_000_000), undefined);
});
`,
};

export function writeDemoFiles(root: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), text);
  }
}

export async function createDemoRepository(directory: string | undefined): Promise<string> {
  const root = directory
    ? resolve(directory)
    : join(fs.mkdtempSync(join(tmpdir(), 'handoff-desk-demo-')), 'linkbox');
  if (listDirectory(root).length > 0)
    throw new DeskError('conflict', `${root} is not empty. Name a new folder for the demo.`);
  writeDemoFiles(root, FILES);
  const identity = [
    '-c',
    'user.name=Handoff Desk demo',
    '-c',
    'user.email=demo@example.invalid',
    '-c',
    'commit.gpgsign=false',
  ];
  await execGit(root, ['init', '--quiet', '--initial-branch=main']);
  await execGit(root, ['add', '.']);
  await execGit(root, [...identity, 'commit', '--quiet', '--no-verify', '--message=Shorten links']);
  return fs.realpathSync.native(root);
}
