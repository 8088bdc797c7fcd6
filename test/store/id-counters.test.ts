import fs from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createStorageFixture } from './local-fixture.ts';
import { addNote } from './notes.ts';

const readLatestId = (store) => store.transact((db) => db.number('SELECT max(id) FROM notes'));

const CORRUPTIONS = {
  truncate: (path, offset) => fs.truncateSync(path, offset),
  zero: (path, offset) => fs.writeFileSync(path, fs.readFileSync(path).fill(0, offset)),
  // Indistinguishable from records that were never written, so no damage is reported.
  fill: (path, offset) => fs.writeFileSync(path, fs.readFileSync(path).fill('\t', offset)),
  delete: (path) => fs.rmSync(path),
};

test('no damage to the journal makes an id be issued twice', async () => {
  const round = fc.record({
    noteCount: fc.integer({ min: 1, max: 130 }),
    corruption: fc.constantFrom(...Object.keys(CORRUPTIONS)),
    offset: fc.nat(400),
  });
  const property = fc.property(fc.array(round, { minLength: 1, maxLength: 3 }), async (rounds) => {
    const { open, names, path } = createStorageFixture();
    let store = await open();
    await addNote(store, 'first');
    for (const [index, { noteCount, corruption, offset }] of rounds.entries()) {
      await store.checkpoint();
      await Promise.all(Array.from({ length: noteCount }, (_, n) => addNote(store, `${index} ${n}`)));
      await addNote(store, `${index} last`);
      const highestIssued = await readLatestId(store);
      const journal = names(/^journal-/).find((name) =>
        fs.readFileSync(path(name)).includes(`${index} last`),
      );
      CORRUPTIONS[corruption](path(journal), offset);
      store = await open();
      await addNote(store, `${index} after`);
      expect(await readLatestId(store)).toBeGreaterThan(highestIssued);
    }
  });
  await fc.assert(property, { numRuns: 12 });
});

test('an id is not reused when a power failure also loses the unsynced counters', async () => {
  const { open, names, path } = createStorageFixture();
  const store = await open();
  for (let count = 0; count < 150; count++) await addNote(store, `note ${count}`);
  fs.writeFileSync(path('ids'), fs.readFileSync(path('ids')).fill(0, 0, 512));
  fs.truncateSync(path(names(/^journal-1-from-2-/)[0]), 0);
  const recovered = await open();
  await addNote(recovered, 'after');
  expect(await readLatestId(recovered)).toBeGreaterThan(150);
});
