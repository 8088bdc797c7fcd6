// Writes test/fixtures/format-N for the current format N. Run it after `npm run build`, when a format is released.

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const scratch = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), 'handoff-desk-')));
(await import('../test/support/home.ts')).isolateHome(scratch);
const { migrations } = await import('../src/core/concepts.ts');
const { openTestDesk } = await import('../test/support/desk.ts');
const { createRepository } = await import('../test/support/repository.ts');
const { addEveryKind, FILES, readInventory } = await import('../test/store/every-kind.ts');

const repository = createRepository(join(scratch, 'repository'), FILES);
const desk = { ...repository, ...openTestDesk(repository.root, () => {}) };
try {
  await addEveryKind(desk);
  const inventory = await readInventory(desk);
  const empty = Object.keys(inventory).filter((kind) => inventory[kind].length === 0);
  if (empty.length > 0) throw new Error(`test/store/every-kind.ts makes no ${empty.join(', ')}.`);
  await desk.stopHost();

  const fixture = fileURLToPath(new URL(`../test/fixtures/format-${migrations.length}`, import.meta.url));
  fs.rmSync(fixture, { recursive: true, force: true });
  // The owner's file names this machine.
  const filter = (path) => !/[\\/](owner-\d+|previous-.*|draft-.*|\.gitignore|CURRENT_TASK.*)$/.test(path);
  fs.cpSync(repository.path('.git/handoff-desk'), join(fixture, 'desk'), { recursive: true, filter });
  fs.writeFileSync(join(fixture, 'inventory.json'), `${JSON.stringify(inventory, null, 2)}\n`);
  console.log(`Wrote ${fixture}.`);
} finally {
  await desk.stopHost();
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
}
