import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors.ts';
import { runCommand } from '../shell/commands.ts';
import { prefixDeskName } from '../shell/desk-scope.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { sanitizeLine } from '../shell/text.ts';

/** The products whose transcripts can be read. */
export const canContinueProduct = (product: string | null): boolean =>
  product === 'claude' || product === 'codex';

const CONTINUE_BUTTON = 'Continue In…';

async function offerContinuation(target: Target): Promise<void> {
  const lane = await target.desk.findLane(target.id);
  if (lane?.status !== 'limited' || !canContinueProduct(lane.product) || !lane.conversation) return;
  // On a team desk, a colleague's transcript is not here to read.
  const { readConversationDirectory } = await import('../../agents/hooks/markers.ts');
  if (!readConversationDirectory(lane.conversation)) return;
  const message = sanitizeLine(
    prefixDeskName(`The agent of ${lane.id} has hit its usage limit.`, target.desk),
  );
  if (await vscode.window.showWarningMessage(message, CONTINUE_BUTTON))
    await runCommand('continueLane', target);
}

export function watchUsageLimits({ context, desks, log }: Shell): void {
  context.subscriptions.push(
    desks.onDidChange(({ desk, event }) => {
      if (event?.type !== 'lane.limited' || !event.subject) return;
      if (!vscode.workspace.getConfiguration('handoffDesk').get('notifications')) return;
      offerContinuation({ desk, id: event.subject }).catch((error) => log.error(getErrorMessage(error)));
    }),
  );
}
