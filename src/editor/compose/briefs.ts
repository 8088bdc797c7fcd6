import { DeskError, type FindingRow } from '../../client/index.ts';
import { formatList, truncateToLine, formatCount } from '../../common/text.ts';
import type { ComposeSeed } from '../../webview/compose/model.ts';
import { pickReceiver } from '../lanes/picker.ts';
import type { Target } from '../shell/desk.ts';

const listDistinct = (values: (string | null)[]) => [...new Set(values)].filter((value) => value !== null);

export function createFixSeed(findings: FindingRow[]): ComposeSeed {
  const [first] = findings;
  const findCommonValue = (values: (string | null)[]) =>
    new Set(values).size === 1 ? (values[0] ?? undefined) : undefined;
  const worktrees = listDistinct(findings.map(({ worktree }) => worktree));
  const files = listDistinct(findings.map(({ file }) => file));
  const subject =
    first && findings.length === 1
      ? `${first.id}: ${truncateToLine(first.title, 120)}`
      : formatCount(findings.length, 'finding');
  return {
    start: {
      to: findCommonValue(findings.map(({ assignee }) => assignee)) ?? '',
      objective: `Fix ${subject}${findings.length > 1 && files.length > 0 ? ` in ${formatList(files, 3)}` : ''}`,
      output:
        'The fixes. After each, call update with its id, status=fixed and a note. If you disagree with one, say why with status=reply.',
      sources: `The findings in the context; get gives each in full.${worktrees.length > 0 ? ` They are in ${formatList(worktrees, 3)}.` : ''}`,
      boundaries: 'Change only what these findings call for.',
    },
    artifacts: [],
    selections: [],
    findings: findings.map(({ id, title }) => ({ id, title: truncateToLine(title, 120) })),
    follows: findCommonValue(findings.map(({ handoff }) => handoff)),
  };
}

/** Sends a lane's or a handoff's changes to a reviewer. Returns the new handoff's id. */
export async function sendForReview({ desk, id }: Target): Promise<string> {
  const handoff = id.startsWith('H-') ? await desk.client.get('handoffs', id) : undefined;
  const author = handoff?.to ?? id;
  if (handoff && !handoff.allowedActions.includes('review'))
    throw new DeskError('conflict', `${id} has no finished work to review.`);
  const to = await pickReceiver(
    desk,
    `Review ${handoff ? id : `the work of ${id}`} with`,
    [author],
    'reviewer',
  );
  const { items } = await desk.client.call('handoff_send', {
    to: [to],
    objective: `Review the work of ${author}${handoff ? ` on ${id}: ${handoff.objective}` : '.'}`,
    output:
      'One call to review, with a verdict and a finding at its file and line for each real problem. Then return a short summary.',
    sources: `The attached changes.${handoff ? ` get id=${id} gives what was asked for, and what ${author} says of the result.` : ''}`,
    boundaries: 'Change no files. Leave out matters of taste.',
    ...(handoff ? { changes: id } : { changes_of: id }),
  });
  return items[0]?.id ?? id;
}
