import { fork } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { DeskClient } from '../../src/client/index.ts';
import { createTestDesk, program } from '../support/desk.ts';

test('the relay that Windows uses reports a serving host and exits, so the host has no parent', async () => {
  const { root } = createTestDesk();
  const relay = fork(program, ['relay-host', root], { execArgv: [] });
  const [[report], [exitCode]] = await Promise.all([once(relay, 'message'), once(relay, 'exit')]);
  expect({ report, exitCode }).toEqual({ report: {}, exitCode: 0 });
  // Without `program`, this client cannot start a host of its own.
  expect((await new DeskClient({ cwd: root, role: 'person' }).list('lanes')).items).toEqual([]);
});
