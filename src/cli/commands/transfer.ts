import { createCliClient, type AddCommands } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { printText, withProgress } from '../terminal.ts';

const importTransfer = () => import('../../client/transfer.ts');

export const addTransferCommands: AddCommands = (cli, context) => {
  cli
    .command('export')
    .description('write the desk, or one task, to a file; a task also as Markdown')
    .argument('<file>', 'such as backup.handoffs or, with --task, report.md')
    .option('--task <id>', 'only this task')
    .option('--force', 'replace a file that is not an earlier export')
    .action(async (file: string, { task, force }: { task?: string; force?: boolean }) => {
      const { exportToFile } = await importTransfer();
      const desk = createCliClient(context);
      printText(
        await withProgress('Exporting', (onProgress) =>
          exportToFile(desk, file, { task, replace: force, onProgress }),
        ),
      );
    });

  cli
    .command('import')
    .description('read an export or an archive into an empty desk, or the one that it came from')
    .argument('<file>')
    .action(async (file: string) => {
      const { describeExport, importFromFile } = await importTransfer();
      const desk = await confirmAsPerson(context, 'Import it?', () => describeExport(file));
      printText(await withProgress('Importing', (onProgress) => importFromFile(desk, file, { onProgress })));
    });

  cli
    .command('archive')
    .description('move closed tasks off the desk into a new file')
    .argument('<file>')
    .option('--task <id...>', 'only these; by default every closed task')
    .action(async (file: string, { task: tasks }: { task?: string[] }) => {
      const { archiveToFile } = await importTransfer();
      const description = `${tasks?.join(', ') ?? 'Every closed task'} will leave the desk for ${file}. "import" brings an archive back.`;
      const desk = await confirmAsPerson(context, 'Archive?', () => description);
      printText(
        await withProgress('Archiving', (onProgress) => archiveToFile(desk, file, { tasks, onProgress })),
      );
    });
};
