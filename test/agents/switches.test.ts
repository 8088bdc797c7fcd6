import { homedir } from 'node:os';
import { expect, test } from 'vitest';
import { requireAgent, applyConnect, readAgentConnection } from '../../src/agents/index.ts';
import { createTestDesk } from '../support/desk.ts';
import { createTestTarget, readTree } from './connect-target.ts';
import { applySettings, SWITCH_CASES } from './switch-cases.ts';

async function connectWithSettings(product, files) {
  const [target, agent] = [createTestTarget(), requireAgent(product)];
  await applyConnect(target, [agent]);
  applySettings(target.machine.home, target.root, files);
  const before = readTree(target.machine.home);
  await applyConnect(target, [agent]);
  expect(readTree(target.machine.home), "Connect leaves the user's settings").toEqual(before);
  const { state, switches } = await readAgentConnection(target, agent);
  return { state, switches: switches.filter(({ disables }) => disables !== 'approval') };
}

test.each(SWITCH_CASES)(
  '%s: the setting that turns the server off is %s (%#)',
  async (product, key, files) => {
    expect(await connectWithSettings(product, files)).toEqual(
      key
        ? {
            state: 'disabled',
            switches: [{ disables: 'server', message: expect.stringContaining(key) }],
          }
        : { state: 'restart-needed', switches: [] },
    );
  },
);

test.each([
  ['claude', 'hooks', { '.claude/settings.local.json': { disableAllHooks: true } }],
  ['codex', 'hooks', { '~/.codex/config.toml': { features: { hooks: false } } }],
  ['codex', 'tools', { '~/.codex/config.toml': { mcp_servers: { handoffs: { disabled_tools: ['wait'] } } } }],
  ['copilot', 'hooks', { '~/.copilot/settings.json': { disableAllHooks: true } }],
  ['gemini', 'hooks', { '~/.gemini/settings.json': { hooksConfig: { disabled: ['handoff-desk'] } } }],
  ['gemini', 'tools', { '~/.gemini/settings.json': { mcpServers: { handoffs: { includeTools: ['get'] } } } }],
])('%s stays connected with its %s turned off', async (product, disables, files) => {
  expect(await connectWithSettings(product, files)).toMatchObject({
    state: 'restart-needed',
    switches: [{ disables }],
  });
});

test('connect and doctor name the setting and fail, until it is changed', async () => {
  const desk = createTestDesk();
  const setAllowed = (...allowed) =>
    applySettings(homedir(), desk.root, { '~/.gemini/settings.json': { mcp: { allowed } } });
  setAllowed('docs');
  const stdout = expect.stringContaining(
    `mcp.allowed in ${homedir()}/.gemini/settings.json turns the handoffs server off. Add "handoffs" to it.`,
  );
  expect(await desk.cli(['connect', 'gemini', '--yes'])).toMatchObject({ code: 1, stdout });
  expect(await desk.cli(['doctor'])).toMatchObject({ code: 1, stdout });
  setAllowed('docs', 'handoffs');
  expect((await desk.cli(['doctor'])).code).toBe(0);
});
