import type { Command } from 'commander';
import type { DeskClient } from '../../client/client.ts';
import { joinLines, formatCount } from '../../common/text.ts';
import type { InputOf } from '../../core/api.ts';
import { DeskError } from '../../protocol/errors.ts';
import type { AddCommands, CliContext } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { printText } from '../terminal.ts';

const NODE_OPTION = ['--node <id>', 'which gate, when a run waits at several'] as const;

type ItemRevision = { id: string; revision?: number };
type Decide<Options> = (desk: DeskClient, input: Options & ItemRevision) => Promise<{ text: string }>;

/** Shows the item and asks, then decides on exactly the revision that was shown. */
function addDecisionAction<Options extends object>(
  context: CliContext,
  command: Command,
  verb: string,
  decide: Decide<Options>,
  describeMore?: (reader: DeskClient, input: Options & ItemRevision) => Promise<string | undefined>,
): void {
  command
    .argument('<id>')
    .option('--revision <number>', 'refuse if the item is at another revision', Number)
    .action(async (id: string, options: Options & Pick<ItemRevision, 'revision'>) => {
      let { revision } = options;
      const desk = await confirmAsPerson(context, `${verb} ${id.toUpperCase()}?`, async (reader) => {
        const { data, text } = await reader.reply('get', { id });
        if (data instanceof Object && 'revision' in data && typeof data.revision === 'number')
          revision ??= data.revision;
        return joinLines(text, await describeMore?.(reader, { ...options, id }));
      });
      printText((await decide(desk, { ...options, id, revision })).text);
    });
}

export const addDecisionCommands: AddCommands = (cli, context) => {
  const accept = cli
    .command('accept')
    .description('accept a brief, pass a gate, or approve a workflow, run or schedule')
    .option(...NODE_OPTION)
    .option('--note <text>', 'for the task after a gate');
  addDecisionAction(context, accept, 'Accept', (desk, input) => desk.reply('accept', input));

  const reject = cli
    .command('reject')
    .description('reject a brief, gate, workflow, run or schedule')
    .option(...NODE_OPTION)
    .requiredOption('--reason <text>', 'what its sender reads');
  addDecisionAction<{ reason: string }>(context, reject, 'Reject', (desk, input) =>
    desk.reply('reject', input),
  );

  const rebrief = cli
    .command('rebrief')
    .description('write a new revision of a brief, and accept it')
    .option('--note <text>', 'what to do differently')
    .option('--objective <text>', 'a new objective')
    .option('--output <text>', 'a new output')
    .option('--sources <text>', 'new sources')
    .option('--boundaries <text>', 'new boundaries')
    .option('--to <lane>', 'move the work to this lane');
  addDecisionAction<Omit<InputOf<'rebrief'>, keyof ItemRevision>>(
    context,
    rebrief,
    'Re-brief',
    (desk, input) => desk.reply('rebrief', input),
  );

  const signoff = cli
    .command('signoff')
    .description('sign off a returned handoff')
    .option('--chain', 'and every other return of its chain');
  let confirmedReturns: ItemRevision[] | undefined;
  addDecisionAction<{ chain?: boolean }>(
    context,
    signoff,
    'Sign off',
    (desk, { chain, ...input }) =>
      chain
        ? desk.reply('signoff_chain', { ...input, handoffs: confirmedReturns })
        : desk.reply('signoff', input),
    async (reader, { id, chain }) => {
      if (!chain) return undefined;
      const returns = (await reader.call('evidence', { id })).chain.filter(({ allowedActions }) =>
        allowedActions.includes('signoff'),
      );
      confirmedReturns = returns.map((row) => ({ id: row.id, revision: row.revision }));
      const lines = returns.map((row) => `${row.id} ${row.status} by ${row.to}: ${row.objective}`);
      return joinLines(`\nThis signs off ${formatCount(returns.length, 'return')} of the chain:`, ...lines);
    },
  );

  cli
    .command('undo')
    .description('undo your latest decision, unless an agent has acted on it')
    .argument('[id]', 'the latest decision about this item')
    .action(async (id: string | undefined) => {
      let confirmedDecision: number | undefined;
      const desk = await confirmAsPerson(context, 'Undo it?', async (reader) => {
        const [latest] = (await reader.call('undo_list', { id })).items;
        if (!latest) throw new DeskError('conflict', `No decision${id ? ` on ${id}` : ''} can be undone.`);
        confirmedDecision = latest.decision;
        return latest.summary;
      });
      printText((await desk.reply('undo', { id, decision: confirmedDecision })).text);
    });

  cli
    .command('trust')
    .description('let a desk that was cloned, copied in or imported hand out work')
    .action(async () => {
      const desk = await confirmAsPerson(context, 'Trust this desk?', async (reader) => {
        const { text, cursor } = await reader.reply('list', { kind: 'handoffs', status: 'open' });
        const rest = cursor
          ? '\nThese are the latest. For all: handoff-desk list handoffs --status open --all'
          : '';
        const where = reader.team ? `at ${reader.team.urls[0]}` : `in ${reader.root}`;
        return `Once the desk ${where} is trusted, your agents can take its accepted work.\n${text}${rest}`;
      });
      printText((await desk.reply('trust', {})).text);
    });
};
