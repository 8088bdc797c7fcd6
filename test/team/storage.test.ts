import { randomBytes, randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { CheckpointPrefetcher } from '../../src/team/postgres/checkpoint-prefetcher.ts';
import { PostgresDatabase } from '../../src/team/postgres/database.ts';
import { PostgresStorage } from '../../src/team/postgres/storage.ts';
import { addNote, readKeys, openStore } from '../store/notes.ts';
import { testStorage } from '../store/storage-contract.ts';
import { createDatabase } from './support/postgres.mjs';

let database;
let url;
beforeAll(async () => {
  url = await createDatabase(inject('postgres').url);
  [database] = await Promise.all([
    PostgresDatabase.open(url),
    ...[1, 2, 3].map(async () => (await PostgresDatabase.open(url)).close()),
  ]);
});
afterAll(() => database.close());

/** By default a lease has run out as soon as it is taken, so that any further server can take over. */
async function createBackend() {
  const desk = randomUUID();
  await database.query('INSERT INTO handoff_desk.desks VALUES($1)', desk);
  await database.query('INSERT INTO handoff_desk.leases VALUES($1)', desk);
  const connect = (leaseMs = 0, prefetcher = new CheckpointPrefetcher(database)) =>
    new PostgresStorage(database, desk, { id: randomUUID(), address: 'here', leaseMs }, prefetcher);
  const change = (sql) => database.query(sql.replace('@', 'handoff_desk.'), desk);
  return { desk, connect, change };
}

describe('as any storage', () =>
  testStorage(async () => {
    const { connect } = await createBackend();
    return () => connect();
  }));

test('of many servers that want a desk, one gets it, and keeps it until it releases the lease', async () => {
  const { connect } = await createBackend();
  const storages = Array.from({ length: 8 }, () => connect(60_000).recover());
  const outcomes = await Promise.allSettled(storages);
  expect(
    outcomes
      .map(({ reason }) => reason?.code ?? 'leads')
      .map(String)
      .sort(),
  ).toEqual(['leads', ...Array(7).fill('moved')]);

  const other = await createBackend();
  const first = await openStore(other.connect(60_000));
  await addNote(first, 'a');
  await expect(openStore(other.connect())).rejects.toMatchObject({ code: 'moved' });
  await first.close();
  const second = await openStore(other.connect());
  expect(await readKeys(second)).toEqual(['a']);
  await second.close();
});

test('an append checks the epoch, even while its server considers its lease valid', async () => {
  const { connect, change } = await createBackend();
  const replaced = await openStore(connect(60_000));
  await addNote(replaced, 'a');
  await change("UPDATE @leases SET expires_at='2000-01-01' WHERE desk=$1");
  const successor = await openStore(connect());
  await expect(addNote(replaced, 'late')).rejects.toMatchObject({ code: 'moved' });
  await replaced.close();
  await addNote(successor, 'b');
  expect(await readKeys(successor)).toEqual(['a', 'b']);
  await successor.close();
});

test('an append that is repeated after a lost answer is stored once', async () => {
  const { connect } = await createBackend();
  const storage = connect();
  await storage.recover();
  const record = { seq: 1, transactions: [[['SELECT 1']]] };
  await storage.append(record);
  await storage.append(record);
  expect([...(await connect().recover()).records]).toEqual([record]);
});

test("a replaced server's late checkpoint replaces and prunes nothing", async () => {
  const { connect } = await createBackend();
  const replaced = connect();
  await replaced.recover();
  for (const seq of [1, 2]) await replaced.append({ seq, transactions: [[['SELECT 1']]] });
  await connect().recover();
  await expect(replaced.checkpoint({ seq: 2, image: Buffer.from('late') })).rejects.toMatchObject({
    code: 'moved',
  });
  expect(await connect().recover()).toMatchObject({
    checkpoint: undefined,
    records: [{ seq: 1 }, { seq: 2 }],
  });
});

test('a leader does not write on after the database has gone back in time', async () => {
  const { connect, change } = await createBackend();
  const store = await openStore(connect(60_000));
  for (const key of ['a', 'b', 'c']) await addNote(store, key);
  await change('DELETE FROM @journal WHERE desk=$1 AND seq=3');
  await expect(addNote(store, 'd')).rejects.toMatchObject({ code: 'moved' });
  await store.close();
  const again = await openStore(connect());
  expect(await readKeys(again)).toEqual(['a', 'b']);
  await again.close();
});

test.each([
  ['checkpoint', "UPDATE @checkpoint_parts SET content=overlay(content placing 'xx' from 200) WHERE desk=$1"],
  ['checkpoint', 'DELETE FROM @checkpoint_parts WHERE desk=$1'],
  ['journal', 'DELETE FROM @journal WHERE desk=$1 AND seq=3'],
])('a damaged %s is named, and never served as a smaller desk', async (subject, damage) => {
  const { connect, change } = await createBackend();
  const store = await openStore(connect());
  for (const key of ['a', 'b']) await addNote(store, key);
  await store.checkpoint();
  for (const key of ['c', 'd']) await addNote(store, key);
  await change(damage);
  await expect(openStore(connect())).rejects.toThrow(`${subject} in the database is damaged`);
  await store.close();
});

test('a large checkpoint comes back whole, and leaves only itself and its last record', async () => {
  const { connect, change } = await createBackend();
  const store = await openStore(connect());
  for (const key of ['a', 'b', 'c']) {
    await addNote(store, key, randomBytes(750_000).toString('hex'));
    await store.checkpoint();
  }
  await store.close();
  expect(await change('SELECT DISTINCT seq FROM @checkpoint_parts WHERE desk=$1')).toEqual([{ seq: '3' }]);
  expect(await change('SELECT seq FROM @journal WHERE desk=$1')).toEqual([{ seq: '3' }]);
  const again = await openStore(connect());
  expect(await again.transact((db) => db.number('SELECT sum(length(value)) FROM notes'))).toBe(4_500_000);
  await again.close();
});

test.each([
  ['only appended', false],
  ['wrote another checkpoint', true],
])('a successor that read ahead misses nothing when the leader then %s', async (_, checkpoints) => {
  const { desk, connect } = await createBackend();
  const leader = await openStore(connect());
  await addNote(leader, 'a');
  await leader.checkpoint();
  const prefetcher = new CheckpointPrefetcher(database);
  prefetcher.begin(desk, 1);
  for (const key of ['b', 'c']) await addNote(leader, key);
  if (checkpoints) await leader.checkpoint();
  await addNote(leader, 'd');
  const successor = await openStore(connect(0, prefetcher));
  expect(await readKeys(successor)).toEqual(['a', 'b', 'c', 'd']);
  await Promise.all([leader.close(), successor.close()]);
});

test('a database that would lose acknowledged writes is refused', async () => {
  const unsafeUrl = `${url}?options=${encodeURIComponent('-c synchronous_commit=off')}`;
  await expect(PostgresDatabase.open(unsafeUrl)).rejects.toThrow('synchronous_commit is off');
});
