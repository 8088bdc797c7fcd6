import { expect, test } from 'vitest';
import { DeskAddress } from '../../src/client/address.ts';
import { createBrief, createTestDesk } from '../support/desk.ts';

test('each prompt names the tool to call, and reads its argument as people type it', async () => {
  const { client } = await createTestDesk().agent('coder');
  const getPromptText = async (name, args) =>
    (await client.getPrompt({ name, arguments: args })).messages[0].content.text;
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toEqual([
    'hand_off',
    'pick_up',
    'review_handoff',
  ]);
  expect(await getPromptText('hand_off', { to: 'Codex ' })).toContain('handoff_send, to the lane codex.');
  expect(await getPromptText('pick_up', undefined)).toContain('handoff_take, and');
  expect(await getPromptText('review_handoff', { id: 'h12' })).toContain('subject H-12');
  await expect(getPromptText('review_handoff', {})).rejects.toThrow('such as H-12');
});

test('resources start no host where there is no desk, and show a lane only what it may see', async () => {
  const desk = createTestDesk({ 'plan.md': 'Expire after a day.\n' });
  const { client } = await desk.agent('coder');
  const read = async (uri) => (await client.readResource({ uri })).contents[0].text;
  const listResources = async () => JSON.stringify((await client.listResources()).resources);
  expect(await listResources()).toBe('[]');
  expect(new DeskAddress(desk.root).readPort().port).toBeUndefined();

  await desk.lane('planner')('handoff_send', createBrief('coder', { artifacts: 'plan.md' }));
  expect((await listResources()) + (await read('handoffs://handoff/H-1'))).not.toMatch(
    /short links|plan\.md/,
  );
  expect(await read('handoffs://artifact/A-1').catch(String)).not.toContain('after a day');

  await desk.person.call('accept', { id: 'H-1' });
  expect(await listResources()).toMatch(/handoff\/H-1.*short links.*artifact\/A-1.*plan\.md/);
  expect(await read('handoffs://handoff/h-1')).toContain('No new dependencies.');
  expect(await read('handoffs://artifact/A-1')).toContain('Expire after a day.');
  await expect(read('handoffs://handoff/H-9')).rejects.toMatchObject({
    code: -32602,
    data: { uri: 'handoffs://handoff/H-9' },
  });
  await expect(read('file:///plan.md')).rejects.toThrow('is no resource');
});
