import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findRowId, isId, parseId } from '../../src/protocol/ids.ts';
import { createScratchDirectory } from '../support/desk.ts';

const project = fileURLToPath(new URL('../..', import.meta.url)).replaceAll('\\', '/');

test('an id is parsed as people type it, and has a row id only in its own table', async () => {
  const spelling = fc.constantFrom('H-', 'h', '#H-00', ' h_');
  const property = fc.property(spelling, fc.integer({ min: 1, max: 1e9 }), (prefix, number) => {
    const id = parseId(`${prefix}${number}`) ?? '';
    expect([id, isId('H', id), findRowId('H', id)]).toEqual([`H-${number}`, true, number]);
    expect([isId('T', id), findRowId('T', id)]).toEqual([false, null]);
  });
  await fc.assert(property, { seed: 17 });
});

test("the compiler keeps the core's ids apart, and lets the typed client use plain strings", () => {
  const directory = createScratchDirectory();
  const compilerOptions = { typeRoots: [`${project}node_modules/@types`], rootDir: '/' };
  const config = { extends: `${project}tsconfig.json`, compilerOptions, include: ['check.ts'] };
  writeFileSync(join(directory, 'tsconfig.json'), JSON.stringify(config));
  writeFileSync(
    join(directory, 'check.ts'),
    `import type { DeskClient } from '${project}src/client/package.ts';
    import { findHandoff, requireHandoff } from '${project}src/core/handoffs/repository.ts';
    import { requireTask } from '${project}src/core/tasks/repository.ts';
    import type { Transaction } from '${project}src/store/transaction.ts';

    export async function check(db: Transaction, desk: DeskClient, text: string): Promise<boolean> {
      const handoff = requireHandoff(db, 'H-1');
      findHandoff(db, handoff.parent);
      // @ts-expect-error
      requireHandoff(db, 'T-1');
      // @ts-expect-error
      requireTask(db, text);
      // @ts-expect-error
      findHandoff(db, handoff.task);
      // @ts-expect-error
      findHandoff(db, handoff.revision);

      await desk.call('handoff_take', { id: text });
      await desk.list('handoffs', { task: text });
      const { id } = await desk.call('reserve_next', { name: text, limit: 1 });
      return [id].includes(text);
    }`,
  );
  const tsc = `${project}node_modules/typescript/bin/tsc`;
  const result = spawnSync(process.execPath, [tsc, '-p', directory], { encoding: 'utf8' });
  expect(result).toMatchObject({ stdout: '', status: 0 });
});
