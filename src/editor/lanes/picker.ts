import * as vscode from 'vscode';
import { DeskError } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import type { ActionsByKind } from '../../protocol/actions.ts';
import { normalizeLaneName } from '../../protocol/lanes.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { requireAnswer, askChoice, formatTitle, sanitizeChoice } from '../shell/prompts.ts';

async function listLaneChoices(desk: Desk) {
  const items = await listAllItems(desk.client, 'lanes');
  return items.toReversed().map(({ id, status, role, product, allowedActions }) => ({
    label: id,
    description: joinLabels(status, role, product),
    status,
    allowedActions,
  }));
}

/** For a command that was run from the palette, with no row. */
export async function pickLane(
  { desks }: Shell,
  title: string,
  action: ActionsByKind['lane'],
): Promise<Target> {
  const perDesk = desks.inUse.map(async (desk) =>
    (await listLaneChoices(desk))
      .filter(({ allowedActions }) => allowedActions.includes(action))
      .map((choice) => ({
        ...choice,
        description: joinLabels(choice.description, desk.qualifier),
        value: { desk, id: choice.label },
      })),
  );
  const choices = (await Promise.all(perDesk)).flat();
  if (choices.length === 0) throw new DeskError('not_found', `${title}: there is no lane to choose from.`);
  return askChoice(title, choices);
}

/** A lane to give work to: one that is there, or any name that the person types. */
export async function pickReceiver(
  desk: Desk,
  title: string,
  excludedLanes: string[],
  suggested?: string,
): Promise<string> {
  const choices = await listLaneChoices(desk);
  const existing = choices
    .filter(({ label, status }) => status !== 'closed' && !excludedLanes.includes(label))
    .map(sanitizeChoice);
  const picker = vscode.window.createQuickPick();
  picker.ignoreFocusOut = true;
  const updateItems = (input: string) => {
    const name = normalizeLaneName(input) || suggested;
    const isNew = name && !excludedLanes.includes(name) && !existing.some(({ label }) => label === name);
    const items = isNew
      ? [...existing, { label: name, description: 'new lane', alwaysShow: true }]
      : existing;
    const getRank = ({ label }: vscode.QuickPickItem) => Number(input === '' && label === suggested);
    picker.items = items.toSorted((a, b) => getRank(b) - getRank(a));
  };
  picker.title = formatTitle(title);
  picker.placeholder = 'Choose a lane, or type a new name';
  picker.onDidChangeValue(updateItems);
  updateItems('');
  const name = await new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() =>
      resolve(picker.selectedItems[0]?.label ?? (normalizeLaneName(picker.value) || undefined)),
    );
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  picker.dispose();
  return requireAnswer(name);
}
