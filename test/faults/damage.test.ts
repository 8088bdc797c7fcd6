import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createTestDesk } from '../support/desk.ts';
import { getStoragePath, Ledger, readDeskEvents } from './ledger.ts';

/** Each is given the bytes and an offset in the middle of what they hold. */
const CORRUPTIONS = {
  truncated: (bytes, offset) => bytes.subarray(0, offset),
  zeroed: (bytes) => Buffer.alloc(bytes.length),
  'bit-flipped': (bytes, offset) => Buffer.from(bytes).fill(bytes[offset] ^ 4, offset, offset + 1),
};

/** Jobs 1 to 3 are in the checkpoint, and 4 to 6 only in the journal. The host has been killed. */
async function createKilledDesk() {
  const desk = createTestDesk({ 'plan.md': 'The plan.\n'.repeat(50) });
  const ledger = new Ledger();
  const planner = desk.lane('planner');
  await ledger.sendMany(planner, 3, { artifacts: ['plan.md'] });
  await desk.stopHost('SIGTERM');
  await ledger.sendMany(planner, 3);
  await desk.stopHost();
  return { desk, ledger, planner };
}

describe.each(Object.keys(CORRUPTIONS))('a %s', (name) => {
  /** Returns a check that the report names a copy of the damaged file. */
  function corruptFile(desk, file, getOffset = (bytes) => bytes.length >> 1) {
    const bytes = fs.readFileSync(getStoragePath(desk, file));
    const corrupted = CORRUPTIONS[name](bytes, getOffset(bytes));
    fs.writeFileSync(getStoragePath(desk, file), corrupted);
    return (report, directory = '') => {
      const [, copyName] = /kept as (\S+)\./.exec(report);
      expect(fs.readFileSync(getStoragePath(desk, directory + copyName)).equals(corrupted)).toBe(true);
    };
  }

  test('checkpoint is rebuilt with nothing lost', async () => {
    const { desk, ledger, planner } = await createKilledDesk();
    const expectQuarantined = corruptFile(desk, 'state.db');
    await ledger.send(planner);
    expectQuarantined(await readDeskEvents(desk, 'desk.repaired'));
    await ledger.check(desk);
  });

  test('journal is named, and costs only the records that were destroyed', async () => {
    const { desk, ledger, planner } = await createKilledDesk();
    const journal = fs.readdirSync(getStoragePath(desk)).find((file) => file.startsWith('journal-2-'));
    const expectQuarantined = corruptFile(desk, journal, (bytes) => bytes.indexOf('Job 5'));
    const lost = { truncated: /Job [56]/, zeroed: /Job [456]/, 'bit-flipped': /Job 5/ }[name];
    ledger.acknowledged = ledger.acknowledged.filter((line) => !lost.test(line));
    await ledger.send(planner);
    expect(Number(/\d+/.exec(ledger.acknowledged.at(-1))[0])).toBeGreaterThan(6);
    const report = await readDeskEvents(desk, 'desk.repaired');
    expect(report).toContain(`${journal} is damaged`);
    expectQuarantined(report);
    await ledger.check(desk);
  });

  test('blob is named and never served, and linking the file again repairs it', async () => {
    const { desk, ledger, planner } = await createKilledDesk();
    const expectQuarantined = corruptFile(desk, `blobs/${fs.readdirSync(getStoragePath(desk, 'blobs'))[0]}`);
    const errorMessage = await planner('get', { id: 'A-1' }).catch(({ message }) => message);
    expect(errorMessage).toContain('is damaged');
    expectQuarantined(errorMessage, 'blobs/');
    await ledger.send(planner, { artifacts: ['plan.md'] });
    expect(await planner('get', { id: 'A-1' })).toContain('The plan.');
    await ledger.check(desk);
  });
});

async function createOverwrittenDesk(signal) {
  const desk = createTestDesk();
  await new Ledger().send(desk.lane('planner'));
  await desk.stopHost(signal);
  const files = fs.readdirSync(getStoragePath(desk)).filter((file) => /\.(?:db|log)$/.test(file));
  for (const file of files) fs.writeFileSync(getStoragePath(desk, file), 'Not a desk. '.repeat(500));
  return desk;
}

test('a desk whose only checkpoint and journal are destroyed is refused, and is not served as an empty desk', async () => {
  const desk = await createOverwrittenDesk('SIGTERM');
  await expect(desk.person.list('handoffs')).rejects.toThrow('is damaged');
});

test('before the first checkpoint, a destroyed journal is reported like any other', async () => {
  const desk = await createOverwrittenDesk('SIGKILL');
  await new Ledger().send(desk.lane('planner'));
  expect(await readDeskEvents(desk, 'desk.repaired')).toMatch(/journal-1-\S+ is damaged/);
});
