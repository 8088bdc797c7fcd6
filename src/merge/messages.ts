import { joinLines, formatList, truncateToLine, formatCount } from '../common/text.ts';
import { formatAddedCredentials } from '../protocol/masks.ts';
import { isOpenFinding } from '../protocol/statuses.ts';
import { formatSubject } from '../workspace/branches/commit-message.ts';
import type { MergePlan } from '../workspace/branches/merge-plan.ts';
import type { MergeMessages, MergeOutcome } from '../workspace/branches/merge.ts';
import type { Merge } from './merge.ts';

const MAX_LISTED_ITEMS = 8;

const formatIds = (items: { id: string }[]) =>
  formatList(
    items.map(({ id }) => id),
    MAX_LISTED_ITEMS,
  );

/** The confirmation question, and the steps that the merge will take. */
export function describeMerge(merge: Merge): { question: string; steps: string } {
  const { handoff, works, plan } = merge;
  const { branch, target, toCommit, commits, files, conflicts, leftOut, method } = plan;
  const formatItems = (items: string[]) => formatList(items, MAX_LISTED_ITEMS);
  const filesClause = `changing ${formatCount(files.length, 'file')}${files.length > 0 ? `: ${formatItems(files)}` : ''}`;
  const needsCommit = (toCommit.length > 0 || plan.isMerging) && (method !== 'none' || conflicts.length > 0);
  const mergeStep = {
    merge: `Merge ${formatCount(commits.length + Number(needsCommit), 'commit')} into ${target.name}, ${filesClause}.`,
    squash: `Add the reviewed changes to ${target.name} as one commit, ${filesClause}. The commits of ${branch} hold more than that, and stay there.`,
    none: `${target.name} already has all the reviewed changes.`,
  }[method];
  const unsigned = works.filter(({ allowedActions }) => allowedActions.includes('signoff'));
  const findings = new Map(works.flatMap((work) => work.findings).map((finding) => [finding.id, finding]));
  const open = [...findings.values()].filter(({ status }) => isOpenFinding(status));
  // A re-brief sends only its own handoff's comments.
  const comments = works.flatMap((work) =>
    conflicts.length === 0 || work.id === handoff.id ? work.comments : [],
  ).length;
  const credentials = formatAddedCredentials(works.flatMap(({ changes }) => changes.returned?.files ?? []));
  const finalSteps =
    conflicts.length > 0
      ? [
          `Leave ${target.name} as it is.`,
          `Re-brief ${handoff.to} to resolve the conflicts in ${formatItems(conflicts)}.`,
        ]
      : [
          mergeStep,
          method !== 'none' &&
            credentials &&
            `Add a credential to ${target.name}, unmasked, at ${credentials}.`,
          ...works
            .filter(({ id, stage }) => stage !== 'returned' && id !== handoff.id)
            .map(
              ({ id, objective }) =>
                `Include ${id}, which is signed off and on the same branch: ${truncateToLine(objective, 60)}`,
            ),
          ...unsigned.map(
            ({ id, status, objective }) =>
              `Sign off ${id}, returned as ${status}${id === handoff.id ? '.' : ` on the same branch: ${truncateToLine(objective, 60)}`}`,
          ),
          open.length > 0 && `Leave ${formatCount(open.length, 'finding')} open: ${formatIds(open)}.`,
        ];
  const steps = [
    needsCommit &&
      toCommit.length > 0 &&
      `Commit ${formatCount(toCommit.length, 'uncommitted file')} on ${branch}: ${formatItems(toCommit)}.`,
    leftOut.length > 0 &&
      `Leave out ${formatCount(leftOut.length, 'file')} that the diff does not show or cannot carry: ${formatItems(leftOut)}.`,
    (needsCommit || method === 'squash') &&
      `Use the commit message: ${truncateToLine(getCommitSubject(merge), 100)}`,
    ...finalSteps,
    comments > 0 &&
      (conflicts.length > 0
        ? `Send ${formatCount(comments, 'unsent comment')} of yours.`
        : `Keep ${formatCount(comments, 'unsent comment')} of yours as open findings.`),
  ];
  return {
    question:
      conflicts.length > 0
        ? `${branch} conflicts with ${target.name}. Send ${handoff.id} back to ${handoff.to}?`
        : `${unsigned.length === 0 ? 'Merge' : `Sign off ${formatIds(unsigned)} and merge`} ${branch} into ${target.name}?`,
    steps: joinLines(...steps.map((step) => step && `• ${step}`)),
  };
}

/** Titled after the first work that is in the commit, because later handoffs mostly amend that. */
export function createCommitMessages({ handoff, works, plan, message }: Merge): MergeMessages {
  if (message !== undefined) return { work: message, merge: message };
  const { branch, target, commits, isConventional } = plan;
  const toCommit = new Set(plan.toCommit);
  const included = works.filter(
    ({ changes }) =>
      plan.method === 'squash' ||
      changes.returned?.files.some(({ path, isUncommitted }) => isUncommitted && toCommit.has(path)),
  );
  const [first = handoff, ...later] = included;
  const lanes = [...new Set([first, ...later].map(({ to }) => to))].join(', ');
  const mergeLine = `Merge branch '${branch}' into ${target.name}`;
  const formatWorkSubject = ({ objective }: { objective: string }) =>
    formatSubject(objective, isConventional, commits);
  return {
    work: `${formatWorkSubject(first)}\n\nThe work of ${lanes} for ${formatIds([first, ...later])}.\n`,
    // A commit-msg hook runs for merge commits too.
    merge: isConventional ? `${formatWorkSubject(works[0] ?? handoff)}\n\n${mergeLine}\n` : mergeLine,
  };
}

export const getCommitSubject = (merge: Merge): string =>
  createCommitMessages(merge).work.split('\n', 1).join('');

export function formatConflictNote({ branch, target, worktree }: MergePlan, files: string[]): string {
  return joinLines(
    `Your branch ${branch} conflicts with ${target.name} in:`,
    ...files.map((file) => `- ${file}`),
    `Your work is committed. In ${worktree}, merge ${target.name} into your branch, resolve these files so that both sides' changes survive, run the checks, commit, and return again.`,
  );
}

export function formatMergeOutcome(
  { handoff: { id, to }, works, plan: { branch, target, leftOut } }: Merge,
  outcome: MergeOutcome,
): string {
  if (outcome.status === 'conflict') {
    return `${target.name} is as it was. ${id} is back with ${to}, to resolve ${formatList(outcome.files, MAX_LISTED_ITEMS)}.`;
  }
  const signed = `${formatIds(works)} ${works.length > 1 ? 'are' : 'is'} signed off`;
  const result =
    outcome.status === 'merged'
      ? `${signed}, and ${branch} is merged into ${target.name} (${outcome.commit.slice(0, 8)}).`
      : `${signed}. ${target.name} already had all the reviewed changes.`;
  return leftOut.length > 0 ? `${result} Left out: ${formatList(leftOut, MAX_LISTED_ITEMS)}.` : result;
}
