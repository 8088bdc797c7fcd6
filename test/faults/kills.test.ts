import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { exportToFile, importFromFile } from '../../src/client/transfer.ts';
import { openTestDesk, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { createSeededRandom } from '../support/random.mjs';
import { findHost, isProcessRunning, KILL_COUNT } from './hosts.ts';
import { getStoragePath, Ledger, readDeskEvents, querySqlite } from './ledger.ts';

const random = createSeededRandom();

async function waitForNextHost(desk, previous?) {
  for (; ; await sleep(5)) {
    const host = await findHost(desk);
    if (host && host.instance !== previous?.instance) return host;
  }
}

/** A host writes a checkpoint when it is asked to stop. This resolves at one of that work's first changes on disk. */
function startCheckpoint(desk, host) {
  let changes = 1 + Math.floor(random() * 6);
  return new Promise<void>((resolve) => {
    const watcher = fs.watch(getStoragePath(desk), (_, name) => {
      if (/^draft-|\.db$/.test(name) && --changes === 0) resolve(watcher.close());
    });
    process.kill(host.pid, 'SIGTERM');
  });
}

test('eight agents lose and repeat nothing while their host is killed at random moments', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  const agents = await Promise.all(Array.from({ length: 8 }, (_, index) => desk.agent(`writer-${index}`)));
  await ledger.writeDuring(agents, async () => {
    let host;
    await ledger.waitForProgress();
    for (let kill = 0; kill < KILL_COUNT * 0.8; kill++) {
      host = await waitForNextHost(desk, host);
      // One in five is still recovering, and one in five is writing a checkpoint.
      const phase = kill % 5;
      if (phase > 0) await ledger.waitForProgress();
      if (phase === 1) await startCheckpoint(desk, host);
      else await sleep(random() * (phase === 0 ? 300 : 40));
      // It can have finished stopping only if this process was held up.
      if (phase !== 1 || isProcessRunning(host.pid)) process.kill(host.pid, 'SIGKILL');
    }
    await ledger.waitForProgress(8);
  });
  expect(await readDeskEvents(desk, 'desk.repaired')).toBe('');
  await ledger.check(desk);
  expect(fs.readdirSync(getStoragePath(desk)).filter((name) => /^(draft|damaged)/.test(name))).toEqual([]);
});

test('an import whose host is killed completes, and is never partly visible', async () => {
  const source = createTestDesk({ 'notes.md': 'A line of notes.\n'.repeat(5000) });
  const ledger = new Ledger();
  await ledger.send(source.lane('planner'), { artifacts: ['notes.md'] });
  await ledger.sendMany(source.lane('planner'), 400);
  const file = join(createScratchDirectory(), 'desk.handoffs');
  await exportToFile(source.person, file);

  for (let kill = 0; kill < KILL_COUNT * 0.1; kill++) {
    const desk = openTestDesk(createScratchDirectory());
    await desk.person.list('lanes');
    const host = await waitForNextHost(desk);
    let pendingKill: Promise<void>;
    const killAfterDelay = async () => {
      await sleep(random() * 250);
      process.kill(host.pid, 'SIGKILL');
      expect([0, 401]).toContain((await desk.person.list('handoffs', { limit: 1000 })).items.length);
    };
    await importFromFile(desk.person, file, { onProgress: () => void (pendingKill ??= killAfterDelay()) });
    await pendingKill;
    expect(await desk.person.text('get', { id: 'A-1', lines: '5000' })).toContain('A line of notes.');
    await ledger.check(desk);
    expect(
      querySqlite(getStoragePath(desk, 'state.db'), "SELECT count(*) FROM events WHERE type='desk.imported'"),
    ).toBe('1');
  }
});
