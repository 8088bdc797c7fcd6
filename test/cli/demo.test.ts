import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openTestDesk, runCli, createScratchDirectory } from '../support/desk.ts';

test('the demo leaves a desk with something to review, to sign off and to fix', async () => {
  const cwd = createScratchDirectory();
  expect(await runCli(['demo', 'sample'], { cwd })).toMatchObject({ code: 0, stderr: '' });

  const desk = openTestDesk(join(cwd, 'sample'));
  const stages = (await desk.person.list('handoffs')).items.map(({ stage }) => stage);
  expect(stages).toEqual(expect.arrayContaining(['review', 'active', 'returned']));
  expect((await desk.person.list('findings')).items).toHaveLength(2);
});
