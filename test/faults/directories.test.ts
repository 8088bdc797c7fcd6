import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTestDesk, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { completeHandoff } from '../support/work.ts';
import { startHost } from './hosts.ts';
import { getStoragePath, Ledger, readDeskEvents } from './ledger.ts';

test('an idle host writes a deleted desk again, and names what it could not', async () => {
  const desk = createTestDesk({ 'plan.md': 'The plan.\n' });
  const ledger = new Ledger();
  await ledger.send(desk.lane('planner'), { artifacts: ['plan.md'] });
  await desk.person.call('accept', { id: 'H-1' });
  await completeHandoff(desk, () => desk.write({ 'plan.md': 'A better plan.\n' }), { id: 'H-1' });
  fs.rmSync(getStoragePath(desk), { recursive: true });
  await expect.poll(() => fs.existsSync(getStoragePath(desk, 'state.db'))).toBe(true);
  await expect.poll(() => readDeskEvents(desk, 'desk.restored')).toMatch(/A-1.*D-1.* is gone/);
  expect(desk.git('status', '--porcelain')).toBe('M plan.md');
  await desk.stopHost();
  await ledger.check(desk);
});

test('a desk that is deleted again and again under four writers loses nothing', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  const agents = await Promise.all(['a', 'b', 'c', 'd'].map((lane) => desk.agent(lane)));
  await ledger.writeDuring(agents, async () => {
    for (let round = 0; round < 20; round++) {
      await ledger.waitForProgress(10);
      try {
        fs.rmSync(getStoragePath(desk), { recursive: true, force: true });
      } catch (error) {
        // The host writes and removes files during the deletion.
        expect(error.message).toMatch(/ENOTEMPTY|ENOENT/);
      }
    }
    await ledger.waitForProgress(10);
  });
  await desk.stopHost();
  expect(await readDeskEvents(desk, 'desk.repaired')).toBe('');
  await ledger.check(desk);
});

test('a repository that is moved under its host goes on where it is now', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  const host = await startHost(desk);
  const planner = desk.lane('planner');
  await ledger.sendMany(planner, 3);
  const root = join(createScratchDirectory(), 'moved');
  fs.renameSync(desk.root, root);
  await expect(ledger.send(planner)).rejects.toThrow('moved or deleted');
  await host.exited;
  expect(fs.existsSync(desk.root)).toBe(false);

  const moved = openTestDesk(root);
  await ledger.send(moved.lane('planner'));
  await moved.person.call('accept', { id: 'H-1' });
  expect(await moved.lane('coder')('handoff_take')).toContain('Job 1');
  await ledger.check(moved);
});

test('a copy of a repository is a desk of its own, which waits to be trusted', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  await ledger.sendMany(desk.lane('planner'), 3);
  await desk.person.call('accept', { id: 'H-1' });
  await expect.poll(() => fs.readdirSync(getStoragePath(desk)).join()).not.toContain('draft');
  const root = join(createScratchDirectory(), 'copy');
  fs.cpSync(desk.root, root, { recursive: true });
  const [copy, copied] = [
    openTestDesk(root),
    Object.assign(new Ledger(), { acknowledged: [...ledger.acknowledged] }),
  ];

  await copied.send(copy.lane('planner'));
  await ledger.sendMany(desk.lane('planner'), 2);
  await expect(copy.lane('coder')('handoff_take')).rejects.toThrow('trusts it');
  await copied.check(copy);
  await ledger.check(desk);
});
