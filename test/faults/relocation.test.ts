// Release 0.1 stored a repository's desk in `.handoff-desk`. A directory without git still does, by the same protocol,
// so a desk that is written before `git init` stands in for one of that release.

import fs from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { migrations } from '../../src/core/concepts.ts';
import { openTestDesk, createScratchDirectory } from '../support/desk.ts';
import { LAYOUTS } from '../support/layouts.ts';
import { createRepository, openRepository } from '../support/repository.ts';
import { buildNextRelease, findHost, KILL_COUNT, spawnHost } from './hosts.ts';
import { getStoragePath, Ledger, readDeskEvents } from './ledger.ts';

let nextRelease;
beforeAll(() => void (nextRelease = buildNextRelease(migrations.length + 1, 'CREATE TABLE added(value)')));

/** Its host is running, with three handoffs in the checkpoint and `journalCount` more in the journal. */
async function createWorktreeDesk(journalCount = 3, root = createScratchDirectory()) {
  const desk = { ...openRepository(root), ...openTestDesk(root) };
  desk.write({ 'plan.md': 'The plan.\n' });
  const ledger = new Ledger();
  await ledger.sendMany(desk.lane('planner'), 3, { artifacts: ['plan.md'] });
  await desk.stopHost('SIGTERM');
  await ledger.sendMany(desk.lane('planner'), journalCount);
  return { desk, ledger };
}

const listStoredFiles = (root) =>
  fs.readdirSync(join(root, '.handoff-desk')).filter((name) => /^(?:journal|previous|blobs|move)/.test(name));

test('a move that is killed before any one of its file operations loses nothing', async () => {
  const { desk, ledger } = await createWorktreeDesk();
  await desk.stopHost();
  createRepository(desk.root);
  const original = join(createScratchDirectory(), 'original');
  fs.cpSync(desk.root, original, { recursive: true });

  let killCount = 0;
  for (let operation = 1; ; operation += KILL_COUNT > 50 ? 1 : 2) {
    fs.rmSync(desk.root, { recursive: true });
    fs.cpSync(original, desk.root, { recursive: true });
    const host = spawnHost(desk, { preload: 'kill-at-operation.mjs', env: { KILL_AT: String(operation) } });
    if (await host.isServing) break;
    killCount++;
    const copy = Object.assign(new Ledger(), { acknowledged: [...ledger.acknowledged] });
    await copy.send(desk.lane('planner'));
    expect(await desk.person.text('get', { id: 'A-1' })).toContain('The plan.');
    expect(await desk.person.call('store_check', {})).toMatchObject({ isTrusted: true, lost: [] });
    expect(await readDeskEvents(desk, 'desk.repaired')).toBe('');
    expect(listStoredFiles(desk.root)).toEqual([]);
    expect(fs.readdirSync(desk.path('.git')).filter((name) => name.startsWith('handoff'))).toEqual([
      'handoff-desk',
    ]);
    await copy.check(desk);
  }
  expect(killCount).toBeGreaterThan(10);
});

test("a newer program moves the desk from under an older host, whose agents' writes all survive", async () => {
  const { desk, ledger } = await createWorktreeDesk();
  await ledger.writeDuring([await desk.agent('older-1'), await desk.agent('older-2')], async () => {
    createRepository(desk.root);
    await ledger.waitForProgress(5);
    await ledger.sendMany(await desk.agent('newer', { cli: nextRelease }), 5);
    await ledger.waitForProgress(5);
  });
  expect(listStoredFiles(desk.root)).toEqual([]);
  await ledger.check(desk);
});

test('a frozen host that wakes after the move stops, and does not restore its desk', async () => {
  const { desk, ledger } = await createWorktreeDesk();
  const { pid } = await findHost(desk);
  process.kill(pid, 'SIGSTOP');
  createRepository(desk.root);
  try {
    await ledger.send(desk.lane('planner'));
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  const readLog = () => fs.readFileSync(desk.person.logFile, 'utf8');
  await expect.poll(readLog).toContain(`[${pid}] Stopping.`);
  expect(listStoredFiles(desk.root)).toEqual([]);
  await ledger.check(desk);
});

test("of a bare clone's two desks, the longer becomes the repository's and the other is kept", async () => {
  const [longer, shorter] = [await createWorktreeDesk(3), await createWorktreeDesk(1)];
  for (const { desk } of [longer, shorter]) await desk.stopHost('SIGTERM');
  const { main, entryPoints } = LAYOUTS['a bare clone behind a .git file']();
  for (const [index, { desk }] of [shorter, longer].entries())
    fs.renameSync(desk.path('.handoff-desk'), join(entryPoints[index], '.handoff-desk'));

  const desk = openTestDesk(main.root);
  const [, secondDeskDirectory] = /second desk, which is now in (.+?)\. To read/.exec(
    await readDeskEvents(desk, 'desk.repaired'),
  );
  expect(secondDeskDirectory).toContain(getStoragePath(desk));
  expect(await desk.person.call('store_check', {})).toMatchObject({ isTrusted: true });
  await longer.ledger.check(desk);
  const elsewhere = createScratchDirectory();
  fs.cpSync(secondDeskDirectory, join(elsewhere, '.handoff-desk'), { recursive: true });
  await shorter.ledger.check(openTestDesk(elsewhere));
});
