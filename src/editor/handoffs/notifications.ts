import * as vscode from 'vscode';
import { listItemsUpTo } from '../../client/pagination.ts';
import { truncateToLine, formatCount } from '../../common/text.ts';
import { runCommand } from '../shell/commands.ts';
import { prefixDeskName } from '../shell/desk-scope.ts';
import type { Desk, Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { sanitizeLine } from '../shell/text.ts';

const DEBOUNCE_MS = 3000;
const MAX_BURST_MS = 20_000;
const MIN_INTERVAL_MS = 60_000;
const ARRIVAL_EVENTS = ['handoff.sent', 'handoff.revised', 'handoff.returned'];

const getSettings = () => vscode.workspace.getConfiguration('handoffDesk');

async function listWaitingHandoffs(desk: Desk, ids: Set<string>) {
  const lists = await Promise.all(
    ['review', 'returned'].map((group) => listItemsUpTo(desk.client, 'handoffs', { group }, 2000)),
  );
  return lists.flatMap(({ items }) =>
    items
      .filter(({ id }) => ids.has(id))
      .reverse()
      .map((row) => ({ desk, row })),
  );
}

async function showArrivalNotification(
  waiting: Awaited<ReturnType<typeof listWaitingHandoffs>>,
  first: Target,
): Promise<void> {
  const briefCount = waiting.filter(({ row }) => row.stage === 'review').length;
  const counts = [
    briefCount > 0 && formatCount(briefCount, 'brief'),
    waiting.length > briefCount && formatCount(waiting.length - briefCount, 'return'),
  ];
  const single = waiting.length === 1 ? waiting[0]?.row : undefined;
  const message = single
    ? `${briefCount > 0 ? `${single.from} has a brief for ${single.to}` : `${single.to} returned ${single.id}`}: ${truncateToLine(single.objective, 100)}`
    : `${counts.filter(Boolean).join(' and ')} wait for you.`;
  const isOneDesk = waiting.every(({ desk }) => desk === first.desk);
  const answer = await vscode.window.showInformationMessage(
    sanitizeLine(isOneDesk ? prefixDeskName(message, first.desk) : message),
    'Review',
    'Turn Off',
  );
  if (answer === 'Review') await runCommand('open', first);
  if (answer === 'Turn Off')
    await getSettings().update('notifications', false, vscode.ConfigurationTarget.Global);
}

/** One notification for a burst of arrivals, at most once a minute, and none while the person can see the view. */
export function watchArrivals(shell: Shell, isViewVisible: () => boolean): void {
  let arrived = new Map<Desk, Set<string>>();
  let timer: NodeJS.Timeout | undefined;
  let burstStart = 0;
  let lastShownAt = 0;

  async function flushArrivals(): Promise<void> {
    const burst = [...arrived];
    arrived = new Map();
    if (isViewVisible()) return;
    const waiting = (await Promise.all(burst.map(([desk, ids]) => listWaitingHandoffs(desk, ids)))).flat();
    const [first] = waiting;
    if (!first) return;
    lastShownAt = Date.now();
    await showArrivalNotification(waiting, { desk: first.desk, id: first.row.id });
  }

  shell.context.subscriptions.push(
    { dispose: () => clearTimeout(timer) },
    shell.desks.onDidChange(({ desk, event }) => {
      if (
        !event?.subject ||
        !ARRIVAL_EVENTS.includes(event.type) ||
        isViewVisible() ||
        !getSettings().get('notifications')
      )
        return;
      const now = Date.now();
      if (arrived.size === 0) burstStart = now;
      arrived.set(desk, (arrived.get(desk) ?? new Set<string>()).add(event.subject));
      const dueAt = Math.max(
        Math.min(now + DEBOUNCE_MS, burstStart + MAX_BURST_MS),
        lastShownAt + MIN_INTERVAL_MS,
      );
      clearTimeout(timer);
      timer = setTimeout(
        () => void flushArrivals().catch((error) => shell.log.error(String(error))),
        dueAt - now,
      );
    }),
  );
}
