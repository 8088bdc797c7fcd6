import { AGENTS } from '../../agents/products/index.ts';
import type { OpenWorkAction, OpenWorkModel } from '../../webview/open-work/model.ts';
import { runCommand } from '../shell/commands.ts';
import type { Target } from '../shell/desk.ts';
import type { Shell } from '../shell/feature.ts';
import { openItem } from '../shell/targets.ts';
import { encodeWorktreeFileId } from './diffs.ts';
import { canContinueProduct } from './usage-limits.ts';
import { loadOpenWork } from './worktree-monitor.ts';

export async function loadOpenWorkModel(shell: Shell, { desk }: Target): Promise<OpenWorkModel> {
  const { lanes, unassigned } = desk.isInUse
    ? await loadOpenWork(shell, desk)
    : { lanes: [], unassigned: [] };
  return {
    unassigned,
    lanes: lanes.map((lane) => {
      const { product, allowedActions, git } = lane;
      const agent = AGENTS.find(({ id }) => id === product);
      return {
        ...lane,
        agent: agent?.title ?? product ?? undefined,
        canResume: agent !== undefined && allowedActions.includes('resume_conversation'),
        canContinue: canContinueProduct(product),
        canMerge: git?.base?.isUpstream === false,
      };
    }),
  };
}

export function handleOpenWorkAction(shell: Shell, action: OpenWorkAction, { desk }: Target): Promise<void> {
  if (action.type === 'showFile') {
    return runCommand('showLaneFile', {
      desk,
      id: encodeWorktreeFileId(action.worktree, action.commit, action.path),
    });
  }
  const target = { desk, id: action.id };
  return action.type === 'open' ? openItem(shell, target) : runCommand(action.type, target);
}
