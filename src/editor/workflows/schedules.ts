import * as vscode from 'vscode';
import type { InputOf, ScheduleRow } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { getErrorMessage } from '../../common/errors.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Commands, Shell } from '../shell/feature.ts';
import { requireAnswer, askChoice, askText, requireConfirmation, formatTitle } from '../shell/prompts.ts';
import { resolveUsedDesk } from '../shell/targets.ts';
import { sanitizeLine } from '../shell/text.ts';
import type { WorkflowPage } from './page.ts';

type SchedulePayload = Pick<InputOf<'schedule'>, 'workflow' | 'inputs' | 'event' | 'text'>;

async function askTiming(desk: Desk, title: string, existing?: ScheduleRow) {
  const defaultZone = existing?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set([defaultZone, 'UTC', ...Intl.supportedValuesOf('timeZone')])];
  const timezone = await askChoice(
    `${title}: time zone`,
    zones.map((value) => ({ label: value, value })),
  );
  const cron = await vscode.window.showInputBox({
    title: formatTitle(`${title}: cron`),
    prompt: 'Minute, hour, day, month and weekday.',
    value: existing?.cron ?? '0 9 * * 1-5',
    ignoreFocusOut: true,
    validateInput: (inputText) =>
      desk.client.reply('schedule_preview', { cron: inputText.trim() || '-', timezone }).then(
        ({ text }) => ({
          message: sanitizeLine(text, 400),
          severity: vscode.InputBoxValidationSeverity.Info,
        }),
        (error) => sanitizeLine(getErrorMessage(error), 400),
      ),
  });
  return { cron: requireAnswer(cron), timezone };
}

async function askPayload(
  desk: Desk,
  title: string,
  workflow: string | null,
  existing?: ScheduleRow,
): Promise<SchedulePayload> {
  if (workflow === null) {
    const event = await askText({
      title,
      prompt: 'The channel to publish to, such as nightly.',
      value: existing?.event ?? '',
    });
    return {
      event,
      text: await askText({
        title,
        prompt: "The event's text, if any.",
        value: existing?.text ?? '',
        optional: true,
      }),
    };
  }
  const inputs = new Map(Object.entries(existing?.inputs ?? {}));
  const declared = Object.entries((await desk.client.get('workflows', workflow)).inputs);
  const answers: [string, string][] = [];
  for (const [name, input] of declared) {
    const value = inputs.get(name) ?? input.default;
    const inputText = await askText({
      title: `${title}: ${name}`,
      prompt: input.description ?? name,
      value,
      optional: input.default !== undefined,
    });
    // An input box holds one line, and a default that is left alone should follow the workflow.
    const answer = inputText === value?.replace(/[\r\n]/g, '').trim() ? value : inputText;
    if (answer !== input.default) answers.push([name, answer]);
  }
  return { workflow, inputs: Object.fromEntries(answers) };
}

async function pickScheduledWorkflow(desk: Desk, title: string): Promise<string | null> {
  const items = await listAllItems(desk.client, 'workflows');
  const runnable = items.filter(({ allowedActions }) => allowedActions.includes('schedule'));
  const choices = runnable.map(({ id, name }) => ({ label: `Run ${name}`, description: id, value: id }));
  return askChoice<string | null>(title, [...choices, { label: 'Publish an event', value: null }]);
}

export function createScheduleCommands(shell: Shell, page: WorkflowPage): Commands {
  async function saveSchedule(desk: Desk, title: string, workflow: string | null, existing?: ScheduleRow) {
    const request = {
      ...(await askTiming(desk, title, existing)),
      ...(await askPayload(desk, title, workflow, existing)),
    };
    const { id } = await desk.client.call('schedule', { action: 'save', id: existing?.id, ...request });
    page.show({ desk, id });
  }
  const createActionCommand =
    (action: 'pause' | 'resume' | 'run') =>
    ({ desk, id }: Target) =>
      desk.client.call('schedule', { action, id });

  return {
    async newSchedule(argument?: Target) {
      const title = 'New Schedule';
      const desk = await resolveUsedDesk(shell, title, argument);
      await saveSchedule(
        desk,
        title,
        argument?.id?.startsWith('W-') ? argument.id : await pickScheduledWorkflow(desk, title),
      );
    },
    async editSchedule({ desk, id }: Target) {
      const existing = await desk.client.get('schedules', id);
      await saveSchedule(desk, `Edit ${id}`, existing.workflow, existing);
    },
    pauseSchedule: createActionCommand('pause'),
    resumeSchedule: createActionCommand('resume'),
    async runSchedule(target: Target) {
      const { id } = await createActionCommand('run')(target);
      page.show({ desk: target.desk, id: id.startsWith('X-') ? id : target.id });
    },
    async deleteSchedule(target: Target) {
      await requireConfirmation(`Delete ${target.id}?`, 'Its runs go on and stay readable.', 'Delete');
      await target.desk.client.call('schedule', { action: 'delete', id: target.id });
      page.close(target);
    },
  };
}
