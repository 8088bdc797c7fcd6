import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { findHost, startHost } from './hosts.ts';
import { Ledger } from './ledger.ts';

const YEAR_MS = 365 * 86_400_000;

test('a clock that jumps either way replaces no host, hangs no wait and repeats no write', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  const file = join(createScratchDirectory(), 'shift');
  fs.writeFileSync(file, '0');
  const { child } = await startHost(desk, { preload: 'shifted-clock.mjs', env: { CLOCK_SHIFT: file } });
  const [planner, coder] = [await desk.agent('planner'), await desk.agent('coder')];
  const { url, token } = await desk.lane('script').client.endpoint();
  const sendOnce = async () => {
    const headers = { authorization: `Bearer ${token}`, 'idempotency-key': 'once' };
    const body = JSON.stringify(createBrief('other', { objective: 'Once' }));
    return (await fetch(new URL('/api/handoff_send', url), { method: 'POST', headers, body })).json();
  };
  const first = await sendOnce();
  ledger.acknowledged.push(`${first.items[0].id} Once`);

  for (const shift of [YEAR_MS, -YEAR_MS, 0]) {
    const idle = desk.lane('idle')('wait', { seconds: 1 });
    await expect.poll(() => planner('list', { kind: 'lanes' })).toContain('idle');
    fs.writeFileSync(file, String(shift));
    // Enough to make the desk forget old replies.
    await ledger.sendMany(planner, 260);
    expect(await idle).toContain('No news');
    expect(await sendOnce()).toEqual(first);

    const [id] = ledger.acknowledged.at(-1).split(' ');
    await desk.person.call('accept', { id });
    await coder('handoff_take', { id });
    expect(await coder('join')).toContain(`Your current brief, ${id}`);
    await coder('handoff_return', { id, status: 'done', summary: 'Done.' });
    expect(await planner('list', { kind: 'handoffs', status: 'done' })).not.toMatch(/\(-|NaN/);
  }
  expect(await findHost(desk)).toMatchObject({ pid: child.pid });
  await ledger.check(desk);
});
