import type { Command } from 'commander';
import { detectAgentShell } from '../agents/shell.ts';
import { DeskClient, type ClientOptions } from '../client/client.ts';

export interface CliContext {
  /** The path of `cli.js`. */
  program: string;
}

/** Adds one or more commands to the command line. */
export type AddCommands = (cli: Command, context: CliContext) => void;

/** The desk of the working directory, as an agent's lane in its shell. A decision goes through `asPerson`. */
export function createCliClient({ program }: CliContext, options: Partial<ClientOptions> = {}): DeskClient {
  const agent = detectAgentShell(process.env);
  const caller = { via: 'cli', ...agent };
  return new DeskClient({
    cwd: process.cwd(),
    role: agent ? 'agent' : 'person',
    program,
    caller,
    ...options,
  });
}
