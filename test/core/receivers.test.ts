import { expect, test } from 'vitest';
import { AGENTS } from '../../src/agents/products/index.ts';
import { PRODUCT_LANES, splitReceivers } from '../../src/protocol/receivers.ts';
import { createBrief } from '../support/desk.ts';
import { createInProcessDesk } from './workflows/support.ts';

test.each([
  ['codex claude', ['codex', 'claude']],
  ['Codex and Claude', ['codex', 'claude']],
  ['codex; tester', ['codex', 'tester']],
  ['codex/claude', ['codex', 'claude']],
  ['writer, tester', ['writer', 'tester']],
  ['coder reviewer', ['coder', 'reviewer']],
  ['Code Reviewer', ['code-reviewer']],
  ['codex reviewer', ['codex-reviewer']],
  ['codex-claude', ['codex-claude']],
  ['R&D', ['r-d']],
])('to "%s" names %j', (input, expected) => {
  const lanes = ['coder', 'reviewer', 'codex-reviewer'];
  expect(splitReceivers(input, (name) => lanes.includes(name))).toEqual(expected);
});

test('every agent product is a known receiver', () => {
  expect(PRODUCT_LANES.toSorted()).toEqual(AGENTS.map(({ id }) => id).toSorted());
});

test('a send to "codex claude" reaches both, and a re-brief to both is refused', async () => {
  const desk = await createInProcessDesk();
  const { items } = await desk.person('handoff_send', createBrief('codex claude'));
  expect(items.map(({ to }) => to)).toEqual(['codex', 'claude']);
  await expect(desk.person('rebrief', { id: 'H-1', to: 'codex claude' })).rejects.toThrow(
    'to names codex and claude, but a handoff goes to one lane',
  );
});
