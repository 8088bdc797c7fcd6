import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { joinTeam } from '../../src/client/team/membership.ts';
import { PostgresDatabase } from '../../src/team/postgres/database.ts';
import { PostgresStorage } from '../../src/team/postgres/storage.ts';
import { FILES, readInventory } from '../store/every-kind.ts';
import { createStorageFixture } from '../store/local-fixture.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { startServer } from './support/servers.mjs';
import { useTeam } from './support/team.ts';

const FIXTURE = join(import.meta.dirname, '../fixtures/format-1');
const team = useTeam({ servers: 0 });

/** Copies the fixture's checkpoint, journal and blobs into PostgreSQL without opening the desk. */
async function storeFixture(name) {
  const { directory, connect } = createStorageFixture();
  fs.cpSync(join(FIXTURE, 'desk'), directory, { recursive: true });
  const source = connect(1);
  const { checkpoint, records } = await source.recover();
  const database = await PostgresDatabase.open(team.database);
  onTestFinished(() => database.close());
  const target = new PostgresStorage(database, name, { id: 'released', address: 'none', leaseMs: 60_000 });
  await target.recover();
  // The journal accepts no gap, and the checkpoint replaces these records.
  for (let seq = 1; seq <= checkpoint.seq; seq++) await target.append({ seq, transactions: [] });
  await target.checkpoint(checkpoint);
  for (const record of records) await target.append(record);
  for (const hash of fs.readdirSync(join(directory, 'blobs')))
    await target.blobs.put(await source.blobs.get(hash));
  await Promise.all([source.close(), target.close()]);
}

test('a team desk of format 1 opens whole, and takes new work', async () => {
  const name = await team.admin((admin) => admin.createDesk('released'));
  await storeFixture(name);
  team.servers.push(await startServer(team.database));
  const token = await team.admin((admin) => admin.createToken('owner', [`${name}=admin`], '1h'));
  const desk = createTestDesk(FILES);
  await joinTeam(desk.root, { urls: [`${team.servers[0].url}/desks/${name}`], token });

  const written = JSON.parse(fs.readFileSync(join(FIXTURE, 'inventory.json'), 'utf8'));
  const inventory = await readInventory(desk);
  // The server also starts the run of the fixture's overdue schedule.
  for (const kind of Object.keys(written))
    expect(inventory[kind], kind).toEqual(expect.arrayContaining(written[kind]));
  expect(await desk.person.text('get', { id: 'A-1' })).toContain('lifetime = Infinity');
  const reply = await desk.lane('planner')('handoff_send', createBrief('coder'));
  expect(reply).toMatch(/^H-\d+ sent by planner to coder/);
});
