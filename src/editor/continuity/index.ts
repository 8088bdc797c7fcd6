import type { ContinueAction, ContinueModel } from '../../webview/continue/model.ts';
import type { OpenWorkAction, OpenWorkModel } from '../../webview/open-work/model.ts';
import { pickHandoff } from '../handoffs/picker.ts';
import type { Target } from '../shell/desk.ts';
import { registerDeskDocuments } from '../shell/documents.ts';
import type { Feature, Shell } from '../shell/feature.ts';
import { PagePanel } from '../shell/pages.ts';
import { resolveCommandDesk, resolveUsedDesk } from '../shell/targets.ts';
import { registerWorktreeDiffs } from './diffs.ts';
import { watchUsageLimits } from './usage-limits.ts';
import { onDidChangeWork } from './worktree-monitor.ts';

const importContinuation = () => import('./continuation-draft.ts');

function createDraftPage(shell: Shell) {
  const getTextUri = registerDeskDocuments(shell, 'handoff-desk-draft', async (target) =>
    (await importContinuation()).loadDraftText(shell, target),
  );
  const page: PagePanel<ContinueModel, ContinueAction> = new PagePanel(shell, {
    name: 'continue',
    title: ({ title }) => `Continue: ${title}`,
    load: async (target) => (await importContinuation()).loadDraftModel(shell, target),
    async handleAction(action, target) {
      const controls = {
        close: () => page.close(target),
        getTextUri: () => getTextUri(target, 'Conversation.md'),
      };
      return (await importContinuation()).handleDraftAction(shell, controls, action, target);
    },
  });
  return page;
}

function createOpenWorkPage(shell: Shell) {
  const page = new PagePanel<OpenWorkModel, OpenWorkAction>(shell, {
    name: 'open-work',
    title: () => 'Open Work',
    load: async (target) => (await import('./open-work.ts')).loadOpenWorkModel(shell, target),
    handleAction: async (action, target) =>
      (await import('./open-work.ts')).handleOpenWorkAction(shell, action, target),
  });
  shell.context.subscriptions.push(
    onDidChangeWork(page.refresh),
    shell.desks.onDidChangePresence(page.refresh),
  );
  return page;
}

/** Commands that continue a stalled conversation, restart a lane's agent and merge its branch. */
export const registerContinuity: Feature = (shell) => {
  const [draftPanel, openWorkPanel] = [createDraftPage(shell), createOpenWorkPage(shell)];
  watchUsageLimits(shell);

  async function continueIn(argument?: Partial<Target>, lane?: string) {
    const desk = await resolveCommandDesk(shell, 'Continue In', argument);
    draftPanel.show(await (await importContinuation()).createContinuationDraft(shell, desk, lane), 'edit');
  }

  return {
    showLaneFile: registerWorktreeDiffs(shell),
    // A view's title bar passes whichever row has the focus, so only a lane's own menu names a lane.
    continueIn: (argument?: Partial<Target>) => continueIn(argument),
    continueLane: (lane: Target) => continueIn(lane, lane.id),
    resumeConversation: async (lane: Target) =>
      (await import('./restart.ts')).resumeConversation(shell, lane),
    startFresh: async (lane: Target) => (await import('./restart.ts')).startFreshAgent(shell, lane),

    async showOpenWork(argument?: Partial<Target>) {
      openWorkPanel.show(
        { desk: await resolveUsedDesk(shell, 'Show Open Work', argument), id: 'Open Work' },
        'read',
      );
    },

    async signOffAndMerge(clicked?: Target) {
      const target = clicked ?? (await pickHandoff(shell, 'Sign Off and Merge', { group: 'returned' }));
      await (await import('./merge.ts')).mergeHandoff(shell, target);
    },
  };
};
