import { DeskError, type ListQuery } from '../../client/index.ts';
import { listItemsUpTo } from '../../client/pagination.ts';
import { joinLabels, formatRouteLabel } from '../../webview/shared/labels.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { askPagedChoice } from '../shell/paged-choice.ts';
import type { Choice } from '../shell/prompts.ts';

const FIRST_PAGE_SIZE = 200;

interface ChoicePage {
  choices: Choice<Target>[];
  hasMore: boolean;
}

async function listHandoffChoices(desk: Desk, query: Partial<ListQuery>, limit: number): Promise<ChoicePage> {
  const { items, hasMore } = await listItemsUpTo(desk.client, 'handoffs', query, limit);
  const choices = items.map(({ id, revision, objective, from, to }) => ({
    label: objective,
    description: joinLabels(id, formatRouteLabel({ from, to })),
    value: { desk, id, revision },
  }));
  return { choices, hasMore };
}

async function listApprovalChoices(desk: Desk): Promise<Choice<Target>[]> {
  const { items } = await desk.client.call('approvals', {});
  return items
    .filter(({ allowedActions }) => allowedActions.includes('accept'))
    .map(({ id, revision, node, title, detail }) => ({
      label: title,
      description: joinLabels(id, detail),
      value: { desk, id, revision, node },
    }));
}

async function pickAmongDesks(
  { desks }: Shell,
  title: string,
  emptyMessage: string,
  listChoices: (desk: Desk, limit: number) => Promise<ChoicePage>,
): Promise<Target> {
  return askPagedChoice(title, FIRST_PAGE_SIZE, async (limit) => {
    const pages = await Promise.all(desks.inUse.map((desk) => listChoices(desk, limit)));
    const choices = pages
      .flatMap((page) => page.choices)
      .map((choice) => ({
        ...choice,
        description: joinLabels(choice.description, choice.value.desk.qualifier),
      }));
    if (choices.length === 0) throw new DeskError('not_found', `${title}: ${emptyMessage}.`);
    return { choices, hasMore: pages.some(({ hasMore }) => hasMore) };
  });
}

/** For a command that was run from the palette, with no row. */
export function pickHandoff(shell: Shell, title: string, query: Partial<ListQuery> = {}): Promise<Target> {
  return pickAmongDesks(shell, title, 'there is no handoff to choose from', (desk, limit) =>
    listHandoffChoices(desk, query, limit),
  );
}

/** Whatever can be accepted or rejected, in the order of Needs review. */
export function pickPendingDecision(shell: Shell, title: string): Promise<Target> {
  return pickAmongDesks(shell, title, 'nothing waits for a decision', async (desk, limit) => {
    const [approvals, page] = await Promise.all([
      listApprovalChoices(desk),
      listHandoffChoices(desk, { group: 'review' }, limit),
    ]);
    return { ...page, choices: [...approvals, ...page.choices] };
  });
}
