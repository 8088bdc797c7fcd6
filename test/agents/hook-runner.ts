import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { DeskClient } from '../../src/client/index.ts';
import { program } from '../support/desk.ts';

/** Runs the built hook command as an agent does. */
export async function runHook(args, input, { cwd, env = {} }) {
  const hook = spawn(process.execPath, [program, 'hook', ...args], { cwd, env: { ...process.env, ...env } });
  onTestFinished(() => void hook.kill());
  hook.stdin.on('error', () => {}).end(typeof input === 'string' ? input : JSON.stringify(input));
  const [stdout, stderr, [code]] = await Promise.all([
    text(hook.stdout),
    text(hook.stderr),
    once(hook, 'exit'),
  ]);
  return { code, stdout, stderr };
}

export const EMPTY_HOOK_RESULT = { code: 0, stdout: '', stderr: '' };
export const INTERACTIVE_ENV = { CLAUDE_CODE_ENTRYPOINT: 'cli' };

/** A Claude Code conversation with a connection of its own. Its hooks get what the real program sends. */
export function createConversation(desk, env = {}) {
  const id = randomUUID();
  const caller = { connection: randomUUID(), product: 'claude' };
  const client = new DeskClient({ cwd: desk.root, role: 'agent', program, caller });
  const run = (event, fields = {}) =>
    runHook(['claude', event], { session_id: id, cwd: desk.root, ...fields }, { cwd: desk.root, env });

  /** Returns the text that the hook adds. */
  async function hook(event, fields = {}) {
    const { code, stdout, stderr } = await run(event, fields);
    expect([code, stderr]).toEqual([0, '']);
    const output = stdout && JSON.parse(stdout);
    return output && (event === 'Stop' ? output.reason : output.hookSpecificOutput.additionalContext);
  }

  return {
    id,
    run,
    hook,
    step: (fields = {}) => hook('PostToolUse', { tool_name: 'Bash', tool_response: {}, ...fields }),
    /** A desk tool's reply, then what the hook adds to it. */
    async call(tool, input = {}) {
      const reply = await client.text(tool, input);
      const fields = { tool_name: `mcp__handoffs__${tool}`, tool_response: [{ type: 'text', text: reply }] };
      return `${reply}\n${await hook('PostToolUse', fields)}`;
    },
  };
}

export const fetchLaneStatus = async (desk, lane) =>
  (await desk.person.list('lanes', { of: lane })).items[0].status;
