import { execFile, spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { operations } from '../../src/core/concepts.ts';
import { createBrief, createTestDesk, program, createScratchDirectory } from '../support/desk.ts';
import { readDocsExample } from '../support/examples.ts';

const run = promisify(execFile);
const hasPython = process.platform !== 'win32' && spawnSync('python3', ['--version']).status === 0;

test('the TypeScript example runs', async () => {
  const { code } = transformSync(readDocsExample('api.md', 'ts'), { loader: 'ts' });
  const desk = createTestDesk({ 'example.mjs': code, 'node_modules/.keep': '' });
  symlinkSync(join(dirname(program), '..'), desk.path('node_modules/handoff-desk'), 'junction');
  const { stdout } = await run(process.execPath, ['example.mjs'], { cwd: desk.root });
  expect(stdout).toBe('H-1 pending\nhandoff.sent H-1\n');
});

test.runIf(hasPython)('the Python example runs', async () => {
  const desk = createTestDesk({ 'example.py': readDocsExample('api.md', 'python') });
  const bin = createScratchDirectory();
  symlinkSync(program, join(bin, 'handoff-desk'));
  const env = { ...process.env, PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter) };
  expect((await run('python3', ['example.py'], { cwd: desk.root, env })).stdout).toBe('H-1 pending\n');
});

test('the OpenAPI document has every operation, and the feed resumes after an event', async () => {
  const desk = createTestDesk();
  await desk.lane('planner')('handoff_send', createBrief(['a', 'b']));
  const { url, token } = await desk.lane('planner').client.endpoint();
  const get = (path, headers = {}) =>
    fetch(new URL(path, url), { headers: { authorization: `Bearer ${token}`, ...headers } });
  const { paths } = await (await get('/api/openapi.json')).json();
  for (const { name } of operations) expect(paths[`/api/${name}`].post.operationId).toBe(name);

  let stream = '';
  for await (const chunk of (await get('/api/feed', { 'last-event-id': '2' })).body) {
    stream += Buffer.from(chunk).toString();
    if (stream.includes('event: ready')) break;
  }
  expect(stream.match(/"subject":"[^"]*"/g)).toEqual(['"subject":"H-2"']);
});

test('a subscriber gets each event once, across a kill of the host', async () => {
  const desk = createTestDesk();
  const received = [];
  const stop = desk.person.subscribe({ after: 0, onEvent: ({ seq }) => received.push(seq) });
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await desk.stopHost();
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await expect.poll(() => received, { timeout: 30_000 }).toEqual([1, 2, 3]);
  stop();
});
