import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createScratchDirectory } from '../support/desk.ts';
import { createSeededRandom } from '../support/random.mjs';
import { createStorageFixture } from './local-fixture.ts';
import { addNote, checkIntegrity, readKeys, MIGRATIONS, openStore } from './notes.ts';
import { watchPowerCuts } from './power-failure-simulator.mjs';

const NEXT_MIGRATIONS = [...MIGRATIONS, 'CREATE INDEX tags_by_note ON tags(note)'];

/** A desk's life: it is founded, grows its journal, and is checkpointed, taken over, migrated and closed. */
async function runScenario({ open, connect }, acknowledge) {
  let count = 0;
  const add = async (store, size = 1500) => {
    const key = `note ${++count}`;
    const blob = count % 4 === 1 ? await store.blobs.put(Buffer.alloc(2000, key)) : undefined;
    await addNote(store, key, 'x'.repeat(size));
    acknowledge({ key, blob });
  };
  const first = await open();
  for (const size of [10, 1500, 20_000]) await add(first, size);
  await first.checkpoint();
  await Promise.all([add(first), add(first)]);
  await Promise.all([first.checkpoint(), add(first)]);
  await add(first);

  // This host ends between its write and its sync, and its successor answers the retry from what it read.
  const failAsExited = () => expect.fail('The host has ended.');
  vi.spyOn(fs, 'fdatasyncSync').mockImplementation(() => {
    for (const call of ['writeSync', 'lstatSync'] as const)
      vi.spyOn(fs, call).mockImplementation(failAsExited);
    failAsExited();
  });
  await expect(addNote(first, 'unsynced', 'x'.repeat(1500))).rejects.toThrow('has ended');
  vi.restoreAllMocks();
  const second = await openStore(connect(2), NEXT_MIGRATIONS);
  expect(await readKeys(second)).toContain('unsynced');
  acknowledge({ key: 'unsynced' });
  await add(second);
  await second.checkpoint();
  await add(second);
  await second.close();
}

test.skipIf(process.platform === 'win32')('no power cut loses an acknowledged write', async () => {
  const fixture = createStorageFixture();
  const [acknowledged, cuts] = [[], []];
  const stop = await watchPowerCuts(dirname(fixture.directory), (write) =>
    cuts.push({ write, owed: [...acknowledged] }),
  );
  // What is acknowledged before the next change on disk is owed at the cut before it.
  const acknowledge = (note) => [acknowledged, cuts.at(-1).owed].forEach((list) => list.push(note));
  await runScenario(fixture, acknowledge).finally(stop);
  expect(cuts.length).toBeGreaterThan(80);

  const random = createSeededRandom();
  const survivalRules = [() => false, () => random() < 0.5, () => random() < 0.9];
  for (const [index, { write, owed }] of cuts.entries()) {
    for (const survives of survivalRules) {
      const root = createScratchDirectory();
      write(root, survives);
      const { connect, directory } = createStorageFixture(join(root, 'desk'));
      const context = `cut ${index}: ${fs.existsSync(directory) && fs.readdirSync(directory).join(' ')}`;
      const store = await openStore(connect(2), NEXT_MIGRATIONS);
      expect(store.damage, context).toEqual([]);
      expect(await readKeys(store), context).toEqual(expect.arrayContaining(owed.map(({ key }) => key)));
      for (const { key, blob } of owed) if (blob) expect(String(await store.blobs.get(blob))).toContain(key);
      expect(await checkIntegrity(store)).toBe('ok');
      await addNote(store, 'after the cut');
      await store.close();
      fs.rmSync(root, { recursive: true });
    }
  }
});
