import { spawnSync } from 'node:child_process';
import type { Continuation } from '../../agents/continuation.ts';
import {
  requireAgent,
  detectAgents,
  formatLaunchPrompt,
  createLaunchCommand,
  getCurrentMachine,
} from '../../agents/index.ts';
import { getAgentVariables } from '../../agents/launch.ts';
import type { DraftBrief } from '../../agents/transcripts/draft.ts';
import type { RecentConversation } from '../../agents/transcripts/recent.ts';
import { joinLines, formatList, truncateToLine, formatCount } from '../../common/text.ts';
import { formatShortDuration } from '../../common/time.ts';
import { DeskError } from '../../protocol/errors.ts';
import { resolveLocation } from '../../workspace/location.ts';
import { type AddCommands, type CliContext, createCliClient } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { isInteractive, printText, printJson, withProgress } from '../terminal.ts';

interface ContinueFlags extends Partial<DraftBrief> {
  in?: string;
  lane?: string;
  preview?: boolean;
  start: boolean;
  json?: boolean;
  all?: boolean;
}

/** The end of an id, because Codex's ids begin with the time. */
const formatShortId = ({ id }: RecentConversation) => id.slice(-8);

function formatConversation(conversation: RecentConversation): string {
  const { product, updatedAt, title, stoppedBy } = conversation;
  const stop = stoppedBy ? ` [${truncateToLine(stoppedBy, 60)}]` : '';
  return `${formatShortId(conversation)} ${product}, ${formatShortDuration(Date.now() - updatedAt)} ago: ${truncateToLine(title, 80)}${stop}`;
}

function selectConversation(recent: RecentConversation[], raw: string): RecentConversation {
  const query = raw.trim().toLowerCase();
  const latest = recent.find(({ product }) => query === 'last' || query === product);
  const matches = latest
    ? [latest]
    : recent.filter(({ id }) => query.length >= 4 && id.toLowerCase().includes(query));
  if (matches[0] && matches.length === 1) return matches[0];
  const quantity = matches.length === 0 ? 'no' : 'more than one';
  throw new DeskError(
    'not_found',
    `"${truncateToLine(raw, 60)}" names ${quantity} recent conversation of this repository. Run continue alone to list them, and add --all for older ones.`,
  );
}

function formatPreview(
  { uncommitted, textTokens, worktree, notices }: Continuation,
  brief: DraftBrief,
): string {
  return joinLines(
    ...Object.entries(brief).map(([part, text]) => `${part.toUpperCase()}\n${text}\n`),
    `Stored with it: the conversation (${formatCount(textTokens, 'token')}; --preview prints it).`,
    uncommitted.length > 0 && `And the uncommitted diff in ${worktree}: ${formatList(uncommitted, 20)}.`,
    ...notices,
  );
}

async function runContinue(
  context: CliContext,
  raw: string | undefined,
  flags: ContinueFlags,
): Promise<void> {
  const { in: product, lane, preview, start, json, all, ...edits } = flags;
  const { listRecentConversations } = await import('../../agents/transcripts/recent.ts');
  const { findUnusedLaneName, prepareContinuation, storeContinuation } =
    await import('../../agents/continuation.ts');
  const machine = getCurrentMachine();
  const limit = all ? Infinity : undefined;
  const { items: recent, hasMore } = await listRecentConversations(
    machine,
    resolveLocation(process.cwd()).root,
    limit,
  );
  if (raw === undefined && product === undefined && !preview) {
    if (hasMore) process.stderr.write('These are the latest. Add --all for the rest.\n');
    if (json) return printJson(recent);
    return printText(
      recent.map(formatConversation).join('\n') ||
        'This repository has no Claude Code or Codex conversation.',
    );
  }
  const agent = product === undefined ? undefined : requireAgent(product);
  const prepared = await withProgress('Reading the conversation', () =>
    prepareContinuation(createCliClient(context), selectConversation(recent, raw ?? 'last')),
  );
  const brief = { ...prepared.brief, ...edits };
  if (preview)
    return json
      ? printJson({ ...prepared, brief })
      : printText(`${formatPreview(prepared, brief)}\n\n${prepared.text}`);
  if (!agent)
    throw new DeskError('invalid', 'Say which agent carries on, as in --in codex, or add --preview.');

  const desk = await confirmAsPerson(context, `Continue in ${agent.title}?`, () =>
    formatPreview(prepared, brief),
  );
  const { data, text } = await withProgress('Storing it', async () =>
    storeContinuation(desk, prepared, brief, lane ?? (await findUnusedLaneName(desk, agent.id))),
  );
  if (json) return printJson(data);
  printText(text);
  const installed = start && isInteractive() ? await detectAgents(machine) : [];
  const startable = installed.find(
    (candidate) => candidate.agent === agent && candidate.program !== undefined,
  );
  if (!startable)
    return printText(
      `Start ${agent.title} in ${prepared.worktree} with: ${formatLaunchPrompt(data.to, data.id)}`,
    );
  await desk.call('reserve', { id: data.id, newConnection: true });
  const { command, args } = createLaunchCommand(machine, startable, data.to, data.id);
  const env = { ...process.env, ...getAgentVariables(machine) };
  const { status, error } = spawnSync(command, args, { cwd: prepared.worktree, env, stdio: 'inherit' });
  if (error) throw error;
  process.exitCode = status ?? 1;
}

export const addContinueCommand: AddCommands = (cli, context) => {
  const command = cli
    .command('continue')
    .description(
      "list this repository's Claude Code and Codex conversations, or continue one in another agent",
    )
    .argument('[conversation]', 'an id from the list, or last, claude or codex for the latest')
    .option('--in <agent>', 'the agent that carries on')
    .option('--lane <name>', "its lane, if not a new one with the agent's name")
    .option('--preview', 'print the draft and all that would be stored, and store nothing')
    .option('--no-start', 'print the prompt instead of starting the agent')
    .option('--all', 'look at every conversation, not only the latest')
    .option('--json', 'for scripts; starts no agent');
  for (const part of ['objective', 'output', 'sources', 'boundaries', 'note'])
    command.option(`--${part} <text>`, `replaces the draft's ${part}`);
  command.action((raw: string | undefined, flags: ContinueFlags) => runContinue(context, raw, flags));
};
