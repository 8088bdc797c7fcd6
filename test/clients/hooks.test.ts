import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { requireAgent, createResumeCommand, createLaunchCommand } from '../../src/agents/index.ts';
import { fetchLaneStatus } from '../agents/hook-runner.ts';
import { createBrief } from '../support/desk.ts';
import { createDeskWithAgents } from './harness/index.ts';

/** A step of its own for which each agent asks permission. */
const GUARDED_STEP = {
  claude: ['Bash', { command: 'touch made' }],
  codex: [
    'exec_command',
    { cmd: 'touch made', sandbox_permissions: 'require_escalated', justification: 'May I?' },
  ],
  copilot: ['bash', { command: 'touch made', description: 'Make a file' }],
  gemini: ['run_shell_command', { command: 'touch made' }],
};
const COMPACT = { claude: '/compact', codex: '/compact', copilot: '/compact', gemini: '/compress' };
const COMPACTED = /[Cc]ompacted|Compaction completed|compressed|[Cc]ompression (was|did)/;

test.each(Object.keys(GUARDED_STEP))(
  '%s, from Accept and Start on, receives news and reports through its hooks',
  async (product) => {
    const desk = await createDeskWithAgents([product]);
    const installed = { agent: requireAgent(product), program: product };
    const waitForStatus = (status) => expect.poll(() => fetchLaneStatus(desk, 'coder')).toBe(status);
    const getLane = async () => (await desk.person.list('lanes')).items[0];
    await desk.person.call('handoff_send', createBrief(['coder']));
    await desk.person.call('reserve', { id: 'H-1', newConnection: true });

    const agent = await desk.start(product, {
      launch: createLaunchCommand(desk.machine, installed, 'coder', 'H-1'),
    });
    expect(await agent.waitForRequest()).toContain('handoff_take with id H-1 and lane coder');
    // From the first reply on, because Copilot CLI writes its transcript some time after a hook has read it.
    const usage = { tokens: 40_000 };
    expect(await agent.call('handoff_take', { id: 'H-1', lane: 'coder' }, usage)).toContain(
      'Make short links expire',
    );

    await agent.callOwnTool(...GUARDED_STEP[product], usage);
    await waitForStatus('needs-you');
    await desk.person.call('rebrief', { id: 'H-1', note: 'Use UTC.' });
    await agent.pressUntil(['Enter'], () => existsSync(desk.path('made')));
    expect(await agent.waitForRequest()).toContain('Use UTC.');
    await waitForStatus('working');

    await agent.endTurn('I will stop here.', usage);
    expect(await agent.waitForRequest()).toContain('H-1 is still active');
    await agent.endTurn('Stopped for good.', usage);
    await agent.waitForText('Stopped for good.');
    await expect.poll(async () => (await getLane()).observed.tokens).toBe(40_001);

    if (product === 'codex') await waitForStatus('waiting');
    await agent.type(COMPACT[product]);
    await agent.waitForText(COMPACTED);
    // Gemini CLI's /compress runs in the background.
    if (product === 'gemini')
      await expect.poll(async () => (await getLane()).observed.tokens).toBeLessThan(40_000);
    await agent.type('Go on.');
    expect(await agent.waitForRequest()).toMatch(/Go on\./);
    expect(agent.requests.at(-1).whole).toContain('Your current brief, H-1');
    await agent.endTurn('Going on.');
    await agent.waitForText('Going on.');

    if (product === 'codex') await waitForStatus('waiting');
    // After /quit, Codex's background server keeps the conversation. Gemini CLI can refuse the command here.
    if (product === 'codex' || product === 'gemini') return;
    await agent.type(product === 'claude' ? '/exit' : '/quit');
    await agent.waitForExit();
    await waitForStatus('ended');

    await desk.person.call('rebrief', { id: 'H-1', note: 'Use local time.' });
    const launch = createResumeCommand(desk.machine, installed, (await getLane()).conversation);
    const resumed = await desk.start(product, { launch });
    await resumed.waitForText('Going on.');
    await resumed.type('Where were we?');
    await resumed.waitForRequest();
    const deskMessages = resumed.requests[0].whole.match(/Handoff Desk \(the handoffs tools\)[^]{0,1500}/g);
    expect(deskMessages?.at(-1)).toMatch(/coder joined[^]*Use local time\./);
  },
);

test.each(['claude', 'copilot'])('%s shows as limited when its quota is used up', async (product) => {
  const desk = await createDeskWithAgents([product]);
  const agent = await desk.start(product);
  await agent.call('join', { lane: 'coder' });
  await agent.hitLimit();
  await expect.poll(() => fetchLaneStatus(desk, 'coder')).toBe('limited');
});
