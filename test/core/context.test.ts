import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk } from '../support/desk.ts';

const recordNote = (lane, key, text, rest = {}) => lane('record', { kind: 'note', key, text, ...rest });

test('each lane versions its own keys, and a write can name the version that it expects', async () => {
  const desk = createTestDesk();
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  await recordNote(planner, 'plan/api', 'first');
  expect(await recordNote(coder, 'plan/api', 'mine')).toContain('plan/api v1');
  expect(await recordNote(planner, 'Plan\\API', 'second', { expect: 1 })).toContain('plan/api v2');
  await expect(recordNote(planner, 'plan/api', 'late', { expect: 1 })).rejects.toThrow('is at v2');
  expect(await coder('get', { id: 'planner', key: 'plan/api' })).toMatch(/\nsecond$/);
  expect(await planner('get', { id: 'coder', key: 'plan/api' })).toMatch(/\nmine$/);
});

test('a handoff pins its context; the receiver reads it by key, lines or search and hears of newer versions', async () => {
  const desk = createTestDesk();
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  await recordNote(planner, 'plan/api', 'one\nuse quince\nthree');
  await recordNote(planner, 'plan/ui', 'buttons '.repeat(2000));
  await recordNote(planner, 'planet', 'quince elsewhere');
  await planner('handoff_send', createBrief('coder', { context: 'plan' }));
  await recordNote(planner, 'plan/api', 'use medlar');
  await desk.person.call('accept', { id: 'H-1' });

  const taken = await coder('handoff_take');
  expect(taken).toMatch(
    /R-1 plan\/api v1 \(\d+ tokens\); newer version: R-4\nR-2 plan\/ui v1 \([\d,]+ tokens\)/,
  );
  expect(taken).not.toMatch(/planet|buttons/);
  expect(await coder('get', { id: 'H-1', key: 'plan/api', lines: '2' })).toMatch(
    /newer version[^]*\nuse quince\n$/,
  );
  expect(await coder('search', { query: 'quince', within: 'H-1' })).toMatch(/^R-1 .*line 2: use quince$/);
  expect(await coder('search', { query: 'medlar', within: 'H-1' })).toContain('No matches');
  await expect(coder('get', { id: 'H-1', key: 'plan/apu' })).rejects.toThrow('plan/api');

  const { tokens } = await desk.person.get('handoffs', 'H-1');
  expect(tokens.available).toBeGreaterThan(2000);
  expect(tokens.pulled).toBeGreaterThan(10);
  expect(tokens.pulled).toBeLessThan(200);
});

test("the tenth take of a chain is at most 1.5 times the first, and still reaches the first's context", async () => {
  const desk = createTestDesk();
  const takes = [];
  for (let n = 1; n <= 10; n++) {
    const sender = desk.lane(`lane-${n - 1}`);
    await recordNote(sender, `step/${n}`, `fact${n} ${'filler '.repeat(3000)}`);
    await sender('handoff_send', createBrief(`lane-${n}`, { context: `step/${n}` }));
    await desk.person.call('accept', { id: `H-${n}` });
    takes.push(countTokens(await desk.lane(`lane-${n}`)('handoff_take')));
  }
  expect(takes[9]).toBeLessThanOrEqual(1.5 * takes[0]);
  expect(await desk.lane('lane-10')('get', { id: 'H-10', key: 'step/1' })).toContain('fact1 ');
  expect(await desk.lane('lane-10')('search', { query: 'fact1', within: 'H-10' })).toMatch(/^R-1 /);
});

test('text over a budget moves whole into an artifact, and the reply says so', async () => {
  const desk = createTestDesk();
  const long = Array.from({ length: 3000 }, (_, n) => `Sentence number ${n}.`).join('\n');
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  expect(await planner('handoff_send', createBrief('coder', { sources: long }))).toContain(
    'sources moved whole into artifact A-1',
  );
  await desk.person.call('accept', { id: 'H-1' });
  expect(countTokens(await coder('handoff_take'))).toBeLessThan(400);
  expect(
    await coder('handoff_return', { id: 'H-1', status: 'done', summary: long, failed: [long] }),
  ).toContain('Nothing was lost');
  expect(countTokens(await planner('wait'))).toBeLessThan(400);
  for (const id of ['A-1', 'A-2', 'A-3'])
    expect((await desk.person.call('artifact_text', { id })).content).toBe(long);

  await desk.person.call('budgets_set', { brief: 50_000 });
  expect(await planner('handoff_send', createBrief('coder', { sources: long }))).not.toContain('moved');
});

test('a sender is told of a fan-out beyond its effort level, and of a brief that repeats an open one', async () => {
  const desk = createTestDesk();
  const lead = desk.lane('lead');
  expect(await lead('handoff_send', createBrief(['a', 'b'], { effort: 'lookup' }))).toContain(
    'lookup suggests one worker',
  );
  expect(await lead('handoff_send', createBrief('c', { objective: 'Make short links expire!' }))).toContain(
    'nearly repeats H-2',
  );
  expect(
    await lead(
      'handoff_send',
      createBrief(['d', 'e'], { objective: 'Rename the module.', effort: 'comparison' }),
    ),
  ).not.toMatch(/suggests|repeats/);
  await desk.person.call('accept', { id: 'H-1' });
  expect(await desk.lane('a')('handoff_take')).toContain('3 to 10 tool calls');
});

test('join restores a lane in at most 1,500 tokens however much there is', async () => {
  const desk = createTestDesk();
  const [lead, coder] = [desk.lane('lead'), desk.lane('coder')];
  const createLongText = (n) => `Item ${n} ${'7f3a9c_Ωx 漢字 the quick brown fox '.repeat(20)}`;
  await lead('record', { kind: 'task', text: createLongText('goal') });
  await lead('handoff_send', createBrief('coder', { sources: createLongText('sources').repeat(3) }));
  await desk.person.call('accept', { id: 'H-1' });
  await coder('handoff_take');
  for (let n = 0; n < 30; n++) {
    const kinds = ['decision', 'dead_end', 'blocker', 'action', 'message'];
    await Promise.all(
      kinds.map((kind) => lead('record', { kind, text: createLongText(n), key: `${kind}/${n}` })),
    );
    await lead('review', { findings: [{ severity: 'high', title: createLongText(n) }] });
    await desk.lane(`other-${n}`)('join', { role: createLongText(n) });
  }
  const reply = await coder('join');
  expect(countTokens(reply)).toBeLessThanOrEqual(1500);
  for (const expected of [
    'Task T-1',
    'get id=H-1',
    'Decisions:',
    'Dead ends:',
    'Blockers:',
    'Open findings:',
    'list kind=decisions',
    'news:',
  ])
    expect(reply).toContain(expected);
});

test("a brief's overflow is linked only while its text has the id, and a file is linked always", async () => {
  const desk = createTestDesk({ 'plan.md': 'Plan.\n' });
  const rebrief = async (changes) => {
    await desk.person.call('rebrief', { id: 'H-1', ...changes });
    return (await desk.person.get('handoffs', 'H-1')).artifacts.map(({ id }) => id);
  };
  const sources = 'One more source. '.repeat(3000);
  await desk.person.call('handoff_send', createBrief('coder', { sources, artifacts: 'plan.md' }));
  expect(await rebrief({ note: 'Again.' })).toEqual(['A-1', 'A-2']);
  expect(await rebrief({ sources: 'Read A-2.' })).toEqual(['A-1', 'A-2']);
  expect(await rebrief({ sources: 'Read A-20, only.' })).toEqual(['A-1']);
});
