import type { AddCommands } from '../context.ts';
import { printText } from '../terminal.ts';

export const addDemoCommand: AddCommands = (cli, context) => {
  cli
    .command('demo')
    .description('create a small sample repository and play scripted agents on its desk')
    .argument('[folder]', 'a new or empty folder; by default a temporary one')
    .action(async (directory: string | undefined) => {
      const { runDemo } = await import('../demo/scenario.ts');
      const root = await runDemo(context.program, directory, printText);
      printText(
        `\nThe demo is ready. Open this folder in your editor, or run "handoff-desk list handoffs" in it:\n${root}`,
      );
    });
};
