import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { findHost, spawnHost, startHost } from './hosts.ts';
import { getStoragePath, Ledger, readDeskEvents } from './ledger.ts';

test('of twenty hosts started at once, one serves', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  for (const state of ['no desk yet', 'after a kill']) {
    const hosts = Array.from({ length: 20 }, () => spawnHost(desk));
    const outcomes = await Promise.all(hosts.map(({ isServing }) => isServing));
    expect(outcomes.filter(Boolean), state).toHaveLength(1);
    for (const { output } of hosts) expect(output).toMatch(/Serving|already serves this desk/);
    await ledger.sendMany(desk.lane('planner'), 3);
    await desk.stopHost();
  }
  await ledger.check(desk);
});

test('a frozen host is replaced, and acknowledges nothing when it is continued', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  const frozen = await startHost(desk);
  const agents = await Promise.all(['a', 'b', 'c'].map((lane) => desk.agent(lane)));
  await ledger.writeDuring(agents, async () => {
    await ledger.waitForProgress(20);
    frozen.child.kill('SIGSTOP');
    await ledger.waitForProgress(20);
    frozen.child.kill('SIGCONT');
    await frozen.exited;
    await ledger.waitForProgress(20);
  });
  expect(frozen.output).toContain('Another host has taken over');
  await desk.stopHost();
  expect(await readDeskEvents(desk, 'desk.repaired')).toBe('');
  await ledger.check(desk);
});

test('a host that is silent through one long transaction is waited for', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  const { child } = await startHost(desk, { preload: 'slow-statements.mjs' });
  await ledger.send(desk.lane('planner'), { output: 'Slowly.' });
  expect(await findHost(desk)).toMatchObject({ pid: child.pid });
  await ledger.check(desk);
});

test("another program with a dead owner's process id and port is given no token, and stops nobody", async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  const planner = desk.lane('planner');
  await ledger.sendMany(planner, 3);
  const { port } = await findHost(desk);
  await desk.stopHost();
  const owner = JSON.parse(fs.readFileSync(getStoragePath(desk, 'owner-1'), 'utf8'));
  fs.writeFileSync(getStoragePath(desk, 'owner-1'), JSON.stringify({ ...owner, pid: process.pid }));
  const tokens = [];
  const foreignServer = createServer(({ headers }, response) => {
    tokens.push(headers.authorization ?? []);
    response.end('{}');
  });
  onTestFinished(() => foreignServer.close().closeAllConnections());
  await once(foreignServer.listen(port, '127.0.0.1'), 'listening');

  // A client that was connected before, and one that is new.
  await ledger.send(planner);
  await ledger.send(await desk.agent('other'));
  expect(tokens.flat()).toEqual([]);
  await ledger.check(desk);
});

test('a live owner with another home directory is named, and left alone', async () => {
  const desk = createTestDesk();
  const ledger = new Ledger();
  await ledger.send(desk.lane('planner'));
  const { pid } = await findHost(desk);
  const second = spawnHost(desk, {
    env: { HOME: createScratchDirectory(), USERPROFILE: createScratchDirectory() },
  });
  expect(await second.isServing).toBe(false);
  expect(second.output).toMatch(new RegExp(`process ${pid}.*--take-over`));
  await ledger.send(desk.lane('planner'));
  await ledger.check(desk);
});
