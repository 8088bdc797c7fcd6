import type { InputOf } from '../../core/api.ts';
import type { AddCommands } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { printText } from '../terminal.ts';
import { createItemDescriber, INPUT_OPTION } from './workflow.ts';

type Request = InputOf<'schedule'>;
type Options = Pick<Request, 'workflow' | 'event' | 'text'> & { timezone: string; input?: Request['inputs'] };

const ACTIONS = [
  ['pause', 'Pause', 'stop a schedule for now'],
  ['resume', 'Resume', 'start it again from its next time'],
  ['run', 'Run', 'fire it now'],
  ['delete', 'Delete', 'delete it; its runs stay'],
] as const;

export const addScheduleCommands: AddCommands = (cli, context) => {
  const schedule = cli.command('schedule').description('run a workflow or publish an event on a cron');

  schedule
    .command('add')
    .description('add a schedule, which fires while the desk is running')
    .argument('<cron>', 'in quotes, such as "0 9 * * 1-5"')
    .option('--timezone <zone>', "such as Europe/Berlin; by default this machine's")
    .option('--workflow <workflow>', 'the workflow to run')
    .option(...INPUT_OPTION)
    .option('--event <channel>', 'or else the channel to publish to')
    .option('--text <text>', "the event's text")
    .action(async (cron: string, { input: inputs, ...options }: Options) => {
      const timezone = options.timezone || Intl.DateTimeFormat().resolvedOptions().timeZone;
      const question = `Schedule ${options.workflow ?? options.event ?? 'this'}?`;
      const desk = await confirmAsPerson(context, question, async (reader) => {
        return (await reader.reply('schedule_preview', { cron, timezone })).text;
      });
      printText((await desk.reply('schedule', { action: 'save', cron, inputs, ...options, timezone })).text);
    });

  for (const [action, verb, description] of ACTIONS) {
    schedule
      .command(action)
      .description(description)
      .argument('<id>')
      .action(async (id: string) => {
        const desk = await confirmAsPerson(context, `${verb} ${id.toUpperCase()}?`, createItemDescriber(id));
        printText((await desk.reply('schedule', { action, id })).text);
      });
  }
};
