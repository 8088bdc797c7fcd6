// A small schema for tests of the store, with a text index, a foreign key and numbers that are never used again.

import { Store } from '../../src/store/store.ts';

export const MIGRATIONS = [
  `CREATE TABLE notes(id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, value);
   CREATE TABLE tags(note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE, tag TEXT NOT NULL);
   CREATE VIRTUAL TABLE words USING fts4(text)`,
];

export const openStore = (storage, migrations = MIGRATIONS) => Store.open(storage, migrations);

export function addNote(store, key, value: unknown = key) {
  return store.transact((db) => {
    db.insert('notes', { key, value });
    db.write('INSERT INTO words VALUES(?)', key);
  });
}

export const readKeys = (store) => store.transact((db) => db.column('SELECT key FROM notes ORDER BY id'));

export const checkIntegrity = (store) => store.transact((db) => db.column('PRAGMA integrity_check').join());
