import type { HandoffRow, OpenLane } from '../../core/api.ts';
import type { GitWarning, LaneGit } from '../../protocol/git-facts.ts';
import type { IconName } from '../shared/labels.ts';

export interface OpenWorkLane extends OpenLane, LaneGit {
  /** The title of its agent's product. */
  agent?: string;
  canResume: boolean;
  canContinue: boolean;
  /** Whether it works on a branch of its own. */
  canMerge: boolean;
}

export interface OpenWorkModel {
  lanes: OpenWorkLane[];
  /** Unfinished handoffs whose lane is closed or has not joined. */
  unassigned: HandoffRow[];
}

export type OpenWorkAction =
  | { type: 'open' | 'signOffAndMerge' | 'resumeConversation' | 'startFresh' | 'continueLane'; id: string }
  | { type: 'showFile'; worktree: string; commit?: string; path: string };

export const WARNING_ICONS: Record<GitWarning['kind'], IconName> = {
  conflict: ['git-merge', 'errorForeground'],
  overlap: ['warning', 'editorWarning.foreground'],
};
