import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { micromark } from 'micromark';
import { expect, test } from 'vitest';
import { archiveToFile, exportToFile, importFromFile } from '../../src/client/transfer.ts';
import * as everyKind from '../store/every-kind.ts';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';

const FILES = { 'src/links.js': 'export const ttlDays = 30;\n// zeppelin\n', '.env': 'KEY=hunter2\n' };
const createFilePath = (name = 'desk.handoffs') => join(createScratchDirectory(), name);

/** One task from its opening to a signed-off return with a verified finding. Returns its id. */
async function completeTask(desk, word) {
  const [planner, coder] = [desk.lane('planner'), desk.lane('coder')];
  const [task] = (await planner('record', { kind: 'task', text: `Ship ${word}` })).split(' ');
  await planner('record', { kind: 'note', key: 'plan/api', text: `${'long '.repeat(1000)}\nabout ${word}` });
  const sent = createBrief('coder', {
    objective: `Build ${word}`,
    context: 'plan/',
    artifacts: ['src/links.js:1', '.env'],
  });
  const [id] = (await planner('handoff_send', sent)).split(' ');
  await desk.person.call('accept', { id });
  await coder('handoff_take');
  await coder('handoff_return', { id, status: 'done', summary: `Built ${word}`, decisions: ['No cache'] });
  const review = await planner('review', {
    subject: id,
    findings: [{ severity: 'low', title: `Typo in ${word}` }],
  });
  const [finding] = /F-\d+/.exec(review);
  await coder('update', { id: finding, status: 'fixed', note: 'Mended' });
  await planner('update', { id: finding, status: 'verified' });
  await desk.person.call('signoff', { id });
  return task;
}

const closeTask = (desk, id) => desk.person.call('task_override', { id, reason: 'Enough' });
const listIds = async (desk, kind) =>
  (await desk.person.list(kind, { limit: 1000 })).items.map(({ id }) => id);
const searchIds = async (desk, query) =>
  (await desk.person.call('search', { query })).items.map(({ id }) => id).sort();

/** Every item as the person reads it, with the repository's own path left out. */
async function readAllItems(desk) {
  const kinds = ['handoffs', 'records', 'artifacts', 'findings', 'reviews'];
  const all = (await Promise.all(kinds.map((kind) => listIds(desk, kind)))).flat();
  const items = await Promise.all(all.map((id) => desk.person.call('get', { id })));
  const shown = JSON.stringify([items, (await desk.person.list('tasks')).items]);
  return JSON.parse(shown.replaceAll(JSON.stringify(desk.root).slice(1, -1), 'ROOT'));
}

test('a desk is imported completely into an empty one, survives a kill, and hands out no work until trusted', async () => {
  const [source, target, file] = [createTestDesk(FILES), createTestDesk(FILES), createFilePath()];
  await completeTask(source, 'quince');
  await source.person.call('handoff_send', createBrief('coder'));
  await source.lane('planner')('handoff_send', createBrief('coder', { objective: 'Unreviewed marzipan' }));
  expect((await source.cli(['export', file])).stdout).toContain('1 task, 3 handoffs');
  expect(gunzipSync(readFileSync(file)).includes('hunter2')).toBe(false);
  expect(gunzipSync(readFileSync(file)).includes(btoa('KEY=hunter2\n'))).toBe(false);

  await target.lane('early')('join', { role: 'Came first' });
  expect((await target.cli(['import', file])).stderr).toContain('Only the person can do this');
  expect((await target.cli(['import', file], { env: target.personEnv() })).stdout).toContain(
    'Imported 1 task',
  );
  await target.stopHost();

  expect(await readAllItems(target)).toEqual(await readAllItems(source));
  expect(await searchIds(target, 'quince')).toEqual(await searchIds(source, 'quince'));
  expect(await searchIds(target, 'zeppelin')).toEqual(['A-1']);
  expect(await target.lane('coder')('search', { query: 'marzipan' })).toContain('No matches');
  expect(await listIds(target, 'lanes')).toContain('early');
  await expect(target.lane('coder')('handoff_take')).rejects.toThrow('until the person trusts it');
  await target.person.call('trust', {});
  expect(await target.lane('coder')('handoff_take')).toMatch(/^H-2 taken/);
  expect(await target.lane('planner')('handoff_send', createBrief('coder'))).toMatch(/^H-4 /);
});

test('importing again, or importing an older file, changes nothing', async () => {
  const [desk, copy, file] = [createTestDesk(FILES), createTestDesk(FILES), createFilePath()];
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await exportToFile(desk.person, file);
  await importFromFile(copy.person, file);
  await desk.person.call('reject', { id: 'H-1', reason: 'No' });
  for (const instance of [desk, copy]) {
    const before = [await readAllItems(instance), await listIds(instance, 'events')];
    expect(await importFromFile(instance.person, file)).toContain('Nothing was changed');
    expect([await readAllItems(instance), await listIds(instance, 'events')]).toEqual(before);
  }
});

test("a copy's export updates the original desk, even after the copy archived a task", async () => {
  const [original, remote, file] = [createTestDesk(FILES), createTestDesk(FILES), createFilePath()];
  await closeTask(original, await completeTask(original, 'quince'));
  await exportToFile(original.person, file);
  await original.lane('visitor')('join');
  await importFromFile(remote.person, file);
  await remote.person.call('trust', {});
  await archiveToFile(remote.person, createFilePath());
  await completeTask(remote, 'medlar');
  await exportToFile(remote.person, file);
  await importFromFile(original.person, file);
  expect(await readAllItems(original)).toEqual(await readAllItems(remote));
  expect(await searchIds(original, 'medlar')).toEqual(await searchIds(remote, 'medlar'));
});

test('a file from another desk, or from a copy that has diverged, is refused', async () => {
  const [desk, copy, unrelated, file] = [
    createTestDesk(FILES),
    createTestDesk(FILES),
    createTestDesk(FILES),
    createFilePath(),
  ];
  await completeTask(desk, 'quince');
  await exportToFile(desk.person, file);
  await unrelated.lane('planner')('handoff_send', createBrief('coder'));
  await expect(importFromFile(unrelated.person, file)).rejects.toThrow('comes from another desk');
  expect(readdirSync(unrelated.path('.git/handoff-desk'))).not.toContain('blobs');

  await importFromFile(copy.person, file);
  await copy.lane('planner')('handoff_send', createBrief('coder', { objective: 'There' }));
  await desk.lane('planner')('handoff_send', createBrief('coder', { objective: 'Here' }));
  const before = await readAllItems(desk);
  for (const task of [undefined, 'T-1']) {
    await exportToFile(copy.person, file, { task });
    await expect(importFromFile(desk.person, file)).rejects.toThrow('changed both here and where');
  }
  expect(await readAllItems(desk)).toEqual(before);
});

test('a task export includes the items that it references, and a newer export updates the task', async () => {
  const [desk, copy, file] = [createTestDesk(FILES), createTestDesk(FILES), createFilePath()];
  await completeTask(desk, 'quince');
  const task = await completeTask(desk, 'medlar');
  await desk.lane('planner')('handoff_send', createBrief('coder', { context: 'R-1' }));
  await exportToFile(desk.person, file, { task: task.toLowerCase() });
  await importFromFile(copy.person, file);
  expect([await listIds(copy, 'tasks'), await listIds(copy, 'handoffs')]).toEqual([['T-2'], ['H-3', 'H-2']]);
  expect((await copy.person.call('record_text', { id: 'R-1' })).content).toContain('about quince');

  await desk.person.call('reject', { id: 'H-3', reason: 'No' });
  await exportToFile(desk.person, file, { task });
  await importFromFile(copy.person, file);
  expect((await copy.person.get('handoffs', 'H-3')).status).toBe('rejected');
  await exportToFile(desk.person, file, { task: 'T-1' });
  await importFromFile(copy.person, file);
  expect(await readAllItems(copy)).toEqual(await readAllItems(desk));
});

test('archiving moves closed tasks out of memory, and importing the archive restores them', async () => {
  const [desk, stale, archive] = [createTestDesk(FILES), createFilePath(), createFilePath()];
  const first = await completeTask(desk, 'quince');
  const createFiller = (n) => Array.from({ length: 300 }, (_, word) => `w${n}x${word}`).join(' ');
  for (let n = 0; n < 100; n++)
    await desk.lane('planner')('record', { kind: 'dead_end', text: createFiller(n) });
  await exportToFile(desk.person, stale, { task: first });
  await closeTask(desk, first);
  const before = await readAllItems(desk);
  const getStoredBytes = async () => {
    await desk.stopHost('SIGTERM');
    return statSync(desk.path('.handoff-desk/state.db')).size;
  };
  const full = await getStoredBytes();

  expect((await desk.cli(['archive', archive], { env: desk.personEnv() })).stdout).toContain(
    'Archived 1 task',
  );
  expect(await readAllItems(desk)).toEqual([[], []]);
  expect(await searchIds(desk, 'quince')).toEqual([]);
  expect(full - (await getStoredBytes())).toBeGreaterThan(300_000);
  await expect(importFromFile(desk.person, stale)).rejects.toThrow('before it was archived');
  await expect(exportToFile(desk.person, archive, { replace: true })).rejects.toThrow('is an archive');
  await expect(archiveToFile(desk.person, archive)).rejects.toThrow('replaces nothing');

  await importFromFile(desk.person, archive);
  const restored = await readAllItems(desk);
  expect(restored).toEqual(before);
  expect(await searchIds(desk, 'quince')).toEqual(['F-1', 'H-1', 'H-1', 'R-1', 'T-1']);
  expect((await desk.person.call('overview', {})).isTrusted).toBe(true);
  expect(await importFromFile(desk.person, archive)).toContain('Nothing was changed');
});

test('after archiving, no id is used again and the rest is still found', async () => {
  const [desk, archive] = [createTestDesk(FILES), createFilePath()];
  await closeTask(desk, await completeTask(desk, 'quince'));
  await archiveToFile(desk.person, archive);
  await closeTask(desk, await completeTask(desk, 'medlar'));
  await completeTask(desk, 'rowan');
  await archiveToFile(desk.person, createFilePath(), { tasks: ['T-2'] });
  expect(await searchIds(desk, 'rowan')).toEqual(['F-3', 'H-3', 'H-3', 'R-3', 'T-3']);
  await importFromFile(desk.person, archive);
  const notes = (await desk.person.list('notes')).items;
  expect(notes.map(({ id, version }) => [id, version])).toEqual([
    ['R-3', 1],
    ['R-1', 1],
  ]);
});

test('a closed task that open work needs is not archived', async () => {
  const desk = createTestDesk(FILES);
  await closeTask(desk, await completeTask(desk, 'quince'));
  await closeTask(desk, await completeTask(desk, 'medlar'));
  await desk.lane('planner')('handoff_send', createBrief('docs', { context: 'R-1' }));
  await expect(archiveToFile(desk.person, createFilePath(), { tasks: ['T-1'] })).rejects.toThrow(
    'H-3 is open and needs it',
  );
  expect(await archiveToFile(desk.person, createFilePath())).toContain('T-1 stays');
  expect(await listIds(desk, 'tasks')).toEqual(['T-1']);
});

test('a task in Markdown holds its words and no live HTML, and replaces no file unasked', async () => {
  const [desk, file] = [createTestDesk(FILES), createFilePath('report.md')];
  await completeTask(desk, 'quince');
  const hostile = '<script>alert(1)</script> ```\n![x](https://example.com/x.png)';
  await desk.lane('planner')('record', { kind: 'decision', key: '<b>', text: hostile });
  expect((await desk.cli(['export', file, '--task', 't-1'])).code).toBe(0);
  const html = micromark(readFileSync(file, 'utf8'), { allowDangerousHtml: true });
  for (const expected of [
    'Ship quince',
    'Build quince',
    'Built quince',
    'No cache',
    'about quince',
    'Typo in quince',
  ])
    expect(html).toContain(expected);
  expect(html).not.toMatch(/<(script|img|b)[ >]/);
  expect((await desk.cli(['export', file, '--task', 'T-1'])).stderr).toContain('--force');
});

test('a damaged file is refused whole or, if still sound, imported; the host never fails', async () => {
  const [source, file] = [createTestDesk(FILES), createFilePath()];
  await completeTask(source, 'quince');
  await exportToFile(source.person, file);
  const zipped = readFileSync(file);
  const text = gunzipSync(zipped).toString();
  const arbitraryIndex = (length) => fc.nat(length - 1);
  const junk = fc.constantFrom('', '"', 'null', '0', '[]', '\n', ');DROP TABLE tasks;--');
  const damaged = fc.oneof(
    arbitraryIndex(zipped.length).map((offset) => zipped.subarray(0, offset)),
    arbitraryIndex(zipped.length).map((offset) =>
      zipped.map((byte, index) => (index === offset ? byte ^ 16 : byte)),
    ),
    fc
      .tuple(arbitraryIndex(text.length), fc.nat(40), junk)
      .map(([offset, cut, inserted]) =>
        gzipSync(text.slice(0, offset) + inserted + text.slice(offset + cut)),
      ),
    arbitraryIndex(text.split('\n').length).map((offset) =>
      gzipSync(text.split('\n').toSpliced(offset, 1).join('\n')),
    ),
  );
  let target = createTestDesk();
  await fc.assert(
    fc.property(damaged, async (bytes) => {
      writeFileSync(file, bytes);
      const importError = await importFromFile(target.person, file).then(
        () => undefined,
        (error) => error,
      );
      if (importError) expect([importError.code, await listIds(target, 'events')]).toEqual(['invalid', []]);
      else if ((await listIds(target, 'events')).length > 0) target = createTestDesk();
    }),
    { numRuns: 40, endOnFailure: true },
  );
});

test('a file of a later version, and one that is no export, are named as such', async () => {
  const [desk, file] = [createTestDesk(FILES), createFilePath()];
  await completeTask(desk, 'quince');
  await exportToFile(desk.person, file);
  writeFileSync(
    file,
    gzipSync(gunzipSync(readFileSync(file)).toString().replace('"version":1', '"version":2')),
  );
  await expect(importFromFile(desk.person, file)).rejects.toThrow('newer Handoff Desk');
  await expect(importFromFile(desk.person, desk.path('src/links.js'))).rejects.toThrow(
    'not a Handoff Desk export',
  );
});

test('every kind of item is imported into an empty desk, and restored from an archive', async () => {
  const [desk, copy] = [createTestDesk(everyKind.FILES), createTestDesk(everyKind.FILES)];
  const [file, archive] = [createFilePath(), createFilePath()];
  const readInventory = async (instance) => ({
    ...(await everyKind.readInventory(instance)),
    events: [],
    lanes: [],
  });
  await everyKind.addEveryKind(desk);
  await exportToFile(desk.person, file);
  await importFromFile(copy.person, file);
  expect(await readInventory(copy)).toEqual(await readInventory(desk));
  expect(await copy.person.call('changes_texts', { id: 'D-1' })).toEqual(
    JSON.parse(
      JSON.stringify(await desk.person.call('changes_texts', { id: 'D-1' })).replaceAll(
        JSON.stringify(desk.root),
        JSON.stringify(copy.root),
      ),
    ),
  );

  const gated = { name: 'Gated', nodes: [{ id: 'ask', type: 'gate', question: 'Go?' }] };
  await desk.person.call('workflow', { action: 'save', definition: gated });
  await desk.person.call('workflow', { action: 'run', id: 'W-2', task: 'T-1' });
  for (const { id } of (await desk.person.list('handoffs', { status: 'open' })).items)
    await desk.person.call('update', { id, status: 'cancelled' });
  await closeTask(desk, 'T-1');
  await expect(archiveToFile(desk.person, archive)).rejects.toThrow('X-2 is open and needs it');
  await desk.person.call('accept', { id: 'X-2' });
  const before = await readInventory(desk);
  await archiveToFile(desk.person, archive);
  expect(await listIds(desk, 'changes')).toEqual([]);
  await importFromFile(desk.person, archive);
  expect(await readInventory(desk)).toEqual(before);
});
