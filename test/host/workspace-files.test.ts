import fs from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Database } from '../../src/store/database.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';

async function countHandoffsInStateFile(desk) {
  const database = await Database.open(fs.readFileSync(desk.path('.handoff-desk/state.db')));
  const [count] = database.column('SELECT count(*) FROM handoffs');
  database.close();
  return count;
}

test('no sequence of git clean, git stash --all and host restarts loses data or reuses an id', async () => {
  const step = fc.constantFrom('send', 'clean', 'stash', 'pop', 'stop', 'kill');
  const examples = [
    [['stash', 'send', 'stop', 'pop']],
    [['stop', 'stash', 'send', 'stop', 'pop', 'stop', 'clean']],
  ];
  const property = fc.property(fc.array(step, { minLength: 4, maxLength: 8 }), async (steps) => {
    const desk = createTestDesk({ 'plan.md': 'The plan.\n' });
    const planner = desk.lane('planner');
    await planner('record', { kind: 'task', text: 'Ship it' });
    let [sentCount, isStashed] = [0, false];
    const actions = {
      send: async () =>
        expect(await planner('handoff_send', createBrief('coder', { artifacts: ['plan.md'] }))).toMatch(
          new RegExp(`^H-${++sentCount} `),
        ),
      clean: () => desk.git('clean', '-fdxq'),
      stash() {
        if (isStashed) return;
        desk.write({ 'draft.txt': 'draft\n' });
        desk.git('stash', '--all', '--quiet');
        isStashed = true;
      },
      pop() {
        if (isStashed) desk.git('stash', 'pop', '--quiet');
        isStashed = false;
      },
      stop: () => desk.stopHost('SIGTERM'),
      kill: () => desk.stopHost('SIGKILL'),
    };
    await actions.send();
    await expect
      .poll(() => fs.existsSync(desk.path('.handoff-desk/CURRENT_TASK.json')), { timeout: 30_000 })
      .toBe(true);
    for (const name of [...steps, 'pop', 'send']) await actions[name]();
    expect(await planner('get', { id: 'A-1' })).toContain('The plan.');
    await actions.stop();

    expect(await countHandoffsInStateFile(desk)).toBe(sentCount);
    const currentTask = JSON.parse(fs.readFileSync(desk.path('.handoff-desk/CURRENT_TASK.json'), 'utf8'));
    expect(currentTask.handoffs).toHaveLength(sentCount);
    expect(desk.git('status', '--porcelain')).not.toContain('.handoff-desk');
  });
  await fc.assert(property, { examples, numRuns: 4, endOnFailure: true });
});

test('an idle host writes state.db again after git clean', async () => {
  const desk = createTestDesk();
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await expect.poll(() => countHandoffsInStateFile(desk), { timeout: 30_000 }).toBe(1);
  desk.git('clean', '-fdxq');
  await expect.poll(() => countHandoffsInStateFile(desk), { timeout: 30_000 }).toBe(1);
});
