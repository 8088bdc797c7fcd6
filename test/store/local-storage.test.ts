import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { createStorageFixture } from './local-fixture.ts';
import { addNote, readKeys } from './notes.ts';
import { testStorage } from './storage-contract.ts';

afterEach(() => vi.restoreAllMocks());

describe('as any storage', () => testStorage(() => createStorageFixture().connect));

const createFailingCall = (code) => () => {
  throw Object.assign(new Error(code), { code });
};

/** A desk with a and b in the previous checkpoint, c in the latest, and d and e only in the journal. */
async function createPopulatedStorage() {
  const fixture = createStorageFixture();
  const store = await fixture.open();
  for (const keys of [['a', 'b'], ['c']]) {
    for (const key of keys) await addNote(store, key);
    await store.checkpoint();
  }
  for (const key of ['d', 'e']) await addNote(store, key);
  return { ...fixture, store, journal: fixture.names(/^journal-1-from-4-/)[0] };
}
const ALL = ['a', 'b', 'c', 'd', 'e'];

test('the directory appears at the first write, and keeps itself out of git', async () => {
  const { directory, open, path } = createStorageFixture();
  const store = await open();
  await store.transact((db) => db.writeLater('INSERT INTO words VALUES(?)', 'seen'));
  await store.checkpoint();
  expect(fs.existsSync(directory)).toBe(false);
  await addNote(store, 'a');
  expect(fs.readFileSync(path('.gitignore'), 'utf8')).toBe('*\n');
});

test('only the last two checkpoints and their journal are kept', async () => {
  const { names } = await createPopulatedStorage();
  expect(names().sort()).toEqual([
    '.gitignore',
    'ids',
    'journal-1-from-3-after-0.log',
    'journal-1-from-4-after-0.log',
    'owner-1',
    'previous-1-at-2.db',
    'state.db',
  ]);
});

test('a check that was put off until the commit refuses only its own transaction', async () => {
  const { store, open } = await createPopulatedStorage();
  const dangling = () =>
    store.transact((db) => {
      db.write('PRAGMA defer_foreign_keys = ON;');
      db.insert('tags', { note: -1, tag: 'x' });
    });
  await Promise.all([
    addNote(store, 'f'),
    expect(dangling()).rejects.toThrow('FOREIGN KEY'),
    addNote(store, 'g'),
  ]);
  expect(await readKeys(store)).toEqual([...ALL, 'f', 'g']);
  expect(await readKeys(await open())).toEqual([...ALL, 'f', 'g']);
});

test('of two hosts that found no desk, only one gets to make it', async () => {
  const { open } = createStorageFixture();
  const [first, second] = [await open(), await open()];
  await addNote(first, 'a');
  await expect(addNote(second, 'b')).rejects.toMatchObject({ code: 'moved' });
  expect(await readKeys(await open())).toEqual(['a']);
});

test('a checkpoint that was under way when its host was replaced is not published', async () => {
  const { store, open } = await createPopulatedStorage();
  const { rename } = fs.promises;
  let successor;
  vi.spyOn(fs.promises, 'rename').mockImplementationOnce(async (from, to) => {
    successor = await open();
    for (const key of ['f', 'g']) await addNote(successor, key).then(() => successor.checkpoint());
    return rename(from, to);
  });
  await store.checkpoint();
  const third = await open();
  expect([await readKeys(third), third.damage]).toEqual([[...ALL, 'f', 'g'], []]);
});

describe('damage', () => {
  test('a lost record is named, and what came after it is kept', async () => {
    const { open, path, journal, names } = await createPopulatedStorage();
    fs.writeFileSync(path(journal), fs.readFileSync(path(journal), 'utf8').replace('"d"', '"x"'));
    const store = await open();
    expect(await readKeys(store)).toEqual(['a', 'b', 'c', 'e']);
    expect(store.damage.join(' ')).toContain('records 4 to 4 are lost');
    expect(store.damage.join(' ')).toContain(`kept as ${names(/^damaged-/)[0]}`);
  });

  test('a journal that was deleted is named', async () => {
    const { open, path, journal } = await createPopulatedStorage();
    fs.rmSync(path(journal));
    expect((await open()).damage).toEqual([expect.stringContaining('journal after record 3 is missing')]);
  });

  test("a desk whose owners' files were deleted goes on after its latest journal", async () => {
    const { open, path, names } = await createPopulatedStorage();
    await addNote(await open(), 'f');
    for (const name of names(/^owner/)) fs.rmSync(path(name));
    await addNote(await open(), 'g');
    expect(await readKeys(await open())).toEqual([...ALL, 'f', 'g']);
  });

  test('a flipped bit in the format number is damage, and not a newer desk', async () => {
    const { open, path } = await createPopulatedStorage();
    const file = fs.readFileSync(path('state.db'));
    file[62] ^= 1;
    fs.writeFileSync(path('state.db'), file);
    expect(await readKeys(await open())).toEqual(ALL);
  });

  test('a desk with no intact checkpoint is refused, and not replaced by an empty one', async () => {
    const { open, path, names } = await createPopulatedStorage();
    for (const name of names(/\.db$/)) fs.truncateSync(path(name), 5000);
    await expect(open()).rejects.toThrow('Its files are kept');
    expect(fs.statSync(path('state.db')).size).toBe(5000);
  });

  test.skipIf(process.platform === 'win32')('a link in place of a file is not followed', async () => {
    const { open, path, directory, names } = await createPopulatedStorage();
    fs.writeFileSync(join(dirname(directory), 'secret'), 'secret');
    fs.rmSync(path('state.db'));
    fs.symlinkSync('../secret', path('state.db'));
    await expect(open()).rejects.toThrow('symbolic link');
    expect(names(/^damaged-/)).toEqual([]);
  });
});

describe('a disk that fails', () => {
  test.each(['writeSync', 'fdatasyncSync'] as const)('a failed %s saves nothing', async (call) => {
    const { store, open } = await createPopulatedStorage();
    vi.spyOn(fs, call).mockImplementationOnce(createFailingCall('ENOSPC'));
    const refused = await Promise.allSettled([addNote(store, 'x'), addNote(store, 'y')]);
    expect(refused).toMatchObject([{ reason: { code: 'storage' } }, { reason: { code: 'storage' } }]);
    expect(await readKeys(store)).toEqual(ALL);
    await addNote(store, 'f');
    expect(await readKeys(await open())).toEqual([...ALL, 'f']);
  });

  test('a failed sync of the directory, at a checkpoint, loses no later write', async () => {
    const { store, open } = await createPopulatedStorage();
    vi.spyOn(fs, 'fsyncSync').mockImplementationOnce(createFailingCall('EIO'));
    await store.checkpoint();
    await addNote(store, 'f');
    expect(await readKeys(await open())).toEqual([...ALL, 'f']);
  });

  test('a host that opened a full disk stops if the owner has written since', async () => {
    const { store, open } = await createPopulatedStorage();
    const { openSync } = fs;
    const full = vi
      .spyOn(fs, 'openSync')
      .mockImplementation((path, flags) =>
        flags === 'wx' ? createFailingCall('ENOSPC')() : openSync(path, flags),
      );
    const reader = await open();
    full.mockRestore();
    await addNote(store, 'f');
    await expect(addNote(reader, 'x')).rejects.toMatchObject({ code: 'moved' });
    expect(await readKeys(await open())).toEqual([...ALL, 'f']);
  });

  test('a listener that throws does not turn a saved change into a refusal', async () => {
    const { store } = await createPopulatedStorage();
    const listener = vi.fn();
    await store.transact((db) => {
      db.insert('notes', { key: 'f' });
      db.afterSync(createFailingCall('ENOSPC'));
      db.afterSync(listener);
    });
    expect(listener).toHaveBeenCalledOnce();
  });
});

describe('deletion under a running host', () => {
  test.each([/./, /\.log$/, /\.db$/, /^owner/])('of %s is undone by the next write', async (pattern) => {
    const { store, open, names, path } = await createPopulatedStorage();
    for (const name of names(pattern)) fs.rmSync(path(name));
    await addNote(store, 'f');
    await addNote(store, 'g');
    const next = await open();
    expect([await readKeys(next), next.damage]).toEqual([[...ALL, 'f', 'g'], []]);
  });

  test('keeps the only copy for as long as it cannot be written', async () => {
    const { store, open, directory } = await createPopulatedStorage();
    fs.rmSync(directory, { recursive: true });
    const full = vi.spyOn(fs.promises, 'open').mockImplementation(createFailingCall('ENOSPC'));
    await expect(readKeys(store)).rejects.toThrow('holds the only copy');
    full.mockRestore();
    expect(await readKeys(store)).toEqual(ALL);
    expect(await readKeys(await open())).toEqual(ALL);
  });
});
