import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from 'vitest';
import { migrations } from '../../src/core/concepts.ts';
import { createTestDesk } from '../support/desk.ts';
import { createSeededRandom } from '../support/random.mjs';
import { buildNextRelease, findHost, KILL_COUNT, spawnHost } from './hosts.ts';
import { getStoragePath, Ledger, querySqlite } from './ledger.ts';

// Slow enough to be killed in, and wrong if it runs twice or in part.
const MIGRATION = `CREATE TABLE counted AS
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM numbers WHERE n<200000) SELECT n FROM numbers;
  UPDATE handoffs SET pulled_tokens=pulled_tokens+1`;
const FORMAT = migrations.length + 1;

let next;
beforeAll(() => void (next = buildNextRelease(FORMAT, MIGRATION)));

const connectNewerAgent = (desk) => desk.agent('newer', { cli: next });

test('a newer program takes over from an older host, whose agents carry on', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  await ledger.writeDuring([await desk.agent('older')], async () => {
    await ledger.waitForProgress(5);
    await ledger.sendMany(await connectNewerAgent(desk), 5);
    await ledger.waitForProgress(5);
  });
  expect(await findHost(desk)).toMatchObject({ version: '1000.0.0' });
  await ledger.check(desk);
});

test.each(['SIGTERM', 'SIGKILL'])(
  'an older program leaves alone a newer desk that ended by %s',
  async (signal) => {
    const desk = createTestDesk();
    const ledger = new Ledger();
    await ledger.send(desk.lane('older'));
    await ledger.send(await connectNewerAgent(desk));
    await desk.stopHost(signal);
    const listFiles = () =>
      fs
        .readdirSync(getStoragePath(desk))
        .map((name) => [name, fs.statSync(getStoragePath(desk, name)).mtimeMs]);
    const before = listFiles();
    await expect(desk.lane('older')('join')).rejects.toThrow('newer Handoff Desk');
    expect(listFiles()).toEqual(before);
    await ledger.send(await connectNewerAgent(desk));
    await ledger.check(desk);
  },
);

test('a migration whose host is killed takes effect once', async () => {
  const random = createSeededRandom();
  for (let kill = 0; kill < KILL_COUNT * 0.1; kill++) {
    const desk = createTestDesk();
    const ledger = new Ledger();
    await ledger.sendMany(desk.lane('older'), 5);
    await desk.stopHost();

    const newer = await connectNewerAgent(desk);
    const host = spawnHost(desk, { cli: next });
    await expect.poll(() => fs.existsSync(getStoragePath(desk, 'owner-2')), { interval: 2 }).toBe(true);
    const pendingSend = ledger.send(newer);
    await sleep(random() * 300);
    host.child.kill('SIGKILL');
    await Promise.all([pendingSend, host.exited]);
    await ledger.send(newer);
    await ledger.check(desk);
    const sql = 'PRAGMA user_version; SELECT count(*) FROM counted; SELECT sum(pulled_tokens) FROM handoffs';
    expect(querySqlite(getStoragePath(desk, 'state.db'), sql)).toBe(`${FORMAT}\n200000\n5`);
  }
});
