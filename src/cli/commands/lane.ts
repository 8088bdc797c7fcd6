import { joinLines } from '../../common/text.ts';
import type { AddCommands } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { isInteractive, printText } from '../terminal.ts';

export const addLaneCommands: AddCommands = (cli, context) => {
  const lane = cli.command('lane').description('rename, pause, resume or close a lane');
  const confirmLaneAction = (question: string, name: string) =>
    confirmAsPerson(context, question, (reader) => reader.text('list', { kind: 'lanes', of: name }));
  lane
    .command('rename <lane> <name>')
    .description('rename a lane; its old name still leads to it')
    .action(async (name: string, to: string) => {
      printText(
        await (await confirmLaneAction(`Rename ${name} to ${to}?`, name)).text('lane_rename', { name, to }),
      );
    });
  lane
    .command('pause <lane>')
    .description('stop a lane from taking new work')
    .action(async (name: string) =>
      printText(await (await confirmLaneAction(`Pause ${name}?`, name)).text('lane_pause', { name })),
    );
  lane
    .command('resume <lane>')
    .description('let a lane take work again')
    .action(async (name: string) =>
      printText(await (await confirmLaneAction(`Resume ${name}?`, name)).text('lane_resume', { name })),
    );
  lane
    .command('close <lane>')
    .description('close a lane and release its claims')
    .option('--cancel', 'cancel the open handoffs to it')
    .action(async (name: string, { cancel }: { cancel?: boolean }) => {
      const { describeUnmergedWork } = await import('../../client/unmerged-work.ts');
      const question = `Close ${name}${cancel ? ' and cancel its work' : ''}?`;
      const desk = await confirmAsPerson(context, question, async (reader) =>
        joinLines(
          await reader.text('list', { kind: 'lanes', of: name }),
          await describeUnmergedWork(reader, name),
        ),
      );
      const warning = isInteractive() ? undefined : await describeUnmergedWork(desk, name);
      printText(joinLines(await desk.text('lane_close', { name, cancel }), warning));
    });
};
