import { formatNumber } from '../../common/text.ts';
import { PERIODS } from '../../protocol/metrics.ts';
import type { DashboardAction, DashboardModel, ItemQuery } from '../../webview/dashboard/model.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { PagePanel } from '../shell/pages.ts';
import { askChoice, showMessage } from '../shell/prompts.ts';
import { openItem, resolveUsedDesk } from '../shell/targets.ts';

async function pickMetricItem(shell: Shell, desk: Desk, title: string, query: ItemQuery): Promise<void> {
  const { items, isCut } = await desk.client.call('metrics_items', query);
  if (items.length === 0) return showMessage(`${title}: there are none.`);
  const choices = items.map((item) => ({
    label: item.title,
    description: joinLabels(item.id, item.status, item.lanes),
    value: item.id,
  }));
  const id = await askChoice(
    `${title} (${isCut ? 'the latest ' : ''}${formatNumber(items.length)})`,
    choices,
  );
  await openItem(shell, { desk, id });
}

/** The page's id is its period, so that the choice outlives a reload. */
export const registerDashboard: Feature = (shell) => {
  const page: PagePanel<DashboardModel, DashboardAction> = new PagePanel(shell, {
    name: 'dashboard',
    title: () => 'Dashboard',
    pauseMs: 3000,
    async load({ desk, id }) {
      const period = PERIODS.find((candidate) => candidate === id);
      return { name: desk.name, metrics: await desk.client.call('metrics', { period }) };
    },
    async handleAction(action, { desk }) {
      if (action.type === 'period') page.show({ desk, id: action.period });
      else if (action.type === 'open') await openItem(shell, { desk, id: action.id });
      else await pickMetricItem(shell, desk, action.title, action.query);
    },
  });
  return {
    showDashboard: async (argument?: Target) =>
      page.show({ desk: await resolveUsedDesk(shell, 'Dashboard', argument), id: 'Dashboard' }, 'read'),
  };
};
