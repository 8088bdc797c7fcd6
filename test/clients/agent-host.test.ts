// VS Code's Agent Host needs an account, so this drives the Copilot runtime that it ships, with the options that it sets.
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createServerCommand } from '../../src/agents/launcher-script.ts';
import { installLauncher } from '../../src/agents/launcher.ts';
import { EDITOR_LABEL_VARIABLE } from '../../src/protocol/caller.ts';
import { createBrief, createTestDesk, program } from '../support/desk.ts';
import { startScriptedModel } from './harness/model.ts';

test("the Copilot runtime in VS Code's Agent Host completes a handoff as Copilot chat", async () => {
  const packages = join(process.env['EDITOR_ENTRY'], '../../../lib/vscode/node_modules/@github');
  const { approveAll, CopilotClient, RuntimeConnection } = await import(
    join(packages, 'copilot-sdk/dist/index.js')
  );
  const platform = `${process.platform}-${process.arch}`;
  const path = join(packages, `copilot-sdk-${platform}/prebuilds/${platform}/copilot-runtime`);

  const desk = createTestDesk();
  await desk.person.call('handoff_send', createBrief('copilot'));
  const model = await startScriptedModel();
  const proxy = { HTTPS_PROXY: model.url, HTTP_PROXY: model.url, NO_PROXY: '127.0.0.1' };
  const env = {
    HOME: homedir(),
    PATH: '/usr/bin:/bin',
    DO_NOT_TRACK: '1',
    COPILOT_OFFLINE: 'true',
    ...proxy,
  };
  const machine = { platform: process.platform, home: homedir(), env };
  await installLauncher(machine, { programDirectory: dirname(program) });

  const clientName = 'vscode-agent-host';
  const connection = RuntimeConnection.forStdio({ path });
  const client = new CopilotClient({ useLoggedInUser: false, connection, env });
  onTestFinished(() => client.forceStop());
  const server = {
    ...createServerCommand(machine, 'user'),
    cwd: desk.root,
    env: { [EDITOR_LABEL_VARIABLE]: 'handoffs' },
  };
  const session = await client.createSession({
    clientName,
    streaming: true,
    workingDirectory: desk.root,
    model: 'gpt-4.1',
    provider: { type: 'openai', baseUrl: `${model.url}/v1`, apiKey: 'made-up' },
    onPermissionRequest: approveAll,
    mcpServers: { handoffs: { type: 'local', ...server, tools: ['*'] } },
  });
  await session.send({ prompt: 'Go.' });

  expect(await model.call('handoff_take')).toContain('H-1 taken by copilot');
  await model.call('handoff_return', { id: 'H-1', status: 'done', summary: 'Links expire.' });
  await model.endTurn('Done.');
  expect(await desk.person.text('get', { id: 'H-1' })).toContain('Links expire.');
  expect((await desk.person.list('lanes')).items).toMatchObject([{ id: 'copilot', product: 'copilot-chat' }]);
});
