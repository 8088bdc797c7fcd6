import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { LocalStorage } from '../../src/store/local/local-storage.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { openStore } from './notes.ts';

/** A desk directory that is not there yet. Every host opened on it takes over without asking. */
export function createStorageFixture(directory = join(createScratchDirectory(), 'desk')) {
  const connect = (format = 1) => {
    const self = { instance: randomUUID(), place: 'here', pid: process.pid, port: 1, format };
    return new LocalStorage(directory, self, async () => {});
  };
  const names = (pattern = /./) => fs.readdirSync(directory).filter((name) => pattern.test(name));
  return {
    directory,
    connect,
    names,
    path: (name) => join(directory, name),
    open: () => openStore(connect()),
  };
}
