import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { joinTeam } from '../../src/client/team/membership.ts';
import { QUESTIONS_HEADER } from '../../src/protocol/team.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';

const FILES = {
  '.gitignore': 'private.txt\n',
  'named.txt': 'Named in the call.\n',
  'other.txt': 'PRIVATE tracked\n',
  'sub/named.txt': 'PRIVATE namesake\n',
  'private.txt': 'PRIVATE ignored\n',
  '.env': 'PRIVATE key\n',
};

/** A joined repository whose server is a stand-in that asks one question of our choosing. */
async function runWithStubServer(operation, input, question) {
  const desk = createTestDesk(FILES);
  desk.write({ 'uncommitted.txt': 'PRIVATE draft\n' });
  const received = [];
  const [method, ...args] = question({ ...desk, base: { worktree: desk.root, cwd: desk.root } });
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      received.push(body);
      if (request.url.endsWith('/member')) return response.end('{"name":"alice","role":"agent"}');
      if (request.headers[QUESTIONS_HEADER] || request.url.includes('/blobs/')) return response.end(body);
      response
        .setHeader(QUESTIONS_HEADER, '1')
        .end(JSON.stringify([{ method, args: args.map((value) => ({ value })) }]));
    });
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  await joinTeam(desk.root, {
    urls: [`http://127.0.0.1:${server.address().port}/desks/a`],
    token: `hdt_${'a'.repeat(43)}`,
  });
  const [answer] = JSON.parse(await desk.lane('coder')(operation, input));
  return { answer, sent: received.join() };
}

const sendInput = createBrief(['coder'], {
  artifacts: ['named.txt', '.env', '../outside'],
  sources: 'other.txt',
});
const reviewInput = { findings: [{ severity: 'low', title: 'other.txt', file: 'named.txt:1' }] };
const returnInput = { id: 'H-1', status: 'done', summary: 'Done.' };
const toRange = (take) => ({ take, previous: null, otherWorktrees: [] });

test.each([
  ['a linked file', 'handoff_send', sendInput, ({ base }) => ['pin', base, ['named.txt']]],
  [
    "a finding's line",
    'review',
    reviewInput,
    ({ root }) => ['anchors', [{ worktree: root, path: 'named.txt', line: 1 }]],
  ],
])('a server is given %s', async (_, operation, input, question) => {
  expect((await runWithStubServer(operation, input, question)).sent).toContain('Named in the call.');
});

test.each([
  [
    'a file that the brief only mentions',
    'handoff_send',
    sendInput,
    ({ base }) => ['pin', base, ['other.txt']],
  ],
  [
    'a file that was searched for',
    'search',
    { query: 'other.txt' },
    ({ base }) => ['pin', base, ['other.txt']],
  ],
  [
    'a namesake in another folder',
    'handoff_send',
    sendInput,
    ({ base, path }) => ['pin', { ...base, cwd: path('sub') }, ['named.txt']],
  ],
  [
    'a linked path outside the repository',
    'handoff_send',
    sendInput,
    ({ base }) => ['pin', base, ['../outside']],
  ],
  [
    'lines of a file with no finding',
    'review',
    reviewInput,
    ({ root }) => ['anchors', [{ worktree: root, path: 'other.txt', line: 1 }]],
  ],
  ['any file as settings', 'join', {}, () => ['readSettingsFile', '.env']],
  [
    'a guess at a secret',
    'get',
    { id: 'A-1' },
    ({ root }) => ['liveStates', [{ worktree: root, path: '.env', blob: '', bytes: 12 }]],
  ],
  ['a snapshot outside a take', 'list', { kind: 'lanes' }, ({ root }) => ['snapshot', root]],
  ['changes that were not attached', 'handoff_send', sendInput, ({ root }) => ['changes', root, 'HEAD']],
  [
    'changes since another base',
    'handoff_send',
    { ...sendInput, changes: 'main' },
    ({ root }) => ['changes', root, 'HEAD'],
  ],
  [
    'the whole tree as a change',
    'handoff_return',
    returnInput,
    ({ root }) => ['changes', root, toRange({ worktree: root, commit: null, dirty: [] })],
  ],
  [
    'changes since a take that this machine did not make',
    'handoff_return',
    returnInput,
    ({ root }) => ['changes', root, toRange({ commit: null, snapshot: 'a'.repeat(64) })],
  ],
  ['changes with no take', 'handoff_return', returnInput, ({ root }) => ['changes', root, toRange(null)]],
  [
    'an ignored file as a change',
    'handoff_return',
    returnInput,
    ({ root, git }) => [
      'changes',
      root,
      toRange({
        worktree: root,
        commit: git('rev-parse', 'HEAD'),
        dirty: [{ path: 'private.txt', side: null }],
      }),
    ],
  ],
  ['a method that is none', 'join', {}, () => ['constructor', '/']],
])('a server is refused %s', async (_, operation, input, question) => {
  const { answer, sent } = await runWithStubServer(operation, input, question);
  expect(answer).toEqual({ error: { code: 'forbidden', message: expect.any(String) } });
  expect(sent).not.toContain('PRIVATE');
});

test('a secret that is linked stays on the machine', async () => {
  const { answer, sent } = await runWithStubServer('handoff_send', sendInput, ({ base }) => [
    'pin',
    base,
    ['.env'],
  ]);
  expect(answer.value).toMatchObject([{ kind: 'secret' }]);
  expect(sent).not.toContain('PRIVATE');
});
