import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { getCurrentMachine } from '../../agents/machine.ts';
import { getErrorMessage } from '../../common/errors.ts';
import { DeskError } from '../../protocol/errors.ts';
import { pickHandoff } from '../handoffs/picker.ts';
import { pickLane } from '../lanes/picker.ts';
import type { Target } from '../shell/desk.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { requireSeenRevisions } from '../shell/seen-revisions.ts';
import { filterSelection } from '../shell/targets.ts';
import type { TreeNode } from '../shell/tree-row.ts';
import { watchChatNews } from './chat.ts';
import { Dispatcher } from './dispatcher.ts';
import { getLanePreferences, setLanePreference } from './lane-preferences.ts';
import { getReportViewer } from './reports.ts';
import { findTerminalOwner, findLaneTerminal, trackTerminals } from './terminals.ts';

/** Agents run a copy of the program outside the extension's directory, which must be updated with the extension. */
async function updateLauncher(shell: Shell): Promise<void> {
  const { refreshLauncher } = await import('../../agents/launcher.ts');
  await refreshLauncher(getCurrentMachine(), { programDirectory: dirname(shell.program) });
}

function watchTerminals(shell: Shell, dispatcher: Dispatcher): void {
  function onTerminalChange(terminal: vscode.Terminal): void {
    const owner = findTerminalOwner(shell, terminal);
    const desk = owner?.desk;
    desk?.invalidate();
    const reason = terminal.exitStatus?.reason;
    // A reload closes the terminal too, but its agent goes on.
    if (!desk || !owner?.id || reason === undefined || reason === vscode.TerminalExitReason.Shutdown) return;
    dispatcher.markAttempted(desk, owner.id);
    desk.client.call('unreserve', { id: owner.id }).catch((error) => shell.log.error(getErrorMessage(error)));
  }
  const { onDidOpenTerminal, onDidCloseTerminal } = vscode.window;
  shell.context.subscriptions.push(onDidOpenTerminal(onTerminalChange), onDidCloseTerminal(onTerminalChange));
}

async function enableAutomaticStart(shell: Shell, { desk, id: lane }: Target): Promise<void> {
  const { resolveStarters } = await import('./agent-start.ts');
  const mustAsk = getLanePreferences(shell, desk).get(lane)?.starter === 'copy';
  const [starter] = await resolveStarters(shell, `Start ${lane} with`, [{ desk, lane }], mustAsk);
  if (!starter || starter === 'copy')
    throw new DeskError('invalid', 'A copied prompt cannot start by itself. Choose an agent.');
  await setLanePreference(shell, desk, lane, { starter, startsByItself: true });
}

/** Connecting agents, starting them and checking on them. */
export const registerAgents: Feature = (shell) => {
  const showReport = getReportViewer(shell);
  const dispatcher = new Dispatcher(shell);
  trackTerminals(shell);
  watchTerminals(shell, dispatcher);
  watchChatNews(shell);
  setImmediate(() => void updateLauncher(shell).catch((error) => shell.log.error(getErrorMessage(error))));

  const createStartCommand =
    (group: string, title: string, inNewWorktree = false) =>
    async (clicked?: Target, selection?: TreeNode[]) => {
      const targets = clicked
        ? filterSelection(
            [group === 'review' ? 'handoff:accept_and_start' : 'handoff:start'],
            clicked,
            selection,
          )
        : [await pickHandoff(shell, title, { group })];
      if (group === 'review') await requireSeenRevisions(shell, targets);
      await (
        await import('./accept-and-start.ts')
      ).acceptAndStartAgents(shell, dispatcher, targets, inNewWorktree);
    };

  // A menu loses its row if the view is redrawn while it is open.
  const createLaneCommand = (title: string, run: (lane: Target) => unknown) => async (clicked?: Target) =>
    run(clicked ?? (await pickLane(shell, title, 'start')));

  return {
    connectAgents: async () => (await import('./connection.ts')).runConnectWizard(shell, showReport),
    disconnectAgents: async () => (await import('./connection.ts')).runDisconnectWizard(shell, showReport),
    copyEndpoint: async () => (await import('./endpoint.ts')).copyEndpoint(shell),
    doctor: async () => (await import('./doctor.ts')).showDoctorReport(shell, showReport),
    acceptAndStart: createStartCommand('review', 'Accept and Start'),
    acceptAndStartInWorktree: createStartCommand('review', 'Accept and Start in New Worktree', true),
    startAgentInWorktree: createStartCommand('queued', 'Start Agent in New Worktree', true),
    startAgent: createStartCommand('queued', 'Start Agent'),
    showLaneTerminal: createLaneCommand('Show Terminal', ({ desk, id }) =>
      findLaneTerminal(shell, desk, id)?.show(),
    ),
    startAutomatically: createLaneCommand('Start by Itself', (lane) => enableAutomaticStart(shell, lane)),

    stopStartingAutomatically: createLaneCommand('Stop Starting by Itself', async ({ desk, id }) => {
      const preference = getLanePreferences(shell, desk).get(id);
      await setLanePreference(shell, desk, id, preference && { starter: preference.starter });
    }),

    chooseAgent: createLaneCommand('Choose Agent', async ({ desk, id: lane }) => {
      await (
        await import('./agent-start.ts')
      ).resolveStarters(shell, `Start ${lane} with`, [{ desk, lane }], true);
    }),

    continueInChat: createLaneCommand('Continue in Chat', async ({ id: lane }) => {
      const [{ sendToChat }, { formatNewsPrompt }] = await Promise.all([
        import('./agent-start.ts'),
        import('../../agents/launch.ts'),
      ]);
      await sendToChat(formatNewsPrompt(lane));
    }),
  };
};
