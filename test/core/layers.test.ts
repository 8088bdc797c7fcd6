import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { concepts } from '../../src/core/concepts.ts';
import { listColumns } from '../../src/core/kernel/operation.ts';
import { createScratchDirectory } from '../support/desk.ts';
import { createInProcessDesk } from './workflows/support.ts';

const PROJECT = join(import.meta.dirname, '../..');

const ALLOWED_IMPORTS = {
  'src/core/handoffs/lower-row.ts': "export { a } from '../tasks/repository.ts';",
  'src/client/core-type.ts': "export type { A } from '../core/api.ts';",
};
const FORBIDDEN_IMPORTS = {
  'src/core/tasks/higher-row.ts': "export { a } from '../handoffs/repository.ts';",
  'src/core/tasks/higher-type.ts': "export type { A } from '../handoffs/repository.ts';",
  'src/core/tasks/later-in-row.ts': "export { a } from '../records/repository.ts';",
  'src/core/undo/entry-point.ts': "export { a } from '../concepts.ts';",
  'src/core/undo/outer-layer.ts': "export { a } from '../../client/client.ts';",
  'src/client/core-value.ts': "export { a } from '../core/concepts.ts';",
};

test("the linter rejects an upward import in core, and a value of core's in the client", () => {
  const root = createScratchDirectory();
  fs.copyFileSync(join(PROJECT, 'oxlint.config.ts'), join(root, 'oxlint.config.ts'));
  fs.symlinkSync(join(PROJECT, 'node_modules'), join(root, 'node_modules'), 'junction');
  for (const [path, source] of Object.entries({ ...ALLOWED_IMPORTS, ...FORBIDDEN_IMPORTS })) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), source);
  }
  const command = [join(PROJECT, 'node_modules/oxlint/bin/oxlint'), '--format=json', '--no-ignore', 'src'];
  const { stdout } = spawnSync(process.execPath, command, { cwd: root, encoding: 'utf8' });
  const rejected = JSON.parse(stdout).diagnostics.map(({ filename }) => filename);
  expect(rejected.toSorted()).toEqual(Object.keys(FORBIDDEN_IMPORTS).toSorted());
});

test.each([
  ['laneColumns', /\.(lane|sender|receiver|recipient|author|reporter|assignee|fixed_by|starter|only_for)$/],
  ['worktreeColumns', /\.worktree$/],
])('%s names only columns that exist, and all that are named like one', async (role, usualNames) => {
  const desk = await createInProcessDesk();
  const sql = "SELECT t.name||'.'||c.name FROM pragma_table_list t, pragma_table_info(t.name) c";
  const columns = await desk.core.runAsDesk('test', () => ({ db }) => ({ data: db.column(sql), text: '' }));
  const declared = listColumns(concepts, role).map((pair) => pair.join('.'));
  expect(columns).toEqual(expect.arrayContaining(declared));
  expect(columns.filter((column) => usualNames.test(column) && !declared.includes(column))).toEqual([]);
});
