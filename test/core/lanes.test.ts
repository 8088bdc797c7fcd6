import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createBrief, openTestDesk, createTestDesk, createScratchDirectory } from '../support/desk.ts';

test('a lane is named after its agent, and after its worktree in a linked one; all share one desk', async () => {
  const desk = createTestDesk({ 'src/a.js': 'main\n' });
  const linked = join(createScratchDirectory(), 'Feature X');
  desk.git('worktree', 'add', '--quiet', '-b', 'feature', linked);
  const claude = await desk.agent(undefined, { product: 'claude-code', cwd: desk.path('src') });
  const codex = await desk.agent(undefined, { product: 'codex-mcp-client', cwd: linked });
  const named = await desk.agent(undefined, { env: { HANDOFF_DESK_LANE: 'Night Shift' } });
  expect(await claude('join')).toMatch(/^claude joined/);
  expect(await codex('join')).toMatch(/^codex-feature-x joined \(branch feature\)[^]*claude working/);
  expect(await named('join')).toMatch(/^night-shift joined/);

  await codex('handoff_send', createBrief('claude', { artifacts: 'src\\a.js' }));
  await claude('handoff_send', createBrief('codex', { artifacts: 'a.js' }));
  const { items } = await desk.person.list('artifacts');
  expect(items.map(({ worktree, target }) => [worktree, target])).toEqual([
    [desk.root, 'src/a.js'],
    [linked, 'src/a.js'],
  ]);
  expect(existsSync(join(linked, '.handoff-desk'))).toBe(false);
  expect(desk.git('status', '--porcelain')).toBe('');
});

test('a connection keeps its one lane across a restart, and must name one after several', async () => {
  const desk = createTestDesk();
  const agent = await desk.agent();
  await agent('join', { lane: 'Planner ' });
  await desk.stopHost();
  expect(await agent('handoff_send', createBrief('coder'))).toContain('sent by planner');
  await agent('join', { lane: 'helper' });
  await expect(agent('handoff_send', createBrief('coder'))).rejects.toThrow(
    'several lanes (helper, planner)',
  );
  expect(await agent('handoff_send', createBrief('coder', { lane: 'helper' }))).toContain('sent by helper');
});

test('taking work by id joins a lane that nobody has joined', async () => {
  const desk = createTestDesk();
  await desk.person.call('handoff_send', createBrief('docs'));
  const agent = await desk.agent();
  expect(await agent('handoff_take', { id: 'H-1' })).toMatch(/^H-1 taken by docs/);
  expect(await agent('handoff_return', { id: 'H-1', status: 'done', summary: 'Done' })).toContain('by docs');
});

test('a read creates no directory, and a directory without git can have a desk', async () => {
  const desk = createTestDesk();
  expect(await desk.lane('coder')('list', { kind: 'handoffs' })).toBe('No handoffs.');
  await desk.stopHost('SIGTERM');
  expect(existsSync(desk.path('.handoff-desk'))).toBe(false);

  const plain = openTestDesk(createScratchDirectory());
  await plain.lane('planner')('handoff_send', createBrief('coder'));
  mkdirSync(join(plain.root, 'deep'));
  expect(await plain.lane('coder', { cwd: join(plain.root, 'deep') })('list', { kind: 'handoffs' })).toBe(
    'H-1 pending',
  );
});

test('with 1,000 unread messages, each is shown exactly once', async () => {
  const desk = createTestDesk();
  const [writer, reader] = [desk.lane('writer'), desk.lane('reader')];
  const texts = Array.from({ length: 1000 }, (_, n) => `letter-${n}-${'x'.repeat(n % 300)}`);
  for (let index = 0; index < texts.length; index += 50)
    await Promise.all(
      texts.slice(index, index + 50).map((text) => writer('record', { kind: 'message', to: 'reader', text })),
    );
  let read = await reader('join');
  for (let reply = ''; !reply.startsWith('No news'); read += `\n${reply}`)
    reply = await reader('wait', { seconds: 0 });
  expect(read.match(/^letter-.*$/gm).sort()).toEqual(texts.toSorted());
});

const OVERLAY = '.agentic-overlay.json';
const createOverlay = (thresholds) => ({ [OVERLAY]: JSON.stringify({ compaction: { thresholds } }) });

test('compaction is advised from the default, then the overlay, then the environment, by name', async () => {
  const desk = createTestDesk();
  const coder = await desk.agent('coder');
  expect(await coder('join')).not.toContain('Compaction');
  await coder('record', { kind: 'note', text: 'word '.repeat(57_000) });
  expect(await coder('join')).toMatch(
    /past 70,000 from the default; .* characters, past 280,000 from the default/,
  );

  desk.write(createOverlay({ tokens: 1_000_000, chars: 5000 }));
  expect(await coder('join')).toMatch(
    /advised: [\d,]+ characters, past 5,000 from \.agentic-overlay\.json\./,
  );
  expect((await desk.person.list('lanes')).items[0].compaction.advice).toContain(OVERLAY);

  const strict = await desk.agent('coder', { env: { HANDOFF_DESK_COMPACTION_TOKENS: '900' } });
  expect(await strict('join')).toContain('past 900 from the environment');
  expect(await coder('join', { fresh: true })).not.toContain('Compaction');
});

test('an invalid threshold is reported and skipped, and an overlay is read however it was saved', async () => {
  const desk = createTestDesk(createOverlay({ tokens: -5, chars: 10 }));
  const coder = await desk.agent('coder', { env: { HANDOFF_DESK_COMPACTION_CHARS: 'lots' } });
  await coder('join');
  const reply = await coder('join');
  for (const expected of ['tokens threshold -5', 'chars threshold "lots"', `past 10 from ${OVERLAY}`])
    expect(reply).toContain(expected);

  desk.write({ [OVERLAY]: Buffer.from(`\uFEFF${createOverlay({ tokens: 7 })[OVERLAY]}\r\n`, 'utf16le') });
  expect(await coder('join')).toContain('past 7 from');
  desk.write({ [OVERLAY]: '// Ours\n{"compaction": {"thresholds": {"tokens": 8,}}}' });
  expect(await coder('join')).toContain('past 8 from');
  desk.write({ [OVERLAY]: '{"compaction":' });
  expect(await coder('join')).toContain('invalid JSON');
});
