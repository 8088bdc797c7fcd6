import { Option } from 'commander';
import type { DeskClient } from '../../client/client.ts';
import { joinLines } from '../../common/text.ts';
import type { Merge } from '../../merge/index.ts';
import { DeskError } from '../../protocol/errors.ts';
import { type AddCommands, type CliContext, createCliClient } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { promptYesNo, isInteractive, printText, withProgress } from '../terminal.ts';

interface MergeFlags {
  into?: string;
  message?: string;
  recapture?: 'new' | 'branch';
  removeWorktree?: boolean;
  dryRun?: boolean;
}

const formatOffer = (id: string, scope: 'new' | 'branch') =>
  scope === 'new'
    ? `To review what is new, run "handoff-desk merge ${id} --recapture".`
    : `To review all of the branch, run "handoff-desk merge ${id} --recapture=branch".`;

/** Prints the files of the new diff. Merging it is a separate decision. */
async function runRecapture(context: CliContext, id: string, scope: 'new' | 'branch'): Promise<void> {
  const addition = scope === 'new' ? 'what has changed since the return' : 'all that its branch has changed';
  const desk = await confirmAsPerson(context, 'Go ahead?', () => `Add ${addition} to the diff of ${id}?`);
  const { id: changes, handoff } = await withProgress('Capturing the changes', () =>
    desk.call('changes_recapture', { id, scope }),
  );
  printText(await desk.text('get', { id: changes }));
  printText(
    `Read it with "handoff-desk show ${changes} --key '*'", then run "handoff-desk merge ${handoff}".`,
  );
}

async function runMerge(context: CliContext, id: string, flags: MergeFlags): Promise<void> {
  const mergeModule = await import('../../merge/index.ts');
  let confirmedMerge: Merge | undefined;
  let confirmedDeletions: string[] | undefined;
  const message = flags.message?.trim();
  if (message === '') throw new DeskError('invalid', '--message must not be empty.');
  const prepare = async (reader: DeskClient) => ({
    ...(await withProgress('Trying the merge', () => mergeModule.prepareMerge(reader, id, flags.into))),
    message,
  });
  const describe = async (reader: DeskClient) => {
    confirmedMerge = await prepare(reader);
    const { question, steps } = mergeModule.describeMerge(confirmedMerge);
    confirmedDeletions = flags.removeWorktree
      ? await mergeModule.previewDeletions(confirmedMerge)
      : undefined;
    return joinLines(
      question,
      steps,
      confirmedDeletions &&
        `• Remove the worktree ${confirmedMerge.plan.worktree}, unless it holds other work.`,
      confirmedDeletions?.length ? mergeModule.formatDeletions(confirmedDeletions) : undefined,
      confirmedMerge.plan.canReviewLeftOut && formatOffer(confirmedMerge.handoff.id, 'branch'),
    );
  };
  if (flags.dryRun) return printText(await describe(createCliClient(context)));
  const desk = await confirmAsPerson(context, 'Go ahead?', describe);
  // Preparing makes a call that only the person may, so no other token gets as far as git.
  const merge = confirmedMerge ?? (await prepare(desk));
  // A line that is redrawn would wipe out the question of a hook, or of a signing key's passphrase.
  if (process.stderr.isTTY) process.stderr.write('Waiting for git and its hooks…\n');
  const { status, text } = await mergeModule.signOffAndMerge(desk, merge);
  printText(text);
  if (status === 'conflict') return void (process.exitCode = 1);
  const removal = await withProgress('Checking the worktree', () =>
    mergeModule.describeWorktreeRemoval(desk, merge),
  );
  if (!removal.canRemove) return removal.text ? printText(removal.text) : undefined;
  if (!flags.removeWorktree && !isInteractive()) return;
  const { deletions } = removal;
  const isAlreadyShown = new Set(deletions).isSubsetOf(new Set(confirmedDeletions));
  if (!isAlreadyShown) printText(mergeModule.formatDeletions(deletions));
  const isAccepted = flags.removeWorktree && (isAlreadyShown || !isInteractive());
  if (isAccepted || (await promptYesNo(removal.text)))
    printText(
      await withProgress('Removing the worktree', () =>
        mergeModule.removeMergedWorktree(desk, merge, deletions),
      ),
    );
}

async function offerRecapture(error: unknown): Promise<never> {
  const { UnreviewedChangesError } = await import('../../merge/index.ts');
  if (!(error instanceof UnreviewedChangesError)) throw error;
  throw new DeskError(error.code, `${error.message} ${formatOffer(error.handoff, error.scope)}`);
}

export const addMergeCommand: AddCommands = (cli, context) => {
  cli
    .command('merge')
    .description("sign off a returned handoff and merge its lane's branch")
    .argument('<id>')
    .option('--into <branch>', 'the branch to merge into, if not the one that the work started from')
    .option('-m, --message <text>', 'the message of the commits that the merge makes')
    .addOption(
      new Option(
        '--recapture [scope]',
        'merge nothing, and add to its diff what is new since the return, or all of its branch',
      )
        .choices(['new', 'branch'])
        .preset('new')
        .conflicts('dryRun'),
    )
    .option('--remove-worktree', 'remove the worktree afterwards, unless it holds other work')
    .option('--dry-run', 'only show what would happen')
    .action((id: string, flags: MergeFlags) =>
      flags.recapture
        ? runRecapture(context, id, flags.recapture)
        : runMerge(context, id, flags).catch(offerRecapture),
    );
};
