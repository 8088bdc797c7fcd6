import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { addNote, checkIntegrity, readKeys, MIGRATIONS, openStore } from './notes.ts';

const valueArbitrary = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.constantFrom('', '\0', 'a\0b', '\n\t\r\n', '"]]]\n', null),
  fc.maxSafeInteger(),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
);
const keyArbitrary = fc.constantFrom('a', 'b', 'c', 'd', 'e');
const change = fc.record({
  kind: fc.constantFrom('put', 'put', 'put', 'remove', 'tag', 'roll back', 'fail and go on'),
  key: keyArbitrary,
  value: valueArbitrary,
});
const step = fc.oneof(
  { weight: 4, arbitrary: fc.array(change, { minLength: 1, maxLength: 4 }) },
  { weight: 3, arbitrary: fc.constantFrom('checkpoint', 'crash', 'restart') },
);

type Model = Map<string, { value: unknown; tags: number }>;

/** Makes one change to the store and to a map that stands for it. */
function applyChange(store, model: Model, { kind, key, value }) {
  const note = model.get(key);
  if (kind === 'put') model.set(key, { value, tags: note?.tags ?? 0 });
  if (kind === 'remove') model.delete(key);
  if (kind === 'tag' && note) note.tags++;
  const done = store.transact((db) => {
    const put = 'INSERT INTO notes(key,value) VALUES(?1,?2) ON CONFLICT DO UPDATE SET value=?2';
    if (kind === 'put' || kind === 'roll back') db.write(put, key, value);
    if (kind === 'remove') db.write('DELETE FROM notes WHERE key=?', key);
    if (kind === 'tag') db.write("INSERT INTO tags SELECT id, 'x' FROM notes WHERE key=?", key);
    if (kind === 'fail and go on')
      expect(() => db.insert('tags', { note: -1, tag: key })).toThrow('FOREIGN KEY');
    db.write('INSERT INTO words VALUES(?)', kind);
    if (kind === 'roll back') throw new Error('Refused.');
  });
  return kind === 'roll back' ? expect(done).rejects.toThrow('Refused.') : done;
}

async function readContent(store): Promise<Model> {
  const sql = 'SELECT key, value, (SELECT count(*) FROM tags WHERE note=id) AS tags FROM notes';
  const rows = await store.transact((db) => db.all(sql));
  return new Map(rows.map(({ key, ...rest }) => [key, rest]));
}

/**
 * What every `Storage` must do. `createBackend` allocates storage for one desk and gives `connect`. Each call of that gives
 * a storage as a further host would have it, which takes the desk over when it recovers.
 */
export function testStorage(createBackend) {
  async function createStoreOpener() {
    const connect = await createBackend();
    return async (migrations = MIGRATIONS) => openStore(await connect(migrations.length), migrations);
  }

  test('a storage that was never written is empty', async () => {
    const storage = await (await createBackend())(1);
    const { records, ...rest } = await storage.recover();
    expect([...records]).toEqual([]);
    expect(rest).toMatchObject({ checkpoint: undefined, lastSeq: 0, damage: [] });
    await storage.close();
  });

  test('an acknowledged write outlives a host that never closed', async () => {
    const open = await createStoreOpener();
    const first = await open();
    for (const key of ['a', 'b', 'c']) await addNote(first, key);
    const second = await open();
    expect(await readKeys(second)).toEqual(['a', 'b', 'c']);
    expect(second.damage).toEqual([]);
    await Promise.all([first.close(), second.close()]);
  });

  test('recovery gives the latest checkpoint and only the records after it', async () => {
    const connect = await createBackend();
    const store = await openStore(await connect(1));
    for (const key of ['a', 'b', 'c']) await addNote(store, key);
    await store.checkpoint();
    await addNote(store, 'd');
    await Promise.all([addNote(store, 'e'), addNote(store, 'f')]);

    const storage = await connect(1);
    const { checkpoint, records, lastSeq, journalBytes } = await storage.recover();
    expect([checkpoint.seq, lastSeq]).toEqual([3, 5]);
    expect(Array.from(records, ({ seq, transactions }) => [seq, transactions.length])).toEqual([
      [4, 1],
      [5, 2],
    ]);
    expect(journalBytes).toBeGreaterThan(0);
    await Promise.all([store.close(), storage.close()]);
  });

  test.each([
    ['write', (store) => addNote(store, 'late')],
    ['read', readKeys],
  ])('a replaced host can acknowledge no %s, and harms nothing when it closes', async (_, attempt) => {
    const open = await createStoreOpener();
    const replaced = await open();
    for (const key of ['a', 'b']) await addNote(replaced, key);
    const losses = [];
    replaced.on('lost', (error) => losses.push(error));
    const successor = await open();
    await addNote(successor, 'c');
    await successor.checkpoint();

    await expect(attempt(replaced)).rejects.toMatchObject({ code: 'moved' });
    expect(losses).not.toEqual([]);
    await replaced.close();
    await addNote(successor, 'd');
    const third = await open();
    expect([await readKeys(third), third.damage]).toEqual([['a', 'b', 'c', 'd'], []]);
    await Promise.all([successor.close(), third.close()]);
  });

  test("writes that wait behind a replaced host's append are sent on to its successor too", async () => {
    const open = await createStoreOpener();
    const replaced = await open();
    await addNote(replaced, 'a');
    await replaced.checkpoint();
    const successor = await open();
    await addNote(successor, 'b');
    const errorCodes = [];
    for (const key of ['c', 'd', 'e']) {
      errorCodes.push(addNote(replaced, key).catch(({ code }) => code));
      await nextTurn();
    }
    expect(await Promise.all(errorCodes)).toEqual(['moved', 'moved', 'moved']);
    await Promise.all([replaced.close(), successor.close()]);
  });

  test('migrations run once, after the journal of the older format', async () => {
    const open = await createStoreOpener();
    const older = await open();
    for (const key of ['a', 'b']) await addNote(older, key, 1);
    const later = [
      ...MIGRATIONS,
      'ALTER TABLE notes RENAME value TO amount; UPDATE notes SET amount=amount+1',
    ];
    const stores = [older];
    for (const key of ['c', 'd']) {
      stores.push(await open(later));
      await stores.at(-1).transact((db) => db.insert('notes', { key, amount: 0 }));
    }
    const amounts = await stores.at(-1).transact((db) => db.column('SELECT amount FROM notes'));
    expect(amounts).toEqual([2, 2, 0, 0]);
    for (const store of stores) await store.close();
    await expect(open()).rejects.toThrow('newer Handoff Desk');
  });

  test('blobs are named by their content and outlive their host', async () => {
    const open = await createStoreOpener();
    const first = await open();
    await addNote(first, 'a');
    const contents = [Buffer.alloc(0), Buffer.from([0, 255, 10]), Buffer.alloc(300_000, 'é')];
    const hashes = await Promise.all([...contents, ...contents].map((bytes) => first.blobs.put(bytes)));
    await first.close();

    const second = await open();
    for (const [index, hash] of hashes.entries()) {
      expect(hash).toBe(
        createHash('sha256')
          .update(contents[index % 3])
          .digest('hex'),
      );
      expect((await second.blobs.get(hash)).equals(contents[index % 3])).toBe(true);
      expect(await second.blobs.has(hash)).toBe(true);
    }
    expect(await second.blobs.has('0'.repeat(64))).toBe(false);
    await expect(second.blobs.get('0'.repeat(64))).rejects.toMatchObject({ code: 'not_found' });
    await second.close();
  });

  test('any run of changes, checkpoints, crashes and restarts ends as a map of the same changes does', () =>
    fc.assert(
      fc.property(fc.array(step, { maxLength: 25, size: 'max' }), async (steps) => {
        const open = await createStoreOpener();
        const model: Model = new Map();
        let committed = 0;
        let store = await open();
        for (const next of [...steps, 'crash']) {
          if (Array.isArray(next)) {
            await Promise.all(next.map((item) => applyChange(store, model, item)));
            committed += next.filter(({ kind }) => kind !== 'roll back').length;
          } else if (next === 'checkpoint') await store.checkpoint();
          else {
            const previous = store;
            if (next === 'restart') await previous.close();
            store = await open();
            if (next === 'crash') await previous.close();
            expect(store.damage).toEqual([]);
          }
          expect(await readContent(store)).toEqual(model);
        }
        const indexed = "SELECT count(*) FROM words WHERE words MATCH 'put OR remove OR tag OR fail OR roll'";
        expect(await store.transact((db) => db.number(indexed))).toBe(committed);
        expect(await checkIntegrity(store)).toBe('ok');
        await store.close();
      }),
      { numRuns: 30 },
    ));
}
