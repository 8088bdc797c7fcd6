import { existsSync } from 'node:fs';
import { readThresholds } from '../../protocol/caller.ts';
import type { HookPhase } from '../../protocol/hook-phases.ts';
import { MCP_SERVER_NAME } from '../../protocol/lanes.ts';
import type { Hooks } from '../product.ts';
import { type Agent, AGENTS } from '../products/index.ts';
import { tryParseJson, findStringField } from '../untyped-json.ts';
import { saveLastMessage, markConversation, readConversationDirectory } from './markers.ts';
import { type HookPayload, extractReplyLines } from './payload.ts';
import { readContextTokenCount } from './transcript.ts';

/** The longest time that a hook blocks its agent, whatever the state of the desk. */
const HOOK_TIMEOUT_MS = 15_000;

async function readPayload(): Promise<HookPayload> {
  // Read first: if the agent ends while its hook is at work, another process becomes the parent.
  const parent = { agent_pid: process.ppid };
  let text = '';
  process.stdin.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
  await new Promise((resolve, reject) => process.stdin.on('end', resolve).on('error', reject));
  // Trimming also drops the byte order mark that Cursor sends on Windows.
  return { ...parent, ...Object.fromEntries(Object.entries(tryParseJson(text.trimStart()) ?? {})) };
}

function resolvePhase(hooks: Hooks, event: string, payload: HookPayload): HookPhase | undefined {
  if (hooks.shouldIgnore?.(event, payload, process.env)) return undefined;
  const phase = event === 'idle' ? event : hooks.events[event];
  // A subagent shares its parent's id, and must not be given the parent's news.
  const isSubagentEvent = findStringField(payload, 'agent_id') !== undefined && phase !== 'permission';
  return isSubagentEvent ? phase && 'busy' : phase;
}

/** Returns the hook's output. `cancelTimeout` is called by a hook that is meant to wait. */
async function handleHook(
  program: string,
  agent: Agent,
  event: string,
  cancelTimeout: () => void,
): Promise<unknown> {
  const { env } = process;
  const { hooks } = agent;
  const payload = await readPayload();
  const phase = resolvePhase(hooks, event, payload);
  const conversation = findStringField(payload, 'conversation_id', 'session_id', 'sessionId');
  if (!phase || !conversation) return undefined;

  const tool = phase === 'step' ? findStringField(payload, 'tool_name', 'toolName') : undefined;
  const calledDesk = tool?.includes(hooks.toolNameFragment ?? MCP_SERVER_NAME);
  const defaultLane = phase === 'start' || phase === 'compact' ? env['HANDOFF_DESK_LANE'] : undefined;
  const markedDirectory = readConversationDirectory(conversation);
  if (!markedDirectory && !calledDesk && !defaultLane) return undefined;

  const { DeskClient } = await import('../../client/client.ts');
  // The marked worktree may have been moved since.
  const markedWorktree = markedDirectory && existsSync(markedDirectory) ? markedDirectory : undefined;
  const cwd =
    markedWorktree ??
    hooks.getStartDirectory?.(payload, env) ??
    findStringField(payload, 'cwd') ??
    process.cwd();
  const caller = { via: 'hook', product: agent.id, defaultLane, thresholds: readThresholds(env) };
  const desk = new DeskClient({ cwd, role: 'agent', program, caller });
  if (!desk.deskExists) return undefined;
  const canWake = hooks.waking?.isPossible(payload, env) ?? false;
  if (phase === 'idle') {
    cancelTimeout();
    return canWake
      ? (await import('./wake-up.ts')).wakeAgentOnNews(desk, agent, conversation, payload)
      : undefined;
  }

  const transcript = findStringField(payload, 'transcript_path', 'transcriptPath');
  const isMeasured = phase === 'step' || phase === 'stop';
  // Before the call, which is what makes the editor look again.
  const lastMessage =
    markedDirectory &&
    phase === 'stop' &&
    findStringField(payload, 'last_assistant_message', 'prompt_response');
  if (lastMessage) saveLastMessage(conversation, lastMessage);
  const { lane, text } = await desk.call('hook', {
    conversation,
    moment: phase,
    canWake,
    tokens:
      isMeasured && hooks.getTokenCount ? readContextTokenCount(transcript, hooks.getTokenCount) : undefined,
    ...(calledDesk && { tool, reply: extractReplyLines(payload) }),
  });
  if (lane !== null && (!markedWorktree || phase === 'start')) markConversation(conversation, desk.worktree);
  if (text) return hooks.output(phase, text, event, payload);
  if (phase === 'stop' && lane !== null && canWake && hooks.waking?.args)
    await (await import('./wake-up.ts')).spawnIdleWaiter(program, agent, payload);
  return undefined;
}

/** `hook AGENT EVENT`. Whatever goes wrong, it prints nothing and succeeds. */
export async function runHook(program: string, [id, event = '']: string[]): Promise<void> {
  const agent = AGENTS.find((candidate) => candidate.id === id);
  if (!agent) return;
  const timeout = setTimeout(() => process.exit(0), HOOK_TIMEOUT_MS);
  const cancelTimeout = () => clearTimeout(timeout);
  const output = await handleHook(program, agent, event, cancelTimeout).catch(() => undefined);
  cancelTimeout();
  if (output) process.stdout.on('error', () => {}).write(`${JSON.stringify(output)}\n`);
}
