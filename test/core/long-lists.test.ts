import { expect, test } from 'vitest';
import { listAllItems } from '../../src/client/pagination.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';
import { createInProcessDesk } from './workflows/support.ts';

const createNames = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

test('Open Work, search and the resources reach every handoff, or say that there are more', async () => {
  const desk = createTestDesk();
  const coder = await desk.agent('coder');
  await coder('join');
  for (let count = 0; count < 10; count++) await desk.person.call('handoff_send', createBrief('coder'));
  await coder('handoff_take');
  await desk.lane('planner')('handoff_send', createBrief('coder'));
  await desk.person.call('handoff_send', createBrief(createNames('absent', 15)));
  const countHandoffs = (text) => new Set(text.match(/\bH-\d+/g)).size;

  for (const flags of [[], ['--json']])
    expect(countHandoffs((await desk.cli(['open-work', ...flags])).stdout)).toBe(26);
  expect((await desk.cli(['search', 'links'])).stderr).toContain('Add --all');
  expect(countHandoffs((await desk.cli(['search', 'links', '--all'])).stdout)).toBe(26);
  expect(await listAllItems(desk.person, 'handoffs')).toHaveLength(26);

  const names = [];
  let cursor;
  do {
    const page = await coder.client.listResources({ cursor });
    names.push(...page.resources.map(({ name }) => name));
    cursor = page.nextCursor;
  } while (cursor);
  expect(new Set(names).size).toBe(26);
});

test('a long chain is whole from its last handoff', async () => {
  const desk = await createInProcessDesk();
  for (let number = 0; number < 110; number++)
    await desk.person(
      'handoff_send',
      createBrief('coder', { follows: number > 0 ? `H-${number}` : undefined }),
    );
  expect((await desk.person('evidence', { id: 'H-110' })).chain).toHaveLength(110);
  expect((await desk.person('get', { id: 'H-110', key: '*' })).index).toEqual([
    'Older context: get id=H-9 key=*',
  ]);
});

test("a tool's reply counts what it leaves out", async () => {
  const desk = await createInProcessDesk();
  const [api, ui] = [desk.lane('api'), desk.lane('ui')];
  await api('record', { kind: 'task', text: 'Ship it' });
  await api('claim', { paths: createNames('src/file', 25) });
  expect((await ui('claim', { paths: 'src' })).replyText).toContain('and 5 more: list kind=claims');

  await desk.person('handoff_send', createBrief(createNames('worker', 7)));
  await desk.person('handoff_send', createBrief('ui', { after: createNames('H-', 8).slice(1) }));
  expect((await ui('list', { kind: 'handoffs' })).replyText).toContain('H-5 and 2 more');

  for (const lane of createNames('lane', 8)) {
    const { replyText } = await desk.lane(lane)('record', { kind: 'decision', key: 'db', text: lane });
    expect(replyText.includes('and 2 more')).toBe(lane === 'lane7');
  }
  for (const text of createNames('Step ', 103)) await api('record', { kind: 'action', text });
  expect((await api('current_task')).omitted).toEqual({ actions: 3 });
  await expect(
    api('review', { findings: createNames('', 8).map(() => ({ title: 'Leak' })) }),
  ).rejects.toThrow('And 3 more.');
});
