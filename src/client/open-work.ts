import { basename } from 'node:path';
import { formatList, formatCount } from '../common/text.ts';
import type { OpenLane } from '../core/api.ts';
import type { GitWarning, LaneGit, WorktreeFacts } from '../protocol/git-facts.ts';

export type LaneWork = OpenLane & LaneGit;

function formatDistance({ base }: WorktreeFacts): string | undefined {
  if (!base) return undefined;
  const { name, ahead, behind } = base;
  const moved =
    behind > 0 ? `${name} has moved on by ${formatCount(behind, 'commit')}` : `${name} has not moved`;
  return ahead > 0 ? `${formatCount(ahead, 'commit')} ahead; ${moved}` : moved;
}

function listWarnings({ base, clashes }: WorktreeFacts, lanes: OpenLane[]): GitWarning[] {
  const createConflictWarning = (other: string, files: string[]): GitWarning => ({
    kind: 'conflict',
    text: `Would conflict with ${other}`,
    files,
  });
  const laneWarnings = clashes.flatMap(({ worktree, files, conflicts }): GitWarning[] => {
    const names = lanes.filter((lane) => lane.worktree === worktree).map(({ id }) => id);
    const other = formatList(names, 2) || basename(worktree);
    const shared = files.filter((file) => !conflicts.includes(file));
    return [
      createConflictWarning(other, conflicts),
      { kind: 'overlap', text: `Also changed by ${other}`, files: shared },
    ];
  });
  return [...(base ? [createConflictWarning(base.name, base.conflicts)] : []), ...laneWarnings]
    .filter(({ files }) => files.length > 0)
    .sort((a, b) => a.kind.localeCompare(b.kind));
}

/** What the desk knows of each lane, together with what this machine's git says of its worktree. */
export function addGitFacts(lanes: OpenLane[], facts: WorktreeFacts[]): LaneWork[] {
  return lanes.map((lane) => {
    const git = facts.find(({ worktree }) => worktree === lane.worktree);
    return git
      ? { ...lane, git, distance: formatDistance(git), warnings: listWarnings(git, lanes) }
      : { ...lane, warnings: [] };
  });
}
