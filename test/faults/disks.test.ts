// Each host runs in a mount namespace of its own, where the kernel really refuses its writes.

import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createTestDesk } from '../support/desk.ts';
import { startHost } from './hosts.ts';
import { getStoragePath, Ledger, readDeskEvents } from './ledger.ts';

const UNSHARE = ['unshare', '--user', '--map-root-user', '--mount'];
const canMount = spawnSync(UNSHARE[0], [...UNSHARE.slice(1), 'true']).status === 0;

async function startHostAfterMount(desk, mount) {
  const host = await startHost(desk, { wrapper: [...UNSHARE, 'sh', '-c', `${mount} && exec "$@"`, 'sh'] });
  const { pid } = host.child;
  const enter = [`--target=${pid}`, '--user', '--mount', '--preserve-credentials'];
  return {
    host,
    getHostPath: (name = '') => `/proc/${pid}/root${getStoragePath(desk, name)}`,
    runInNamespace: (...command) => execFileSync('nsenter', [...enter, ...command]),
  };
}

async function createStoppedDesk() {
  const desk = createTestDesk({ 'plan.md': 'The plan.\n'.repeat(5000) });
  const ledger = new Ledger();
  const planner = desk.lane('planner');
  await ledger.sendMany(planner, 3);
  await desk.stopHost('SIGTERM');
  return { desk, ledger, planner };
}

describe.skipIf(!canMount)('on a disk that fails', () => {
  test('a full one refuses writes, serves reads, and takes writes again when there is free space', async () => {
    const { desk, ledger, planner } = await createStoppedDesk();
    fs.renameSync(getStoragePath(desk), desk.path('outside'));
    fs.mkdirSync(getStoragePath(desk));
    const { getHostPath } = await startHostAfterMount(
      desk,
      'mount -t tmpfs -o size=8m none .git/handoff-desk && cp -r outside/. .git/handoff-desk',
    );
    await ledger.sendMany(planner, 3);
    expect(() => fs.writeFileSync(getHostPath('filler'), Buffer.alloc(2 ** 23))).toThrow('ENOSPC');

    await expect(ledger.send(planner, { artifacts: ['plan.md'] })).rejects.toThrow('Nothing was saved');
    for (let round = 0; round < 3; round++) {
      await expect(ledger.sendMany(planner, 1000)).rejects.toThrow(/Nothing was saved.*ENOSPC/);
      const { items } = await desk.person.list('handoffs', { limit: 1000 });
      expect(items).toHaveLength(ledger.acknowledged.length);
    }
    fs.rmSync(getHostPath('filler'));
    await ledger.sendMany(planner, 3, { artifacts: ['plan.md'] });

    // The little disk ends with its host, so what it holds at the kill is carried out first.
    execFileSync('cp', ['-r', `${getHostPath()}/.`, getStoragePath(desk)]);
    await desk.stopHost();
    expect(await readDeskEvents(desk, 'desk.repaired')).toBe('');
    await ledger.check(desk);
  });

  test('a read-only directory can be read, and written once it is writable', async () => {
    const { desk, ledger, planner } = await createStoppedDesk();
    const { runInNamespace } = await startHostAfterMount(
      desk,
      'mount --bind -o ro .git/handoff-desk .git/handoff-desk',
    );
    expect(await planner('get', { id: 'H-3' })).toContain('Job 3');
    await expect(ledger.send(planner)).rejects.toThrow(/Nothing was saved.*EROFS/);
    expect(await planner('list', { kind: 'handoffs' })).toMatch(/^H-3 /);
    runInNamespace('mount', '-o', 'remount,bind,rw', getStoragePath(desk));
    await ledger.send(planner);
    await ledger.check(desk);
  });

  test('a checkpoint whose rename fails loses nothing', async () => {
    const { desk, ledger, planner } = await createStoppedDesk();
    const { host } = await startHostAfterMount(
      desk,
      'mount --bind .git/handoff-desk/state.db .git/handoff-desk/state.db',
    );
    await ledger.sendMany(planner, 3);
    await expect.poll(() => host.output).toMatch(/Checkpoint failed.*EBUSY/);
    await ledger.sendMany(planner, 3);
    await desk.stopHost('SIGTERM');
    await ledger.check(desk);
  });
});
