// Watches a directory through `node:fs`, and after every change works out what a power cut could leave of it.

import fs from 'node:fs';
import { dirname, join } from 'node:path';

const SECTOR = 512;
const MUTATING_CALLS = [
  'open',
  'write',
  'writeFile',
  'ftruncate',
  'rename',
  'link',
  'copyFile',
  'rm',
  'mkdir',
];
const real = { ...fs };

/**
 * Calls `onCut` after each write, sync and rename under `root`, with a function that writes out one outcome.
 * That takes `survives`, which it asks about each unsynced name, length and sector.
 */
export async function watchPowerCuts(root, onCut) {
  /** By inode: a file's bytes or a directory's entries. Each is held open, so that no inode is used twice. */
  const [synced, current, held] = [new Map(), new Map(), new Map()];
  let isBusy = false;

  function scan(path) {
    const stat = real.statSync(path, { throwIfNoEntry: false });
    if (!stat) return undefined;
    if (!held.has(stat.ino)) held.set(stat.ino, real.openSync(path, 'r'));
    if (stat.isDirectory()) {
      const entries = real.readdirSync(path).map((name) => [name, scan(join(path, name))]);
      current.set(stat.ino, new Map(entries));
    } else {
      const bytes = Buffer.alloc(stat.size);
      real.readSync(held.get(stat.ino), bytes, 0, stat.size, 0);
      if (!current.get(stat.ino)?.equals(bytes)) current.set(stat.ino, bytes);
    }
    return stat.ino;
  }

  /** `fs` calls itself, and the thread pool may rename a file in the middle of a scan. */
  function runUnobserved(work) {
    if (isBusy) return;
    isBusy = true;
    try {
      work();
    } catch (error) {
      if (error.code !== 'ENOENT') throw error;
    } finally {
      isBusy = false;
    }
  }

  const rootInode = scan(root);
  for (const [inode, content] of current) synced.set(inode, content);
  const snapshotContents = () => [...current.values()];
  let last = snapshotContents();

  function recordCut(syncedFd) {
    runUnobserved(() => {
      scan(root);
      const inode = syncedFd === undefined ? undefined : real.fstatSync(syncedFd).ino;
      const [before, now] = [last, (last = snapshotContents())];
      if (!current.has(inode) && now.every((content, index) => isSame(content, before[index]))) return;
      if (current.has(inode)) synced.set(inode, current.get(inode));
      const state = { synced: new Map(synced), current: new Map(current) };
      onCut((target, survives) => writeOutcome(state, rootInode, target, survives));
    });
  }

  const undo = [];
  function interceptCall(owner, name, onComplete) {
    const original = owner[name];
    if (!original) return;
    undo.push(() => (owner[name] = original));
    owner[name] = function (...args) {
      const result = original.apply(this, args);
      const done = (value) => (onComplete(this, ...args), value);
      return result instanceof Promise ? result.then(done) : done(result);
    };
  }
  const handle = await fs.promises.open(root, 'r');
  await handle.close();
  const handles = Object.getPrototypeOf(handle);
  for (const name of MUTATING_CALLS) {
    interceptCall(fs, `${name}Sync`, () => recordCut());
    for (const owner of [fs.promises, handles]) interceptCall(owner, name, () => recordCut());
  }
  for (const name of ['fsyncSync', 'fdatasyncSync']) interceptCall(fs, name, (_, fd) => recordCut(fd));
  for (const name of ['sync', 'datasync']) interceptCall(handles, name, ({ fd }) => recordCut(fd));

  return () => {
    for (const restore of undo) restore();
    for (const fd of held.values()) real.closeSync(fd);
  };
}

function isSame(a, b) {
  return a instanceof Map && b instanceof Map ? String([...a]) === String([...b]) : a === b;
}

function writeOutcome(state, inode, path, survives) {
  const [now, durable] = [state.current.get(inode), state.synced.get(inode)];
  real.mkdirSync(dirname(path), { recursive: true });
  if (!(now instanceof Map))
    return real.writeFileSync(path, createTornFile(durable ?? Buffer.alloc(0), now, survives));
  real.mkdirSync(path, { recursive: true });
  for (const name of new Set([...now.keys(), ...(durable?.keys() ?? [])])) {
    const child = now.get(name) === durable?.get(name) || survives() ? now.get(name) : durable?.get(name);
    if (child) writeOutcome(state, child, join(path, name), survives);
  }
}

/** A file can have grown on disk before its new sectors are there, which then read as zeros. */
function createTornFile(durable, now, survives) {
  if (durable === now) return durable;
  const torn = Buffer.alloc(survives() ? now.length : durable.length);
  durable.copy(torn);
  for (let offset = 0; offset < Math.min(torn.length, now.length); offset += SECTOR)
    if (survives()) now.copy(torn, offset, offset, offset + SECTOR);
  return torn;
}
