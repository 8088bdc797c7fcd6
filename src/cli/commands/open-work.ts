import { listOpenLanes } from '../../agents/open-lanes.ts';
import { type LaneWork, addGitFacts } from '../../client/open-work.ts';
import { joinLines, formatList, truncateToLine } from '../../common/text.ts';
import { formatShortDuration } from '../../common/time.ts';
import type { HandoffRow } from '../../core/api.ts';
import { type AddCommands, createCliClient } from '../context.ts';
import { printText, printJson } from '../terminal.ts';

/** For a lane that has unfinished handoffs, and is closed or has not joined. */
const ABSENT_LANE = { status: 'absent', lastWords: null, warnings: [] };

const formatHandoff = ({ id, status, objective }: HandoffRow) =>
  `${id} ${status}: ${truncateToLine(objective, 100)}`;

function formatLane({ id, status, lastSeen, work, lastWords, git, distance, warnings }: LaneWork): string {
  const formatAge = (time: number) => `${formatShortDuration(Date.now() - time)} ago`;
  const facts = [status, `last seen ${formatAge(lastSeen)}`, git?.branch && `branch ${git.branch}`];
  return joinLines(
    `${id}: ${facts.filter(Boolean).join(', ')}`,
    ...work.map(formatHandoff),
    lastWords && `Last words, ${formatAge(lastWords.at)}: ${truncateToLine(lastWords.text, 300)}`,
    git?.changed.length && `Changed: ${formatList(git.changed, 10)}`,
    git?.uncommitted.length && `Uncommitted: ${formatList(git.uncommitted, 10)}`,
    distance,
    ...warnings.map(({ text, files }) => `${text}: ${formatList(files, 10)}`),
  ).replaceAll('\n', '\n  ');
}

export const addOpenWorkCommand: AddCommands = (cli, context) => {
  cli
    .command('open-work')
    .description("each lane's handoffs, last words, changed files and distance from its base")
    .option('--json', 'for scripts')
    .action(async ({ json }: { json?: boolean }) => {
      const { collectWorktreeFacts } = await import('../../workspace/branches/worktree-facts.ts');
      const desk = createCliClient(context);
      const { items, unassigned } = desk.deskExists
        ? await listOpenLanes(desk)
        : { items: [], unassigned: [] };
      const worktrees = items.map(({ worktree }) => worktree);
      const lanes = addGitFacts(items, await collectWorktreeFacts(desk.root, worktrees));
      const absent = [...Map.groupBy(unassigned, ({ to }) => to)];
      if (json) return printJson([...lanes, ...absent.map(([id, work]) => ({ id, ...ABSENT_LANE, work }))]);
      const absentTexts = absent.map(([id, work]) =>
        [`${id}: no agent`, ...work.map(formatHandoff)].join('\n  '),
      );
      printText(joinLines(...lanes.map(formatLane), ...absentTexts) || 'No lane is open.');
    });
};
