import { truncateToLine } from '../../common/text.ts';
import { execGit } from '../git.ts';

const SAMPLE_SIZE = 20;
const MAX_SUBJECT_LENGTH = 72;
const CONVENTIONAL_SUBJECT =
  /^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^)]+\))?!?: \S/;
const CONVENTION_CONFIG =
  /^(?:\.commitlintrc(?:\..+)?|commitlint\.config\..+|\.cz\.(?:toml|json|yaml)|cog\.toml)$/m;
const TYPE_KEYWORDS = {
  fix: /^(?:fix|repair|correct|resolve)\b/i,
  docs: /^(?:document|describe)\b/i,
  test: /^(?:test|(?:add|write) (?:\w+ )?tests?)\b/i,
  refactor: /^(?:refactor|rename|extract|simplify)\b/i,
};

/** Whether the repository follows Conventional Commits, by its configuration or its history up to `commit`. */
export async function usesConventionalCommits(worktree: string, commit: string): Promise<boolean> {
  const [log, files] = await Promise.all([
    execGit(worktree, [
      'rev-list',
      '--no-merges',
      `--max-count=${SAMPLE_SIZE}`,
      '--no-commit-header',
      '--format=%s',
      commit,
      '--',
    ]),
    execGit(worktree, ['ls-tree', '--name-only', commit]),
  ]);
  const subjects = log.trimEnd().split('\n');
  const conventionalCount = subjects.filter((subject) => CONVENTIONAL_SUBJECT.test(subject)).length;
  return CONVENTION_CONFIG.test(files) || conventionalCount * 2 >= subjects.length;
}

/** `laneSubjects` are those of the lane's own commits, the latest first. The earliest that has a type sets it. */
export function formatSubject(objective: string, isConventional: boolean, laneSubjects: string[]): string {
  if (!isConventional || CONVENTIONAL_SUBJECT.test(objective))
    return truncateToLine(objective, MAX_SUBJECT_LENGTH);
  const type =
    laneSubjects.map((subject) => CONVENTIONAL_SUBJECT.exec(subject)?.[1]).findLast(Boolean) ??
    Object.entries(TYPE_KEYWORDS).find(([, pattern]) => pattern.test(objective))?.[0] ??
    'feat';
  const description = objective.trim().replace(/^\p{Lu}(?!\p{Lu})/u, (letter) => letter.toLowerCase());
  return truncateToLine(`${type}: ${description}`, MAX_SUBJECT_LENGTH).replace(/\.+$/, '');
}
