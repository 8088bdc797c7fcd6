import { Command } from 'commander';
import { getErrorMessage } from '../common/errors.ts';
import { VERSION } from '../common/version.ts';
import { restrictAgentShell } from './agent-shell.ts';
import { addCommentCommands } from './commands/comments.ts';
import { addConnectCommands } from './commands/connect.ts';
import { addContinueCommand } from './commands/continue.ts';
import { addDecisionCommands } from './commands/decide.ts';
import { addDemoCommand } from './commands/demo.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addLaneCommands } from './commands/lane.ts';
import { addMergeCommand } from './commands/merge.ts';
import { addOpenWorkCommand } from './commands/open-work.ts';
import { addReadCommands } from './commands/read.ts';
import { addRuleCommands } from './commands/rules.ts';
import { addScheduleCommands } from './commands/schedule.ts';
import { addServeCommands } from './commands/serve.ts';
import { addTeamCommands } from './commands/team.ts';
import { addTransferCommands } from './commands/transfer.ts';
import { addWorkflowCommands } from './commands/workflow.ts';
import type { AddCommands, CliContext } from './context.ts';
import { escapeControlCharacters } from './terminal.ts';

const COMMANDS: AddCommands[] = [
  addReadCommands,
  addDecisionCommands,
  addCommentCommands,
  addRuleCommands,
  addLaneCommands,
  addOpenWorkCommand,
  addContinueCommand,
  addMergeCommand,
  addWorkflowCommands,
  addScheduleCommands,
  addTransferCommands,
  addConnectCommands,
  addDoctorCommand,
  addServeCommands,
  addTeamCommands,
  addDemoCommand,
];

/** @public The reference is written from this. */
export function createCommandLine(context: CliContext): Command {
  const cli = new Command('handoff-desk')
    .description('Coding agents hand work to one another, and you decide what goes ahead.')
    .version(VERSION)
    .showHelpAfterError('Add --help to see how the command is used.');
  for (const add of COMMANDS) add(cli, context);
  restrictAgentShell(cli, context);
  return cli;
}

export async function runCommandLine(program: string): Promise<void> {
  // A reader such as `head` may stop early.
  process.stdout.on('error', () => process.exit(0));
  try {
    await createCommandLine({ program }).parseAsync();
  } catch (error) {
    process.stderr.write(`${escapeControlCharacters(getErrorMessage(error))}\n`);
    process.exitCode = 1;
  }
}
