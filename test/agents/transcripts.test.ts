import fs from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { encode } from 'gpt-tokenizer';
import { describe, expect, test } from 'vitest';
import { getCurrentMachine } from '../../src/agents/index.ts';
import { readConversation } from '../../src/agents/transcripts/digest.ts';
import { createDraftBrief } from '../../src/agents/transcripts/draft.ts';
import { TRANSCRIPT_FORMATS, listRecentConversations } from '../../src/agents/transcripts/recent.ts';
import { MAX_RECORD_BYTES } from '../../src/agents/transcripts/record.ts';
import { countTokens } from '../../src/common/tokens.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createRepository } from '../support/repository.ts';
import { claude, codex, formatJsonLines, createStalledTranscript } from '../support/transcripts.ts';
import { createLaneWorktree } from '../support/worktrees.ts';

const createTestRepository = () =>
  createRepository(join(createScratchDirectory(), 'my café'), { 'src/links.ts': '' });
const { root } = createTestRepository();
const readTranscript = (product, { path }) => readConversation(root, { product, path, worktree: root });
const readClaude = (...entries) => readTranscript('claude', claude.save(root, entries));
const readCodex = (...entries) => readTranscript('codex', codex.save(root, entries));

test("lists this repository's conversations, from any of its worktrees and directories, the latest first", async () => {
  const main = createTestRepository();
  const api = await createLaneWorktree(main, 'api');
  const similarlyNamed = createRepository(`${main.root}-old`);
  const saved = [
    claude.save(main.path('src'), createStalledTranscript(main.root)),
    codex.save(api.root, [codex.asks('Add the route.')]),
    claude.save(similarlyNamed.root, [claude.asks('Of another repository.')]),
    codex.save(similarlyNamed.root, [codex.asks('Of another repository.')]),
    codex.save(main.root, [codex.asks('Of a subagent.')], { source: { subagent: 'review' } }),
    claude.save(main.root, [claude.asks('<command-name>/clear</command-name>')]),
  ];
  saved.forEach(({ path }, index) => fs.utimesSync(path, 1000 + index, 1000 + index));
  expect((await listRecentConversations(getCurrentMachine(), main.root)).items).toMatchObject([
    { product: 'codex', id: saved[1].id, worktree: api.root, title: 'Add the route.', stoppedBy: undefined },
    { product: 'claude', id: saved[0].id, worktree: main.root, stoppedBy: 'Usage limit reached.' },
  ]);
});

describe('Claude Code', () => {
  test('yields the requests, the to-do list, the last message and the files', async () => {
    const draft = createDraftBrief(await readClaude(...createStalledTranscript(root)), 2000);
    expect(draft.objective).toBe(
      'Make short links expire after 30 days.\n\nLater the person asked, in this order:\n- Keep the old links working.',
    );
    expect(draft.note).toContain('stopped (Usage limit reached.)');
    expect(draft.note).toContain('- [x] Store an expiry date\n- [ ] Answer 410 for an expired link (begun)');
    expect(draft.note).toContain('Its last message:\nThe date is stored. The redirect still ignores it.');
    expect(draft.note).toContain('Files that it edited: src/links.ts');
  });

  test("tells the person's words from what the program and subagents add", async () => {
    const digest = await readClaude(
      claude.asks('<local-command-stdout>Done</local-command-stdout>'),
      claude.asks([{ type: 'text', text: '<ide_opened_file>a.ts</ide_opened_file>Fix <b>this</b>.' }]),
      claude.asks('From a hook.', { isMeta: true }),
      claude.asks('To a subagent.', { isSidechain: true }),
      claude.asks('A task ended.', { origin: { kind: 'task-notification' } }),
      claude.asks('The story so far.', { isCompactSummary: true }),
      { type: 'attachment', attachment: { type: 'queued_command', prompt: 'Typed meanwhile.' } },
      claude.asks(
        '<command-message>fix</command-message><command-name>/fix</command-name><command-args>a b</command-args>',
      ),
      claude.uses('Write', { file_path: join(root, 'refused.ts') }, 'No.', { isError: true }),
    );
    expect(digest).toMatchObject({ asks: ['Fix <b>this</b>.', 'Typed meanwhile.', '/fix a b'], files: [] });
  });

  test('forgets what the person rewound', async () => {
    const digest = await readClaude(
      claude.asks('Start.', { parentUuid: null }),
      claude.says('Started.'),
      claude.asks('Drop the table.', { parentUuid: 'a' }),
      claude.says('Dropping it.'),
      claude.asks('Rename the table.', { parentUuid: 'a' }),
    );
    expect(digest).toMatchObject({ asks: ['Start.', 'Rename the table.'], lastMessage: 'Started.' });
    expect(digest.text).not.toContain('Drop');
  });
});

test('Codex gives the same, in its current and its earlier format', async () => {
  const digest = await readCodex(
    codex.asks('Add the route.'),
    codex.uses('update_plan', { plan: [{ step: 'Write it', status: 'pending' }] }),
    codex.edits(join(root, 'src', 'new.ts')),
    codex.event({ type: 'user_message', message: 'And a test.' }),
    codex.event({ type: 'patch_apply_end', success: true, changes: { 'test.ts': {}, '../outside': {} } }),
    codex.says('Half done.'),
    codex.asks('Taken back.'),
    codex.event({ type: 'thread_rolled_back', num_turns: 1 }),
  );
  expect(digest).toMatchObject({
    asks: ['Add the route.', 'And a test.'],
    todos: [{ text: 'Write it', status: 'pending' }],
    files: ['src/new.ts', 'test.ts'],
    lastMessage: 'Half done.',
  });
});

test('keeps secrets out of the text and the draft', async () => {
  const token = `ghp_${'a1'.repeat(18)}`;
  const digest = await readClaude(
    claude.asks(`Deploy with ${token}.`),
    claude.uses('Read', { file_path: join(root, '.env') }, 'PLAIN hunter2'),
    claude.uses('Bash', { command: 'echo hunter2 >> config/.env.local' }),
    claude.uses(
      'Bash',
      { command: 'env' },
      'HOME=/somewhere\nDB_PASSWORD=hunter2\nDB=postgres://me:hunter2@db/x',
    ),
    claude.says('-----BEGIN PRIVATE KEY-----\nhunter2hunter2\n-----END PRIVATE KEY----- was in the log.'),
  );
  const stored = digest.text + JSON.stringify(createDraftBrief(digest, 2000));
  expect(stored).not.toMatch(/hunter2|ghp_/);
  expect(stored).toContain('HOME=/somewhere');
});

describe('a malformed transcript', () => {
  test('reads the same with unknown entries, CRLF, a byte order mark and a half-written last line', async () => {
    const saved = claude.save(root, createStalledTranscript(root));
    const clean = await readTranscript('claude', saved);
    const unexpected = formatJsonLines([
      { type: 'new-in-the-next-version', message: 7 },
      null,
      [],
      { type: 'assistant' },
    ]);
    const text = `${fs.readFileSync(saved.path, 'utf8')}${unexpected}\n`.replaceAll('\n', '\r\n');
    fs.writeFileSync(saved.path, `\uFEFF${text}{"type":"assistant","message":{"content":[{"type":"te`);
    expect(await readTranscript('claude', saved)).toEqual({ ...clean, unreadableLines: 1 });
  });

  test('is refused when it holds no request, or has gone', async () => {
    await expect(readClaude(claude.says('Hello.'))).rejects.toThrow('holds nothing that the person asked');
    await expect(readTranscript('codex', { path: join(root, 'gone') })).rejects.toThrow('Codex has deleted');
  });

  test('makes no reader throw, whatever an entry contains', async () => {
    const value = fc.jsonValue({ maxDepth: 2 });
    const createTypedRecord = (types, rest) =>
      fc.record({ type: fc.constantFrom(...types), ...rest }, { requiredKeys: ['type'] });
    const block = createTypedRecord(['text', 'tool_use', 'tool_result'], {
      text: value,
      name: value,
      input: value,
      content: value,
    });
    const payload = createTypedRecord(['item_completed', 'message', 'function_call', 'patch_apply_end'], {
      item: value,
      content: value,
      arguments: value,
      changes: value,
    });
    const message = fc.record({ content: fc.oneof(value, fc.array(block)) });
    const entry = createTypedRecord(['user', 'assistant', 'attachment', 'event_msg', 'response_item'], {
      message,
      payload,
    });
    const property = fc.property(entry, (unexpected) =>
      Object.values(TRANSCRIPT_FORMATS).every((format) => Array.isArray(format.reader()(unexpected))),
    );
    await expect(fc.assert(property, { numRuns: 300 })).resolves.toBeUndefined();
  });
});

test('a transcript of 100 MB gives a brief within its budget, and keeps every message', async () => {
  const saved = claude.save(root, [claude.asks('The first request.')]);
  const output = 'a line of output from a long and noisy build\n'.repeat(500);
  let round = 0;
  while (fs.statSync(saved.path).size < 100e6) {
    const steps = Array.from({ length: 20 }, () => claude.uses('Bash', { command: 'make' }, output));
    const messages = [claude.asks(`Request ${++round} in café words.`), claude.says(`Answer ${round}.`)];
    fs.appendFileSync(saved.path, formatJsonLines([...messages, ...steps.flat()]));
  }
  const digest = await readTranscript('claude', saved);
  fs.rmSync(saved.path);
  expect(digest.asks).toHaveLength(round + 1);
  expect(digest.text.match(/^Request \d+ in café words\.$/gm)).toHaveLength(round);
  expect(digest.omission).toMatch(/the oldest [\d,]+ tool outputs are left out/);
  expect(Buffer.byteLength(digest.text)).toBeLessThan(MAX_RECORD_BYTES + 200);
  const draft = createDraftBrief(digest, 2000);
  expect(draft.objective).toMatch(new RegExp(`^The first request[^]*Request ${round} `));
  expect(encode(Object.values(draft).join('\n')).length).toBeLessThan(2000);
}, 120_000);

test('a draft fits its budget, however much was said', async () => {
  const words = fc.tuple(fc.constantFrom('word ', '語', 'a/b.ts ', '😀', 'x\n'), fc.nat(3000));
  const text = words.map(([word, count]) => word.repeat(count + 1));
  const digest = fc.record({
    asks: fc.array(text, { minLength: 1, maxLength: 8 }),
    files: fc.array(text, { maxLength: 4 }),
    todos: fc.array(fc.record({ text, status: fc.constantFrom('pending', 'completed') }), { maxLength: 4 }),
    plan: text,
    lastMessage: text,
  });
  const property = fc.property(digest, fc.constantFrom(500, 2000), (messages, budget) => {
    const parts = Object.values(createDraftBrief({ agent: 'Codex', ...messages }, budget));
    expect(parts.reduce((sum, part) => sum + countTokens(part), 0)).toBeLessThanOrEqual(budget);
    expect(parts.join('').isWellFormed()).toBe(true);
  });
  await fc.assert(property, { numRuns: 25 });
});
