import * as vscode from 'vscode';
import type { LaneRow } from '../../client/index.ts';
import { listAllItems } from '../../client/pagination.ts';
import { CHAT_PRODUCT, PERSON } from '../../protocol/lanes.ts';
import { coalesceCalls } from '../shell/coalesce.ts';
import { runCommand } from '../shell/commands.ts';
import { prefixDeskName } from '../shell/desk-scope.ts';
import type { Desk } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { sanitizeLine } from '../shell/text.ts';

/** A chat cannot be woken, so this returns the text of a notification that offers to continue it. */
export function getChatCue({ product, status, cue }: LaneRow): string | null {
  return product === CHAT_PRODUCT && status !== 'waiting' ? cue : null;
}

async function offerChatContinuation(desk: Desk, lane: string, cue: string): Promise<void> {
  if (
    await vscode.window.showInformationMessage(
      sanitizeLine(prefixDeskName(`For ${lane}: ${cue}.`, desk)),
      'Continue in Chat',
    )
  )
    await runCommand('continueInChat', { desk, id: lane });
}

/** One notification for a lane until it has read its news. */
export function watchChatNews({ context, desks, log }: Shell): void {
  const offeredCues = new Map<string, string>();
  const changedDesks = new Set<Desk>();
  const checkLanes = coalesceCalls(async () => {
    for (const desk of changedDesks) {
      changedDesks.delete(desk);
      for (const lane of await listAllItems(desk.client, 'lanes')) {
        const [key, cue] = [`${lane.id} ${desk.root}`, getChatCue(lane)];
        if (cue && offeredCues.get(key) !== cue) void offerChatContinuation(desk, lane.id, cue);
        offeredCues.set(key, cue ?? '');
      }
    }
  }, log);
  context.subscriptions.push(
    desks.onDidChange(({ desk, event }) => {
      const mayBeNews = event?.actor === PERSON || /^handoff\.(accepted|returned)/.test(event?.type ?? '');
      if (!mayBeNews || !vscode.workspace.getConfiguration('handoffDesk').get('copilot.notify', true)) return;
      changedDesks.add(desk);
      checkLanes();
    }),
  );
}
