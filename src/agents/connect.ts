import { structuredPatch } from 'diff';
import { getErrorMessage } from '../common/errors.ts';
import { setFirstCallFlag, clearFirstCallFlag } from '../protocol/first-call.ts';
import {
  planAddition,
  assertInsideRepository,
  assertWritable,
  type FileChange,
  deleteReceipt,
  saveReceipt,
  planRemoval,
  removeEmptyDirectories,
  writeFileChanges,
} from './config/changes.ts';
import { installLauncher } from './launcher.ts';
import { getStateDirectory } from './machine.ts';
import type { ConfigFile, Scope } from './product.ts';
import { type Agent, AGENTS } from './products/index.ts';
import {
  getScopeDirectory,
  listConfigFiles,
  createInstructionsFile,
  listScopes,
  type ConnectTarget,
} from './setup.ts';
import { readAgentConnection } from './state.ts';

export interface ConnectOptions {
  /** Defaults to `user`. */
  scope?: Scope;
  /** Let the agent call the desk's tools without asking each time. */
  preApprove?: boolean;
  /** Add a marked section to the repository's AGENTS.md. */
  instructions?: boolean;
}

/** What will happen, or what did. An agent with a problem has none of its files changed. */
export interface ConnectOutcome {
  changes: FileChange[];
  /** What a read-only file held back, for a user who makes the changes where that file is generated. */
  blockedChanges: FileChange[];
  problems: { agent?: Agent; message: string }[];
}

/** Files that change together or not at all. */
interface FileGroup {
  agent?: Agent;
  scope: Scope;
  files: ConfigFile[];
}

const isChange = ({ before, after }: FileChange): boolean => before !== after;

async function processGroups(
  target: ConnectTarget,
  groups: FileGroup[],
  plan: (file: ConfigFile) => Promise<FileChange>,
  apply?: (group: FileGroup, changes: FileChange[]) => Promise<void>,
): Promise<ConnectOutcome> {
  const outcome: ConnectOutcome = { changes: [], blockedChanges: [], problems: [] };
  for (const group of groups) {
    try {
      const changes = (await Promise.all(group.files.map(plan))).filter(isChange);
      if (group.scope === 'project')
        for (const { path } of changes)
          await assertInsideRepository(getScopeDirectory(target, 'project'), path);
      for (const { path } of changes)
        await assertWritable(path).catch((error: unknown) => {
          outcome.blockedChanges.push(...changes);
          throw error;
        });
      await apply?.(group, changes);
      outcome.changes.push(...changes);
    } catch (error) {
      outcome.problems.push({ agent: group.agent, message: getErrorMessage(error) });
    }
  }
  return outcome;
}

const createInstructionsGroup = (target: ConnectTarget): FileGroup => ({
  scope: 'project',
  files: [createInstructionsFile(target)],
});

function listConnectGroups(target: ConnectTarget, agents: Agent[], options: ConnectOptions): FileGroup[] {
  const { scope = 'user', preApprove = false, instructions = false } = options;
  const groups = agents.map((agent) => ({
    agent,
    scope,
    files: listConfigFiles(target, agent, scope, preApprove),
  }));
  return instructions ? [...groups, createInstructionsGroup(target)] : groups;
}

/** What `connect` would write. It writes nothing. */
export function planConnect(
  target: ConnectTarget,
  agents: Agent[],
  options: ConnectOptions = {},
): Promise<ConnectOutcome> {
  return processGroups(target, listConnectGroups(target, agents, options), planAddition);
}

/** Reads each file again, as a running agent may have rewritten its config since the preview. */
export async function applyConnect(
  target: ConnectTarget,
  agents: Agent[],
  options: ConnectOptions = {},
): Promise<ConnectOutcome> {
  const { machine } = target;
  const groups = listConnectGroups(target, agents, options);
  await installLauncher(machine, target);
  return processGroups(target, groups, planAddition, async ({ agent, scope, files }, changes) => {
    for (const fullConfig of agent ? listConfigFiles(target, agent, scope, true) : files) {
      const change = changes.find(({ path }) => path === fullConfig.path);
      if (change) await saveReceipt(machine, fullConfig, change.before);
    }
    await writeFileChanges(changes);
    if (agent && changes.length > 0) setFirstCallFlag(agent.id, getStateDirectory(machine));
  });
}

/** Both scopes, and the AGENTS.md section once no connected agent is left to read it. */
async function listDisconnectGroups(target: ConnectTarget, agents: Agent[]): Promise<FileGroup[]> {
  const groups = agents.flatMap((agent) =>
    listScopes(target).map((scope) => ({ agent, scope, files: listConfigFiles(target, agent, scope, true) })),
  );
  const others = AGENTS.filter((agent) => !agents.includes(agent));
  const connections = await Promise.all(others.map((agent) => readAgentConnection(target, agent)));
  const isLast = connections.every(({ scope }) => scope === undefined);
  return isLast && target.root !== undefined ? [...groups, createInstructionsGroup(target)] : groups;
}

export async function planDisconnect(target: ConnectTarget, agents: Agent[]): Promise<ConnectOutcome> {
  return processGroups(target, await listDisconnectGroups(target, agents), (file) =>
    planRemoval(target.machine, file),
  );
}

export async function applyDisconnect(target: ConnectTarget, agents: Agent[]): Promise<ConnectOutcome> {
  const { machine } = target;
  const plan = (file: ConfigFile): Promise<FileChange> => planRemoval(machine, file);
  return processGroups(
    target,
    await listDisconnectGroups(target, agents),
    plan,
    async ({ agent, scope }, changes) => {
      await writeFileChanges(changes);
      for (const change of changes) {
        await removeEmptyDirectories(change.path, getScopeDirectory(target, scope));
        await deleteReceipt(machine, change.path);
      }
      if (agent) clearFirstCallFlag(agent.id, getStateDirectory(machine));
    },
  );
}

/** The changes as a unified diff. It has no context lines, as the neighbours may be another server's secrets. */
export function formatChangePreview(changes: FileChange[]): string {
  const lines = changes.flatMap(({ path, before, after }) => [
    `--- ${before === undefined ? '/dev/null' : path}`,
    `+++ ${after === undefined ? '/dev/null' : path}`,
    ...structuredPatch(path, path, before ?? '', after ?? '', '', '', { context: 0 }).hunks.flatMap(
      (hunk) => [
        `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
        ...hunk.lines.filter((line) => !line.startsWith('\\')).map((line) => line.trimEnd()),
      ],
    ),
  ]);
  return lines.join('\n');
}
