import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { migrations } from '../../src/core/concepts.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { FILES, readInventory } from './every-kind.ts';
import { createStorageFixture } from './local-fixture.ts';
import { checkIntegrity, openStore } from './notes.ts';

const FIXTURES = fileURLToPath(new URL('../fixtures', import.meta.url));
const formats = migrations.map((_, index) => index + 1);

test.each(formats)('a desk of format %i opens whole, and takes new work', async (format) => {
  const fixture = join(FIXTURES, `format-${format}`);
  const desk = createTestDesk(FILES);
  fs.cpSync(join(fixture, 'desk'), desk.path('.handoff-desk'), { recursive: true });
  const written = JSON.parse(fs.readFileSync(join(fixture, 'inventory.json'), 'utf8'));
  expect(await readInventory(desk)).toMatchObject(written);
  for (const id of new Set(JSON.stringify(written).match(/\b[A-Z]-\d+/g)))
    expect(await desk.person.text('get', { id }), id).toContain(id);
  expect(await desk.person.text('search', { query: '链接 token' })).toMatch(/^R-1 /);
  expect(await desk.person.text('get', { id: 'A-1' })).toContain('lifetime = Infinity');

  const next = `H-${written.handoffs.length + 1}`;
  expect(await desk.lane('planner')('handoff_send', createBrief('coder'))).toMatch(new RegExp(`^${next} `));
  await desk.stopHost();
  expect(await desk.person.text('get', { id: next })).toContain('Make short links expire.');
});

test.each(formats)('a desk of format %i migrates to the schema of a new one', async (format) => {
  const [old, fresh] = [createStorageFixture(), createStorageFixture()];
  fs.cpSync(join(FIXTURES, `format-${format}`, 'desk'), old.directory, { recursive: true });
  const schemas = [];
  for (const { connect } of [old, fresh]) {
    const store = await openStore(connect(migrations.length), migrations);
    expect([store.damage, await checkIntegrity(store)]).toEqual([[], 'ok']);
    // The text index makes its own tables as it needs them.
    const sql = "SELECT sql FROM sqlite_schema WHERE name NOT GLOB 'search_index_*' ORDER BY name";
    schemas.push(await store.transact((db) => db.column(sql)));
    await store.close();
  }
  const advice = 'Add a migration. For a format that is not released yet, run "npm run fixture" instead';
  expect(schemas[0], advice).toEqual(schemas[1]);
});
