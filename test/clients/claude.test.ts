import { expect, test } from 'vitest';
import { fetchLaneStatus } from '../agents/hook-runner.ts';
import { createBrief } from '../support/desk.ts';
import { createDeskWithAgents } from './harness/index.ts';

test('of two agents in one directory the right one is woken, and a killed one shows as ended', async () => {
  const desk = await createDeskWithAgents(['claude']);
  const waitForStatus = (lane, status) => expect.poll(() => fetchLaneStatus(desk, lane)).toBe(status);
  const [api, ui] = [await desk.start('claude'), await desk.start('claude')];
  for (const [lane, agent] of Object.entries({ api, ui })) {
    await agent.call('handoff_send', createBrief(['reviewer'], { lane }));
    await agent.endTurn('Sent.');
    await waitForStatus(lane, 'waiting');
  }
  const requestCount = ui.requests.length;
  await desk.person.call('reject', { id: 'H-1', reason: 'Too wide.' });
  expect(await api.waitForRequest()).toContain('Too wide.');
  await api.endTurn('Understood.');
  await waitForStatus('api', 'waiting');
  expect(ui.requests).toHaveLength(requestCount);

  await ui.type('/mcp__handoffs__review_handoff h-1');
  expect(await ui.waitForRequest()).toContain('Review H-1. Read its brief');
  await api.kill();
  await waitForStatus('api', 'ended');
});

test('a run that ends with its turn is not told that it will be woken, and exits', async () => {
  const desk = await createDeskWithAgents(['claude', 'codex']);
  for (const product of ['claude', 'codex']) {
    const agent = await desk.start(product, { headless: true });
    expect(await agent.call('handoff_send', createBrief(['reviewer']))).toMatch(
      /^(?![^]*woken)[^]*H-\d sent by/,
    );
    await agent.endTurn('Sent.');
    expect(await agent.waitForExit()).toBe(0);
  }
});

test('driven over a JSON stream, as its editor extension drives it, it is woken too', async () => {
  const desk = await createDeskWithAgents(['claude']);
  const args = ['-p', '--verbose', '--input-format=stream-json', '--output-format=stream-json'];
  const env = { CLAUDE_CODE_ENTRYPOINT: 'claude-vscode' };
  const agent = await desk.start('claude', { launch: { args }, env, piped: true });
  agent.pressKeys(JSON.stringify({ type: 'user', message: { role: 'user', content: 'Go.' } }), 'Enter');
  expect(await agent.call('join')).toContain('you will be woken');
  await agent.endTurn('Nothing to do.');
  await agent.waitForText('"type":"result"');
  await desk.person.call('handoff_send', createBrief(['claude']));
  expect(await agent.waitForRequest()).toContain('H-1 from the person is accepted and ready');
});
