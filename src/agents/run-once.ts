import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, getSystemProgram, type Machine, getStateDirectory } from './machine.ts';

// The editor keeps a terminal through a reload, and after a restart runs its command again. That must not start
// an agent that nobody asked for, so the command first removes a ticket, an empty directory, and stops if it is gone.
// The system's shell does this, because on Windows the editor's runtime is a GUI program, which has no console
// input to pass on.

/** On Windows, `shellArgs` is a whole command line, because cmd has its own quoting rules. */
export interface TerminalCommand {
  shellPath: string;
  shellArgs: string[] | string;
}

/** A Windows path cannot contain a double quote, and launch.ts allows none in an argument. */
const quoteForCmd = (argument: string): string => (/^[\w/=.-]+$/.test(argument) ? argument : `"${argument}"`);

/** Runs `command` if the directory `ticket` can be removed, and otherwise exits with 0. */
export function guardWithTicket(
  machine: Machine,
  ticket: string,
  { command, args }: Command,
): TerminalCommand {
  if (machine.platform !== 'win32') {
    const script = '/bin/rmdir "$0" 2>/dev/null || exit 0; exec "$@"';
    return { shellPath: '/bin/sh', shellArgs: ['-c', script, ticket, command, ...args] };
  }
  const line = [command, ...args].map(quoteForCmd).join(' ');
  return {
    shellPath: getSystemProgram(machine, 'cmd.exe'),
    shellArgs: `/d /v:off /s /c "if exist "${ticket}" rmdir "${ticket}" && ${line}"`,
  };
}

export function createRunOnceCommand(machine: Machine, command: Command): TerminalCommand {
  const directory = join(getStateDirectory(machine), 'tickets');
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  return guardWithTicket(machine, mkdtempSync(join(directory, 'ticket-')), command);
}
