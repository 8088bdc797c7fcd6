import { expect, test } from 'vitest';
import { fetchLaneStatus } from '../agents/hook-runner.ts';
import { createBrief } from '../support/desk.ts';
import { createDeskWithAgents } from './harness/index.ts';

const createDoneReturn = (id, summary) => ({ id, status: 'done', summary });

test('one piece of work goes down a chain of four agents and comes back, with nobody typing', async () => {
  const files = { 'docs/links.md': '# Links\n' };
  const desk = await createDeskWithAgents(['claude', 'codex', 'copilot', 'gemini'], files, {
    worktrees: ['api'],
  });
  const waitUntilIdle = (lane) => expect.poll(() => fetchLaneStatus(desk, lane)).toBe('waiting');

  const claude = await desk.start('claude');
  const codex = await desk.start('codex', { cwd: desk.worktree('api') });
  expect(await codex.call('join')).toContain('you will be woken');
  await codex.endTurn('Nothing to do yet.');
  const sent = await claude.call(
    'handoff_send',
    createBrief(['codex-api'], { objective: 'Expire links after a day.' }),
  );
  expect(sent).toMatch(/H-1 sent by claude to codex-api[^]*you will be woken/);
  await claude.endTurn('Handed off.');
  await Promise.all(['claude', 'codex-api'].map(waitUntilIdle));

  await desk.person.call('accept', { id: 'H-1' });
  expect(await codex.waitForRequest()).toContain('H-1 from claude is accepted and ready');
  expect(await codex.call('handoff_take')).toContain('Expire links after a day.');
  await codex.call('handoff_send', createBrief(['reviewer'], { objective: 'Review the expiry.' }));
  await codex.endTurn('Waiting for the review.');
  await waitUntilIdle('codex-api');

  await desk.person.call('accept', { id: 'H-2' });
  const copilot = await desk.start('copilot', { headless: true, cwd: desk.path('docs') });
  expect(await copilot.call('handoff_take', { id: 'H-2' })).toContain('Review the expiry.');
  await copilot.call('handoff_send', createBrief(['writer'], { artifacts: ['docs/links.md:1'] }));

  await desk.person.call('accept', { id: 'H-3' });
  const gemini = await desk.start('gemini', { headless: true });
  expect(await gemini.call('handoff_take', { id: 'H-3' })).toContain('docs/links.md:1');
  await gemini.call('handoff_return', createDoneReturn('H-3', 'The page is written.'));
  await gemini.endTurn('Returned.');

  expect(await copilot.call('wait')).toContain('The page is written.');
  await copilot.call('handoff_return', createDoneReturn('H-2', 'The review found nothing.'));
  await copilot.endTurn('Returned.');

  expect(await codex.waitForRequest()).toContain('The review found nothing.');
  const requestCount = claude.requests.length;
  await codex.call('handoff_return', createDoneReturn('H-1', 'Links expire now.'));
  await codex.endTurn('Returned.');
  // Its one request since it fell idle is the one for the return.
  expect(await claude.waitForRequest()).toContain('Links expire now.');
  expect(claude.requests.slice(requestCount)).toHaveLength(1);

  await waitUntilIdle('codex-api');
  expect(await Promise.all([copilot.waitForExit(), gemini.waitForExit()])).toEqual([0, 0]);
  for (const { requests } of [copilot, gemini]) expect(requests.at(-1).whole).not.toContain('woken');
  const lanes = (await desk.person.list('lanes')).items.map(({ id, product, branch }) => [
    id,
    product,
    branch,
  ]);
  expect(lanes).toEqual([
    ['writer', 'gemini', 'main'],
    ['reviewer', 'copilot', 'main'],
    ['claude', 'claude', 'main'],
    ['codex-api', 'codex', 'api'],
  ]);
});
