import { DEFAULT_RULE_DEPTH } from '../../protocol/limits.ts';
import { createCliClient, type AddCommands } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { printText } from '../terminal.ts';
import { printList } from './read.ts';

interface RuleOptions {
  from?: string;
  to?: string;
  task?: string;
  depth?: string;
}

export const addRuleCommands: AddCommands = (cli, context) => {
  const rules = cli.command('rules').description('list, add or remove the rules that accept briefs for you');
  rules
    .command('list', { isDefault: true })
    .description('list the rules')
    .option('--json', 'print a JSON array')
    .action(async ({ json }: { json?: boolean }) => {
      await printList(createCliClient(context), { kind: 'rules' }, { json, all: true }, 'newest');
    });
  rules
    .command('add')
    .description('accept new briefs from one lane to another, or for the rest of a task')
    .option('--from <lane>', 'the sender')
    .option('--to <lane>', 'the receiver')
    .option('--task <id>', 'a task, in place of a pair of lanes')
    .option('--depth <count>', `how many in a row before one waits for you (default: ${DEFAULT_RULE_DEPTH})`)
    .action(async (scope: RuleOptions) => {
      const covered = scope.task ? `of ${scope.task}` : `from ${scope.from ?? '?'} to ${scope.to ?? '?'}`;
      const desk = await confirmAsPerson(
        context,
        'Add this rule?',
        () => `New briefs ${covered} will not wait for you.`,
      );
      printText(await desk.text('rule_add', scope));
    });
  rules
    .command('remove')
    .description('remove a rule')
    .argument('<id>')
    .action(async (id: string) => {
      const desk = await confirmAsPerson(context, 'Remove this rule?', (reader) =>
        reader.text('get', { id }),
      );
      printText((await desk.reply('rule_remove', { id })).text);
    });
};
