import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { coalesceCalls } from '../shell/coalesce.ts';
import { runCommand, setContext } from '../shell/commands.ts';
import type { Feature } from '../shell/feature.ts';
import { runBundledCli } from '../shell/program.ts';
import { withProgress } from '../shell/prompts.ts';

const REGISTRATION_TIMEOUT_MS = 6000;
const POLL_INTERVAL_MS = 20;

/**
 * The editor registers extensions' walkthroughs on first use, asynchronously and with no event, and shows its own
 * until then. Resetting a step starts that and fails until it is done, so the manifest has a hidden step to reset.
 */
async function waitForRegistration(walkthroughId: string): Promise<void> {
  const deadline = Date.now() + REGISTRATION_TIMEOUT_MS;
  const isRegistered = () =>
    vscode.commands.executeCommand('welcome.markStepIncomplete', `${walkthroughId}#registered`).then(
      () => true,
      () => false,
    );
  while (!(await isRegistered()) && Date.now() < deadline) await sleep(POLL_INTERVAL_MS);
}

/** First steps: the walkthrough's progress, the demo, and showing the sidebar when a folder opens. */
export const registerWelcome: Feature = (shell) => {
  const { context, desks, log } = shell;
  const completedSteps = new Set<string>();
  const completeStep = (step: string) => {
    completedSteps.add(step);
    setContext(step, true);
  };
  let mayReveal =
    vscode.workspace.getConfiguration('handoffDesk').get('revealOnOpen', false) && desks.inUse.length > 0;
  async function updateProgress(): Promise<void> {
    for (const desk of desks.inUse) {
      const { handoffs, needsPerson } = await desk.getOverview();
      const { review, ...decided } = handoffs;
      const hasDecided = Object.values(decided).some((count) => count > 0);
      if (review > 0 || hasDecided) completeStep('hasHandoffs');
      if (mayReveal && needsPerson > 0) await runCommand('handoffs.focus');
      if (!hasDecided) continue;
      completeStep('hasDecided');
      subscription.dispose();
    }
    mayReveal = false;
  }
  const subscription = desks.onDidChange(coalesceCalls(updateProgress, log));
  context.subscriptions.push(subscription);

  return {
    async showWalkthrough() {
      const walkthroughId = `${context.extension.id}#start`;
      // The editor never ticks a step whose context key is already true when it registers the step.
      for (const step of completedSteps) setContext(step, false);
      await waitForRegistration(walkthroughId);
      for (const step of completedSteps) setContext(step, true);
      await vscode.commands.executeCommand('workbench.action.openWalkthrough', walkthroughId);
    },

    async openDemo() {
      const root = join(await mkdtemp(join(tmpdir(), 'handoff-desk-demo-')), 'linkbox');
      await withProgress('Playing scripted agents in a sample repository', () =>
        runBundledCli(shell, ['demo', root]),
      );
      await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(root), {
        forceNewWindow: true,
      });
    },
  };
};
