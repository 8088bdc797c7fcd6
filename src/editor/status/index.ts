import * as vscode from 'vscode';
import { formatCount } from '../../common/text.ts';
import { joinLabels } from '../../webview/shared/labels.ts';
import { coalesceCalls, delayCalls } from '../shell/coalesce.ts';
import { getCommandId } from '../shell/commands.ts';
import type { Feature } from '../shell/feature.ts';
import { sanitizeLine } from '../shell/text.ts';
import { loadTotals } from './totals.ts';

/** The status bar item: what waits for the person, or that a host cannot be reached. */
export const registerStatus: Feature = ({ context, desks, log }) => {
  const item = vscode.window.createStatusBarItem('handoffDesk.status', vscode.StatusBarAlignment.Left);
  item.name = 'Handoff Desk';

  function showItem(text: string, tooltip: string, command: string, background?: string): void {
    Object.assign(item, { text, tooltip, command, accessibilityInformation: { label: tooltip } });
    item.backgroundColor = background ? new vscode.ThemeColor(background) : undefined;
    item.show();
  }

  async function updateItem(): Promise<void> {
    if (desks.inUse.length === 0) return item.hide();
    for (const { feed, client } of desks.inUse) {
      if (feed?.state !== 'failed') continue;
      if (client.team && feed.code === 'unauthorized')
        return showItem(
          '$(key) Team token refused',
          feed.message,
          getCommandId('joinTeam'),
          'statusBarItem.errorBackground',
        );
      const text = client.team ? '$(debug-disconnect) Team desk offline' : '$(error) Handoffs';
      return showItem(
        text,
        `Handoff Desk: ${feed.message}`,
        getCommandId('showLog'),
        'statusBarItem.errorBackground',
      );
    }
    const { waiting, active } = await loadTotals(desks);
    const teams = desks.inUse.flatMap(({ client }) => client.team ?? []);
    const names = teams.map(({ urls }) => sanitizeLine(urls[0]?.split('/').at(-1) ?? ''));
    const memberships = teams.map(({ urls, member }) => `\n${urls[0]} as ${member.name} (${member.role})`);
    const text = joinLabels(
      ...names,
      waiting > 0 && `${waiting} to review`,
      active > 0 && `${active} in progress`,
    );
    const tooltip = `Handoff Desk: ${formatCount(waiting, 'item')} waiting for you, ${active} in progress`;
    showItem(
      `$(${teams.length > 0 ? 'cloud' : 'inbox'}) ${text}`.trim(),
      tooltip + memberships.join(''),
      getCommandId('handoffs.focus'),
    );
  }

  context.subscriptions.push(item, desks.onDidChange(delayCalls(coalesceCalls(updateItem, log), log)));
};
