import { homedir } from 'node:os';
import { posix, win32 } from 'node:path';
import { getUserDirectory } from '../protocol/user-directory.ts';

/** The machine that has the workspace. Passed around so that every platform's choices can be tested on any. */
export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  env: Readonly<Record<string, string | undefined>>;
}

/** A program and its arguments. It is never joined into a shell string. */
export interface Command {
  command: string;
  args: string[];
}

export function getCurrentMachine(): Machine {
  return { platform: process.platform, home: homedir(), env: process.env };
}

export function getPathModule(machine: Pick<Machine, 'platform'>): typeof posix {
  return machine.platform === 'win32' ? win32 : posix;
}

export function getStateDirectory(machine: Machine): string {
  return getUserDirectory(machine.platform, machine.home);
}

/** The absolute path of a program in Windows' System32. A bare name is looked up in the working directory first. */
export function getSystemProgram({ env }: Pick<Machine, 'env'>, relativePath: string): string {
  return win32.join(env['SystemRoot'] ?? 'C:\\Windows', 'System32', relativePath);
}

/** Windows starts a batch file only through cmd. With `call` in front, cmd keeps the path's quotes. */
export function toSpawnCommand(machine: Machine, program: string, args: string[]): Command {
  return machine.platform === 'win32' && /\.(cmd|bat)$/i.test(program)
    ? { command: getSystemProgram(machine, 'cmd.exe'), args: ['/d', '/c', 'call', program, ...args] }
    : { command: program, args };
}
