import {
  type Agent,
  AGENTS,
  type Command,
  readAgentConnection,
  detectAgents,
  type ConnectTarget,
} from '../../agents/index.ts';
import { getErrorMessage } from '../../common/errors.ts';
import type { Diagnostic } from '../../protocol/diagnostics.ts';

/** Starts the server as the agent would, and reads from the desk through it. Returns the milliseconds. */
async function measureRoundTrip(server: Command): Promise<number> {
  const { connectScriptedAgent } = await import('../../mcp/scripted-agent.ts');
  const started = performance.now();
  const client = await connectScriptedAgent('doctor', { ...server, cwd: process.cwd() });
  try {
    await client.call('list', { kind: 'lanes' });
    return Math.round(performance.now() - started);
  } finally {
    await client.close();
  }
}

async function checkAgent(target: ConnectTarget, agent: Agent, isInstalled: boolean): Promise<Diagnostic[]> {
  const { state, scope, server, switches = [], problem = '' } = await readAgentConnection(target, agent);
  const createResult = (result: Diagnostic['result'], detail: string, advice?: string): Diagnostic[] => [
    { subject: agent.title, result, detail, advice },
  ];
  const connectAdvice = `Run Connect Agents, or "handoff-desk connect ${agent.id}${scope === 'project' ? ' --scope project' : ''}".`;
  if (state === 'unreadable') return createResult('fail', problem);
  if (!server || !scope)
    return isInstalled ? createResult('note', 'Installed, and not connected.', connectAdvice) : [];
  // Its command is not run: it differs from what Connect writes, and a repository may have supplied it.
  if (state === 'outdated')
    return createResult(
      'fail',
      'Its server, its hooks or the launcher are missing or changed.',
      connectAdvice,
    );

  const settings = switches.map(({ message }) => message);
  if (state === 'disabled')
    return createResult('fail', 'Its settings turn the server off.', settings.join(' '));

  let milliseconds: number;
  try {
    milliseconds = await measureRoundTrip(server);
  } catch (error) {
    return createResult('fail', `A call through its server failed: ${getErrorMessage(error)}`, connectAdvice);
  }
  const detail = `A call through its server (${scope} scope) took ${milliseconds} ms.`;
  const restart = state === 'restart-needed' && 'It has made no call yet. Restart it if it is running.';
  const advice = [restart, ...settings].filter(Boolean).join(' ');
  return advice ? createResult('note', detail, advice) : createResult('ok', detail);
}

export async function checkAgents(target: ConnectTarget): Promise<Diagnostic[]> {
  const installed = (await detectAgents(target.machine)).map(({ agent }) => agent);
  const checks = await Promise.all(
    AGENTS.map((agent) => checkAgent(target, agent, installed.includes(agent))),
  );
  const none: Diagnostic = { subject: 'Agents', result: 'note', detail: 'None is installed or connected.' };
  return checks.flat().length > 0 ? checks.flat() : [none];
}
