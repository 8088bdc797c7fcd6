import { listAllItems } from '../../client/pagination.ts';
import { PERSON } from '../../protocol/lanes.ts';
import { setContext } from '../shell/commands.ts';
import type { Commands, Shell } from '../shell/feature.ts';
import { askChoice } from '../shell/prompts.ts';
import type { DeskTree } from '../shell/tree.ts';

export interface Arrangement {
  grouping: 'stage' | 'task';
  filter?: { of: string; task?: undefined } | { task: string; of?: undefined };
}

const STORAGE_KEY = 'handoffsArrangement';

export function getArrangement({ context }: Shell): Arrangement {
  return context.workspaceState.get<Arrangement>(STORAGE_KEY, { grouping: 'stage' });
}

/** The commands that group and filter the Handoffs view. */
export function createArrangementCommands(shell: Shell, tree: DeskTree): Commands {
  function applyArrangement(): void {
    const { grouping, filter } = getArrangement(shell);
    setContext('handoffsGrouping', grouping);
    setContext('handoffsFiltered', filter !== undefined);
    tree.view.description = filter && `only ${filter.of ?? filter.task}`;
  }
  async function updateArrangement(change: Partial<Arrangement>): Promise<void> {
    await shell.context.workspaceState.update(STORAGE_KEY, { ...getArrangement(shell), ...change });
    applyArrangement();
    tree.refresh();
  }
  applyArrangement();

  return {
    groupHandoffsByTask: () => updateArrangement({ grouping: 'task' }),
    groupHandoffsByStage: () => updateArrangement({ grouping: 'stage' }),
    clearHandoffsFilter: () => updateArrangement({ filter: undefined }),
    async filterHandoffs() {
      const perDesk = shell.desks.inUse.map(async ({ client }) => {
        const [lanes, tasks, items] = await Promise.all([
          listAllItems(client, 'lanes'),
          listAllItems(client, 'tasks'),
          // For the receivers that have not joined.
          listAllItems(client, 'handoffs', { status: 'open' }),
        ]);
        const names = new Set([
          PERSON,
          ...lanes.map(({ id }) => id),
          ...items.flatMap(({ from, to }) => [from, to]),
        ]);
        return [
          ...[...names]
            .sort()
            .map((of) => ({ label: of, description: 'from or to this lane', value: { of } })),
          ...tasks.map(({ id, goal }) => ({
            label: goal,
            description: `task ${id}`,
            value: { task: id },
          })),
        ];
      });
      const choices = [{ label: 'All handoffs', value: undefined }, ...(await Promise.all(perDesk)).flat()];
      await updateArrangement({ filter: await askChoice<Arrangement['filter']>('Filter Handoffs', choices) });
    },
  };
}
