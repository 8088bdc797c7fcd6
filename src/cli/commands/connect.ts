import { dirname } from 'node:path';
import { Option } from 'commander';
import {
  type Agent,
  requireAgent,
  AGENTS,
  applyConnect,
  readAgentConnection,
  describeSwitches,
  detectAgents,
  applyDisconnect,
  FIRST_PROMPT,
  type ConnectOutcome,
  planConnect,
  formatChangePreview,
  type Scope,
  type ConnectTarget,
  getCurrentMachine,
} from '../../agents/index.ts';
import { DeskError } from '../../protocol/errors.ts';
import { resolveLocation } from '../../workspace/location.ts';
import type { AddCommands, CliContext } from '../context.ts';
import { promptYesNo, isInteractive, printText } from '../terminal.ts';

interface ConnectFlags {
  scope: Scope;
  yes?: boolean;
  preApprove?: boolean;
  agentsMd?: boolean;
  dryRun?: boolean;
}

const AGENT_NAMES = AGENTS.map(({ id }) => id).join(', ');

export function createConnectTarget({ program }: CliContext): ConnectTarget {
  const { worktree, gitDir } = resolveLocation(process.cwd());
  return { machine: getCurrentMachine(), programDirectory: dirname(program), root: gitDir && worktree };
}

async function selectAgents(target: ConnectTarget, names: string[]): Promise<Agent[]> {
  if (names.length > 0) return [...new Set(names.map(requireAgent))];
  const installed = await detectAgents(target.machine);
  if (installed.length > 0) return installed.map(({ agent }) => agent);
  throw new DeskError('not_found', `No agent was found on this machine. Name one of: ${AGENT_NAMES}.`);
}

function failOnProblems({ problems }: ConnectOutcome): void {
  if (problems.length > 0) throw new DeskError('invalid', problems.map(({ message }) => message).join('\n'));
}

async function reportConnected(target: ConnectTarget, agents: Agent[]): Promise<void> {
  let isAnyUsable = false;
  for (const agent of agents) {
    const connection = await readAgentConnection(target, agent);
    const isNew = connection.state === 'restart-needed';
    const next = isNew ? ['Restart it if it is running.', agent.afterConnect ?? ''] : [];
    printText(
      [describeSwitches(agent, connection) ?? `${agent.title} is connected.`, ...next].join(' ').trimEnd(),
    );
    if (connection.state === 'disabled') process.exitCode = 1;
    else isAnyUsable = true;
  }
  if (isAnyUsable) printText(`A first prompt to try: ${FIRST_PROMPT}`);
}

async function runConnect(target: ConnectTarget, names: string[], flags: ConnectFlags): Promise<void> {
  const agents = await selectAgents(target, names);
  const shouldPrompt = !flags.yes && !flags.dryRun && isInteractive();
  const resolveOption = async (flag: boolean | undefined, question: string) =>
    flag ?? (shouldPrompt && (await promptYesNo(question)));
  const options = {
    scope: flags.scope,
    preApprove: await resolveOption(
      flags.preApprove,
      "Let agents use the desk's tools without asking each time?",
    ),
    instructions: await resolveOption(
      target.root === undefined ? (flags.agentsMd ?? false) : flags.agentsMd,
      "Add a short section on handoffs to this repository's AGENTS.md?",
    ),
  };
  const plan = await planConnect(target, agents, options);
  if (plan.changes.length > 0) printText(formatChangePreview(plan.changes));
  if (flags.dryRun && plan.blockedChanges.length > 0) printText(formatChangePreview(plan.blockedChanges));
  if (flags.dryRun) return failOnProblems(plan);
  // Before the question, so that the answer is given knowing which agents are left out.
  if (shouldPrompt && plan.changes.length > 0) for (const { message } of plan.problems) printText(message);
  if (plan.changes.length > 0 && !flags.yes && !(shouldPrompt && (await promptYesNo('Write these changes?'))))
    throw new DeskError('conflict', `Nothing was changed.${shouldPrompt ? '' : ' Add --yes to write this.'}`);

  const outcome = await applyConnect(target, agents, options);
  const failed = outcome.problems.map(({ agent }) => agent);
  await reportConnected(
    target,
    agents.filter((agent) => !failed.includes(agent)),
  );
  failOnProblems(outcome);
}

async function runDisconnect(target: ConnectTarget, names: string[]): Promise<void> {
  const outcome = await applyDisconnect(target, [...new Set(names.map(requireAgent))]);
  for (const { path, after } of outcome.changes)
    printText(`${after === undefined ? 'Removed' : 'Edited'} ${path}`);
  failOnProblems(outcome);
  if (outcome.changes.length === 0) printText('Nothing was connected.');
}

export const addConnectCommands: AddCommands = (cli, context) => {
  cli
    .command('connect')
    .description("give agents the desk's tools and hooks")
    .argument('[agents...]', `${AGENT_NAMES} (default: all that are installed)`)
    .addOption(
      new Option('--scope <scope>', 'for every repository, or in files of this one')
        .choices(['user', 'project'])
        .default('user'),
    )
    .option('--pre-approve', "let them use the desk's tools without asking each time")
    .option('--agents-md', "add a short marked section to this repository's AGENTS.md")
    .option('--dry-run', 'only show what would be written')
    .option('-y, --yes', 'ask nothing')
    .action((names: string[], flags: ConnectFlags) => runConnect(createConnectTarget(context), names, flags));

  // Listed for its help. main.ts runs it, without loading the other commands.
  cli
    .command('hook <agent> <event>')
    .description("what an agent's hooks run; it reads their JSON on standard input");

  cli
    .command('disconnect')
    .description('take out what connect added')
    .argument('<agents...>', AGENT_NAMES)
    // It asks nothing, but scripts pass it the flags that they passed to connect.
    .addOption(new Option('-y, --yes').hideHelp())
    .addOption(new Option('--scope <scope>').hideHelp())
    .action((names: string[]) => runDisconnect(createConnectTarget(context), names));
};
