import type { Command, OptionValues } from 'commander';
import { detectAgentShell } from '../agents/shell.ts';
import { type CliContext, createCliClient } from './context.ts';
import { createPersonOnlyError } from './person.ts';

type Condition = (options: OptionValues, context: CliContext) => boolean;

const allowAlways: Condition = () => true;

/** The commands that an agent's shell may run, and when. Every other command is the person's. */
const AGENT_COMMANDS: Record<string, Condition> = {
  list: allowAlways,
  show: allowAlways,
  search: allowAlways,
  log: allowAlways,
  'rules list': allowAlways,
  'workflow template': allowAlways,
  'workflow check': allowAlways,
  'workflow save': allowAlways,
  'workflow schema': allowAlways,
  'team status': allowAlways,
  mcp: allowAlways,
  hook: allowAlways,
  serve: allowAlways,
  demo: allowAlways,
  connect: (options) => !options['preApprove'],
  doctor: (options) => !options['takeOver'],
  endpoint: (options) => !options['person'],
  // A container sets itself up this way. Where there is a desk, joining would replace the one that the person uses.
  'team join': (_, context) => !createCliClient(context).deskExists,
};

function getCommandPath(command: Command): string[] {
  return command.parent ? [...getCommandPath(command.parent), command.name()] : [];
}

/** Refuses the person's commands in an agent's shell, whatever terminal or token it has. */
export function restrictAgentShell(cli: Command, context: CliContext): void {
  cli.hook('preAction', (_, command) => {
    if (!detectAgentShell(process.env)) return;
    if (!AGENT_COMMANDS[getCommandPath(command).join(' ')]?.(command.opts(), context))
      throw createPersonOnlyError();
  });
}
