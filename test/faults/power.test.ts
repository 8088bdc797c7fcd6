import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTestDesk, createScratchDirectory } from '../support/desk.ts';
import { KILL_COUNT, startHost } from './hosts.ts';
import { Ledger, readDeskEvents } from './ledger.ts';

test('a host starts from whatever a power cut leaves, with every acknowledged write', async () => {
  const [root, cuts] = [createScratchDirectory(), createScratchDirectory()];
  fs.writeFileSync(join(root, 'plan.md'), 'The plan.\n'.repeat(500));
  const desk = openTestDesk(root);
  const ledger = new Ledger();
  const host = await startHost(desk, { preload: 'power-failure.mjs', env: { POWER_CUTS: cuts } });
  // For each send, the latest cut when it was acknowledged.
  const acknowledgedAtCut = [];
  for (let sent = 0; sent < 8; sent++) {
    await ledger.send(desk.lane('planner'), sent === 2 ? { artifacts: ['plan.md'] } : {});
    acknowledgedAtCut.push(fs.readdirSync(cuts).length - 1);
  }
  host.child.kill('SIGTERM');
  await host.exited;

  const count = fs.readdirSync(cuts).length;
  expect(count).toBeGreaterThan(40);
  // The store's own tests try every cut. A process for each takes a minute.
  for (let cut = count - 1; cut >= 0; cut -= KILL_COUNT > 50 ? 1 : 5) {
    const after = openTestDesk(join(cuts, String(cut)));
    const recovered = (await after.person.list('handoffs')).items.map(
      ({ id, objective }) => `${id} ${objective}`,
    );
    const requiredCount = acknowledgedAtCut.filter((from) => from <= cut).length;
    expect(recovered.reverse(), `cut ${cut}`).toEqual(
      ledger.acknowledged.slice(0, Math.max(requiredCount, recovered.length)),
    );
    if (recovered.length > 2) expect(await after.person.text('get', { id: 'A-1' })).toContain('The plan.');
    expect(await readDeskEvents(after, 'desk.repaired')).toBe('');
    const rest = Object.assign(new Ledger(), { acknowledged: recovered });
    await rest.send(after.lane('planner'));
    await rest.check(after);
  }
});
