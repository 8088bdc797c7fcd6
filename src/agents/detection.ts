import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isExecutable, listPathDirectories } from '../common/executables.ts';
import { isNewerVersion } from '../common/version.ts';
import { type Machine, getPathModule } from './machine.ts';
import type { Product } from './product.ts';
import { type Agent, AGENTS } from './products/index.ts';

export interface InstalledAgent {
  agent: Agent;
  /** Its command-line program, on PATH or inside its editor extension. Without one it cannot be started. */
  program: string | undefined;
}

const EDITOR_DIRECTORIES = [
  '.vscode',
  '.vscode-insiders',
  '.vscode-server',
  '.vscode-server-insiders',
  '.vscode-oss',
  '.cursor',
  '.cursor-server',
  '.local/share/code-server',
];

const listProgramFileNames = ({ platform }: Machine, agent: Product): string[] =>
  platform === 'win32' ? agent.programs.flatMap((name) => [`${name}.exe`, `${name}.cmd`]) : agent.programs;

/** Where the program may be. An editor started from the desktop often lacks the installers' directories on PATH. */
export function listProgramCandidates(machine: Machine, agent: Product): string[] {
  const { platform, home, env } = machine;
  const paths = getPathModule(machine);
  const installDirectories = [
    paths.join(home, '.local', 'bin'),
    ...(platform === 'win32' ? [paths.join(home, 'AppData', 'Roaming', 'npm')] : []),
    ...(platform === 'darwin' ? ['/opt/homebrew/bin', '/usr/local/bin'] : []),
  ];
  // Copilot chat's own `copilot` only offers to install it.
  return [...listPathDirectories(platform, env), ...installDirectories]
    .filter((directory) => !directory.includes('github.copilot-chat'))
    .flatMap((directory) => listProgramFileNames(machine, agent).map((name) => paths.join(directory, name)));
}

async function listEntries(directory: string, recursive = false): Promise<string[]> {
  const names = await readdir(directory, { recursive }).catch(() => []);
  return names.map((name) => join(directory, name));
}

async function findNewestExtension(
  machine: Machine,
  id: string,
  extraDirectories: string[],
): Promise<string | undefined> {
  const directories = [
    ...extraDirectories,
    ...EDITOR_DIRECTORIES.map((directory) => join(machine.home, directory, 'extensions')),
  ];
  return (await Promise.all(directories.map((directory) => listEntries(directory))))
    .flat()
    .filter((path) => basename(path).toLowerCase().startsWith(`${id}-`))
    .sort((a, b) => (isNewerVersion(basename(a), basename(b)) ? -1 : 1))[0];
}

export async function findInstalledAgent(
  machine: Machine,
  agent: Agent,
  extensionDirectories: string[] = [],
): Promise<InstalledAgent | undefined> {
  const program = listProgramCandidates(machine, agent).find(isExecutable);
  if (program) return { agent, program };
  const extension =
    agent.extension && (await findNewestExtension(machine, agent.extension.id, extensionDirectories));
  if (agent.extension && extension) {
    const files = await listEntries(join(extension, agent.extension.programDirectory), true);
    const names = listProgramFileNames(machine, agent);
    return { agent, program: files.find((path) => names.includes(basename(path)) && isExecutable(path)) };
  }
  return agent.homeDirectory && existsSync(join(machine.home, agent.homeDirectory))
    ? { agent, program: undefined }
    : undefined;
}

/** The agents that are installed. `extensionDirectories` adds to the usual places in which editors keep extensions. */
export async function detectAgents(
  machine: Machine,
  extensionDirectories: string[] = [],
): Promise<InstalledAgent[]> {
  const results = await Promise.all(
    AGENTS.map((agent) => findInstalledAgent(machine, agent, extensionDirectories)),
  );
  return results.filter((installed) => installed !== undefined);
}
