import { basename, relative, sep } from 'node:path';
import { AGENTS, readAgentConnection } from '../../agents/index.ts';
import { listConfigFiles } from '../../agents/setup.ts';
import type { HandoffDetail } from '../../client/index.ts';
import { formatList, formatCount } from '../../common/text.ts';
import { DeskError } from '../../protocol/errors.ts';
import { PERSON } from '../../protocol/lanes.ts';
import {
  createWorktree,
  resolveStartingPoint,
  type StartingPoint,
} from '../../workspace/branches/worktree-creation.ts';
import type { AgentStart } from '../agents/agent-start.ts';
import { getConnectTarget } from '../agents/installed-agents.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { askChoice, showMessage, withProgress } from '../shell/prompts.ts';
import { runSetupCommand, getSetupCommand } from './setup.ts';

async function getSenderStartPoint(desk: Desk, sender: string): Promise<StartingPoint> {
  return resolveStartingPoint(desk.root, (await desk.findLane(sender)) ?? { worktree: desk.client.worktree });
}

/** A lane has one worktree, so it cannot leave one in which it has work. */
async function assertLaneIsIdle({ desk, lane: to }: AgentStart): Promise<void> {
  const lane = (await desk.client.call('open_work', {})).items.find(({ id }) => id === to);
  const active = lane?.work.find(({ status }) => status === 'active');
  if (!lane || !active) return;
  throw new DeskError(
    'conflict',
    `${to} is at work on ${active.id} in ${basename(lane.worktree)}. Reassign this handoff to another lane first.`,
  );
}

function askToCopyUncommitted(points: StartingPoint[]): Promise<boolean> {
  const files = [...new Set(points.flatMap(({ uncommitted }) => uncommitted))];
  if (files.length === 0) return Promise.resolve(false);
  return askChoice(`The sender's worktree has ${formatCount(files.length, 'uncommitted file')}`, [
    { label: 'Carry them over', description: 'as copies', detail: formatList(files, 8), value: true },
    { label: 'Start from the last commit', value: false },
  ]);
}

/** Where agents are connected by the project's own files, those must reach the worktree, committed or not. */
async function listConnectionFiles(shell: Shell, desk: Desk, worktree: string): Promise<string[]> {
  const site = { ...getConnectTarget(shell, desk), root: worktree };
  const perAgent = AGENTS.map(async (agent) =>
    (await readAgentConnection(site, agent)).scope === 'project'
      ? listConfigFiles(site, agent, 'project', false)
      : [],
  );
  return (await Promise.all(perAgent))
    .flat()
    .map(({ path }) => relative(worktree, path).split(sep).join('/'));
}

/**
 * Prompts once for all of `starts`. The returned function creates a handoff's worktree, one for each lane,
 * and runs the set-up command in it.
 */
export async function planWorktrees(shell: Shell, starts: AgentStart[], handoffs: HandoffDetail[]) {
  await Promise.all(starts.map(assertLaneIsIdle));
  const points = await Promise.all(
    starts.map(({ desk }, index) => getSenderStartPoint(desk, handoffs[index]?.from ?? PERSON)),
  );
  const carries = await askToCopyUncommitted(points);
  const assignedStarts: AgentStart[] = [];
  return async (start: AgentStart, isStartedManually: boolean): Promise<void> => {
    const { desk, lane } = start;
    const point = points[starts.indexOf(start)];
    if (!point || assignedStarts.some((other) => other.desk === desk && other.lane === lane)) return;
    const needs = await listConnectionFiles(shell, desk, point.worktree);
    const { worktree } = await withProgress(`Making a worktree for ${lane}`, () =>
      createWorktree(desk.root, lane, point, { carries, needs }),
    );
    await desk.client.call('place_lane', { id: lane, worktree });
    assignedStarts.push(start);
    const command = getSetupCommand(desk.root);
    if (command) await runSetupCommand(command, worktree, point.worktree);
    if (isStartedManually) showMessage(`Start the agent for ${lane} in ${worktree}.`);
  };
}
