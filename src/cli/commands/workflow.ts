import { writeFile } from 'node:fs/promises';
import type { DeskClient } from '../../client/client.ts';
import { listAllItems } from '../../client/pagination.ts';
import { readWorkflowFile, formatWorkflowFile } from '../../client/workflow-files.ts';
import { hasErrorCode } from '../../common/errors.ts';
import type { Definition } from '../../core/api.ts';
import { DeskError } from '../../protocol/errors.ts';
import { createCliClient, type AddCommands } from '../context.ts';
import { confirmAsPerson } from '../person.ts';
import { printText, printJson } from '../terminal.ts';

type Inputs = Record<string, string>;

export const INPUT_OPTION = [
  '--input <name=value>',
  'an input of the workflow; repeat it for each',
  (raw: string, previous: Inputs | undefined): Inputs => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(raw) ?? [];
    if (!name) throw new DeskError('invalid', `--input takes NAME=VALUE, not "${raw}".`);
    return { ...previous, [name.trim()]: value };
  },
] as const;

export const createItemDescriber = (id: string) => async (desk: DeskClient) =>
  (await desk.reply('get', { id })).text;

async function loadDefinition(desk: DeskClient, file: string): Promise<Definition> {
  const { data, text } = await desk.reply('workflow_check', { definition: await readWorkflowFile(file) });
  if (!data.definition || data.problems.length > 0) throw new DeskError('invalid', `${file}:\n${text}`);
  return data.definition;
}

/** A workflow can be named by its name as well. */
async function requireWorkflow(desk: DeskClient, raw: string) {
  const items = await listAllItems(desk, 'workflows');
  const named = items.find(({ name }) => name.toLowerCase() === raw.trim().toLowerCase());
  if (named || /^\s*w-?\d+\s*$/i.test(raw)) return desk.get('workflows', named?.id ?? raw);
  throw new DeskError('not_found', `There is no workflow "${raw}". See: handoff-desk list workflows`);
}

async function writeDefinition(definition: Definition, file: string | undefined, force: boolean | undefined) {
  if (file === undefined) return printJson(definition);
  await writeFile(file, formatWorkflowFile(definition), { flag: force ? 'w' : 'wx' }).catch(
    (error: unknown) => {
      throw hasErrorCode(error, 'EEXIST')
        ? new DeskError('conflict', `${file} exists. Add --force to replace it.`)
        : error;
    },
  );
  printText(`${definition.name} is saved in ${file}.`);
}

export const addWorkflowCommands: AddCommands = (cli, context) => {
  const workflow = cli.command('workflow').description('load, save and run workflows');
  const addWriteCommand = (name: string) =>
    workflow.command(name).option('--force', 'replace the file if it exists');

  addWriteCommand('template')
    .description('list the templates, or write one out')
    .argument('[name]')
    .argument('[file]', 'by default, standard output')
    .action(async (name: string | undefined, file: string | undefined, { force }: { force?: boolean }) => {
      const { data, text } = await createCliClient(context).reply('workflow_format', {});
      if (name === undefined) return printText(text);
      const template = new Map(Object.entries(data.templates)).get(name.toLowerCase());
      if (!template) throw new DeskError('not_found', `There is no template "${name}". There are:\n${text}`);
      await writeDefinition(template, file, force);
    });

  workflow
    .command('check')
    .description('say what is wrong with a definition')
    .argument('<file>')
    .action(async (file: string) =>
      printText(`${(await loadDefinition(createCliClient(context), file)).name} is valid.`),
    );

  workflow
    .command('load')
    .description('put a definition on the desk, approved')
    .argument('<file>')
    .option('--replace <workflow>', 'in place of this one')
    .action(async (file: string, { replace }: { replace?: string }) => {
      const definition = await loadDefinition(createCliClient(context), file);
      const question = `Approve this workflow and its briefs${replace ? `, in place of ${replace}` : ''}?`;
      const desk = await confirmAsPerson(context, question, () => formatWorkflowFile(definition));
      printText((await desk.reply('workflow', { action: 'save', id: replace, definition })).text);
    });

  addWriteCommand('save')
    .description("write a workflow's definition to a file")
    .argument('<workflow>')
    .argument('[file]', 'by default, standard output')
    .action(async (raw: string, file: string | undefined, { force }: { force?: boolean }) => {
      const { approved, proposed } = await requireWorkflow(createCliClient(context), raw);
      const definition = approved ?? proposed;
      if (definition) await writeDefinition(definition, file, force);
    });

  workflow
    .command('run')
    .description('start a run')
    .argument('<workflow>')
    .option(...INPUT_OPTION)
    .option('--task <id>', 'the task that its handoffs belong to')
    .action(async (id: string, { input: inputs, task }: { input?: Inputs; task?: string }) => {
      const desk = await confirmAsPerson(context, `Run ${id}?`, async (reader) =>
        createItemDescriber((await requireWorkflow(reader, id)).id)(reader),
      );
      printText((await desk.reply('workflow', { action: 'run', id, inputs, task })).text);
    });

  const addActionCommand = (action: 'cancel' | 'retry' | 'delete', verb: string, description: string) =>
    workflow
      .command(action)
      .description(description)
      .argument('<id>')
      .action(async (id: string, options: { node?: string }) => {
        const desk = await confirmAsPerson(context, `${verb} ${id.toUpperCase()}?`, createItemDescriber(id));
        printText((await desk.reply('workflow', { action, id, ...options })).text);
      });
  addActionCommand('cancel', 'Cancel', 'stop a run and its handoffs');
  addActionCommand('retry', 'Retry', 'go on with a run from where it failed').option(
    '--node <id>',
    'only this failed node',
  );
  workflow
    .command('send-back')
    .description("re-brief the steps before a run's open or rejected gate")
    .argument('<id>')
    .option('--reason <text>', 'by default, the reason for which you rejected the gate')
    .option('--node <id>', 'which gate, when there are several')
    .action(async (id: string, options: { reason?: string; node?: string }) => {
      const desk = await confirmAsPerson(
        context,
        `Send back from the gate of ${id.toUpperCase()}?`,
        createItemDescriber(id),
      );
      printText((await desk.reply('gate_send_back', { id, ...options })).text);
    });
  addActionCommand('delete', 'Delete', 'delete a workflow; its runs stay');

  workflow
    .command('schema')
    .description('print the JSON schema of a definition')
    .action(async () => printJson((await createCliClient(context).call('workflow_format', {})).schema));
};
