import { linkSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { encodeAnswers } from '../../src/client/team/answer-encoding.ts';
import { joinTeam, leaveTeam } from '../../src/client/team/membership.ts';
import { MAX_STORED_ANSWER_VALUES } from '../../src/protocol/team.ts';
import { createBrief, createTestDesk, createScratchDirectory } from '../support/desk.ts';
import { useTeam } from './support/team.ts';

const team = useTeam();

/** Links to one file that is too large to keep, which are quick both to make and to capture. */
function generateLinks(directory, count) {
  const original = join(createScratchDirectory(), 'large');
  writeFileSync(original, 'x'.repeat(3 * 2 ** 20));
  mkdirSync(directory, { recursive: true });
  for (let index = 0; index < count; index++) linkSync(original, join(directory, String(index)));
}

test.each([
  ['100,000 values', 'generated', 20_000],
  ['8 MB', `${'long'.repeat(50)}/`.repeat(4), 10_000],
])('a change whose list is over %s is captured as on a local desk', async (_, directory, count) => {
  const shared = await team.newDesk();
  const desk = createTestDesk({ 'a.txt': 'before\n' });
  const coder = desk.lane('coder');
  async function takeHandoff() {
    await desk.person.call('handoff_send', createBrief('coder'));
    await coder('handoff_take');
  }
  async function returnHandoff() {
    await coder('handoff_return', { id: 'H-1', status: 'done', summary: 'Generated.' });
    const { createdAt: _at, ...changes } = await desk.person.get('changes', 'D-1');
    return { ...changes, diff: await desk.person.text('get', { id: 'D-1', key: 'a.txt' }) };
  }
  // One repository does the same work for both of its desks.
  await takeHandoff();
  await joinTeam(desk.root, { urls: shared.urls, token: (await shared.member('reviewer')).token });
  await takeHandoff();
  desk.write({ 'a.txt': 'after\n' });
  generateLinks(desk.path(directory), count);
  const onTeam = await returnHandoff();
  leaveTeam(desk.root);
  expect(onTeam).toMatchObject({ counts: { files: count + 1 }, diff: expect.stringContaining('+after') });
  expect(onTeam).toEqual(await returnHandoff());
});

test('an answer that no server would read becomes an error, and is not uploaded', async () => {
  const value = Array.from({ length: MAX_STORED_ANSWER_VALUES + 1 }, () => 0);
  const body = await encodeAnswers('', [{ value }], () => Promise.reject(new Error('Uploaded.')));
  expect(JSON.parse(body)).toMatchObject([{ error: { code: 'too_large' } }]);
});
