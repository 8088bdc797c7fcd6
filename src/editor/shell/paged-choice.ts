import { setScopeDesk } from './desk-scope.ts';
import { askChoice, type Choice } from './prompts.ts';

/** For a list that may be too long to load whole. While it is truncated, its last choice loads five times as many. */
export async function askPagedChoice<Value>(
  title: string,
  limit: number,
  loadChoices: (limit: number) => Promise<{ choices: Choice<Value>[]; hasMore: boolean }>,
): Promise<Value> {
  const { choices, hasMore } = await loadChoices(limit);
  const moreChoice = {
    label: 'Show More',
    description: `these are the latest ${choices.length}`,
    alwaysShow: true,
    value: null,
  };
  const selection = await askChoice<{ value: Value } | null>(title, [
    ...choices.map((choice) => ({ ...choice, value: { value: choice.value } })),
    ...(hasMore ? [moreChoice] : []),
  ]);
  setScopeDesk(selection?.value);
  return selection ? selection.value : askPagedChoice(title, limit * 5, loadChoices);
}
