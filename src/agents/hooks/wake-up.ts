import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DeskClient } from '../../client/client.ts';
import { hasErrorCode } from '../../common/errors.ts';
import { getUserDirectory } from '../../protocol/user-directory.ts';
import { findInstalledAgent } from '../detection.ts';
import { toSpawnCommand, getCurrentMachine } from '../machine.ts';
import { WAKE_TIMEOUT_SECONDS } from '../product.ts';
import type { Agent } from '../products/index.ts';
import type { HookPayload } from './payload.ts';

/** It arrives as if the person had typed it, so it holds nothing that an agent wrote. */
const WAKE_MESSAGE =
  'Handoff Desk has news for your lane. Act on it. If it is not shown here, call the handoffs tool wait.';
const POLL_INTERVAL_MS = 1000;
const RETRY_DELAY_MS = 10_000;

/** The agent's process. On Windows a shell stands in between, and only the agent's own end hook tells. */
function getAgentPid(payload: HookPayload): number | undefined {
  const pid = payload['agent_pid'];
  return process.platform !== 'win32' && typeof pid === 'number' ? pid : undefined;
}

function hasExited(pid: number | undefined): boolean {
  try {
    return pid !== undefined && !process.kill(pid, 0);
  } catch (error) {
    return hasErrorCode(error, 'ESRCH');
  }
}

/** For an agent whose hooks cannot wait in the background: a process that outlives the stop hook. */
export async function spawnIdleWaiter(program: string, agent: Agent, payload: HookPayload): Promise<void> {
  const waiter = spawn(process.execPath, [program, 'hook', agent.id, 'idle'], {
    // Not the repository, which Windows could then neither move nor delete.
    cwd: getUserDirectory(),
    detached: true,
    windowsHide: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(waiter, 'spawn');
  waiter.unref();
  await once(waiter.stdin.end(JSON.stringify(payload)), 'finish');
}

/** Returns the news to wake with, or undefined when the conversation has gone on by itself or ended. */
async function waitForNews(desk: DeskClient, conversation: string, delivers: boolean, signal: AbortSignal) {
  const waiter = randomUUID();
  let isFirst = true;
  while (!signal.aborted && desk.deskExists) {
    try {
      const reply = await desk.call('hook_idle', { conversation, waiter, isFirst, delivers }, { signal });
      if (reply.outcome !== 'again') return reply.outcome === 'wake' ? reply.text : undefined;
      isFirst = false;
    } catch {
      // The agent was told that it will be woken, so a full disk or an unreachable team server is retried.
      await sleep(RETRY_DELAY_MS, undefined, { signal }).catch(() => {});
    }
  }
  return undefined;
}

async function sendWakeMessage(agent: Agent, args: string[]): Promise<void> {
  const program = (await findInstalledAgent(getCurrentMachine(), agent))?.program;
  if (program === undefined) return;
  const command = toSpawnCommand(getCurrentMachine(), program, args);
  await once(spawn(command.command, command.args, { stdio: 'ignore', windowsHide: true }), 'exit');
}

export async function wakeAgentOnNews(
  desk: DeskClient,
  agent: Agent,
  conversation: string,
  payload: HookPayload,
) {
  const getWakeArgs = agent.hooks.waking?.args;
  const pid = getAgentPid(payload);
  const deadline = Date.now() + WAKE_TIMEOUT_SECONDS * 1000;
  const controller = new AbortController();
  const pollTimer = setInterval(
    () => (hasExited(pid) || Date.now() > deadline) && controller.abort(),
    POLL_INTERVAL_MS,
  );
  const text = await waitForNews(desk, conversation, !getWakeArgs, controller.signal);
  clearInterval(pollTimer);

  if (hasExited(pid) && controller.signal.aborted) await desk.call('hook', { conversation, moment: 'end' });
  else if (text !== undefined && getWakeArgs)
    await sendWakeMessage(agent, getWakeArgs(conversation, WAKE_MESSAGE));
  else if (text) {
    process.stderr.write(`${text}\n`);
    process.exitCode = 2;
  }
}
