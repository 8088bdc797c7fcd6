import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getLauncherPath } from '../../src/agents/launcher-script.ts';
import { createBrief, createScratchDirectory } from '../support/desk.ts';
import { createDeskWithAgents } from './harness/index.ts';

/** Wraps the launcher so that it copies each bridge's input to a file. Returns a function that reads the messages. */
function recordRequests(machine) {
  const [launcher, log] = [getLauncherPath(machine), join(createScratchDirectory(), 'requests.jsonl')];
  renameSync(launcher, `${launcher}-real`);
  const script = `#!/bin/bash\n[ "$1" = mcp ] && exec < <(tee -a '${log}')\nexec "$0-real" "$@"\n`;
  writeFileSync(launcher, script, { mode: 0o700 });
  return () =>
    readFileSync(log, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
}

test.each([
  ['claude', '2026-07-28'],
  ['codex', '2026-07-28'],
  ['copilot', '2026-07-28'],
  ['gemini', '2025-11-25'],
])('%s completes a handoff on protocol %s', async (product, expected) => {
  const desk = await createDeskWithAgents([product]);
  const readRequests = recordRequests(desk.machine);
  await desk.person.call('handoff_send', createBrief(product));
  const agent = await desk.start(product, { headless: true });
  expect(await agent.call('handoff_take')).toContain(`H-1 taken by ${product} `);
  await agent.call('handoff_return', { id: 'H-1', status: 'done', summary: 'Done.' });
  await agent.endTurn('Returned.');
  expect(await agent.waitForExit()).toBe(0);
  expect((await desk.person.get('handoffs', 'H-1')).status).toBe('done');

  const findParams = (name) => readRequests().findLast(({ method }) => method === name)?.params;
  const perRequest = findParams('tools/call')._meta?.['io.modelcontextprotocol/protocolVersion'];
  expect(perRequest ?? findParams('initialize').protocolVersion).toBe(expected);
});
