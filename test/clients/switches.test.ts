import { expect, test } from 'vitest';
import { applySettings, SWITCH_CASES } from '../agents/switch-cases.ts';
import { createDeskWithAgents } from './harness/index.ts';

test.each(SWITCH_CASES)(
  '%s: the setting that turns the server off is %s (%#)',
  async (product, key, files) => {
    const desk = await createDeskWithAgents([product]);
    applySettings(desk.home, desk.root, files);
    const agent = await desk.start(product, { headless: true });
    await agent.waitForRequest();
    if (key) expect(agent.requests[0].whole).not.toContain('handoff_send');
    else expect(await agent.call('join')).toContain('joined');
    await agent.endTurn('Done.');
    expect(await agent.waitForExit()).toBe(0);
  },
);
