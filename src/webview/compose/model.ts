import type { Brief, Effort } from '../../core/api.ts';

export interface BriefDraft extends Brief {
  /** One lane, or several with commas between. */
  to: string;
  effort: Effort;
  task: string;
  withChanges: boolean;
}

/** What the form was opened with. */
export interface ComposeSeed {
  start: Partial<BriefDraft>;
  /** Files that are pinned when the form is sent. */
  artifacts: string[];
  /** Artifacts that were pinned when their lines were selected. */
  selections: { id: string; name: string }[];
  findings: { id: string; title: string }[];
  follows?: string;
}

export interface ComposeModel extends ComposeSeed {
  title: string;
  worktree: string;
  lanes: string[];
  tasks: { id: string; goal: string }[];
}

export type ComposeAction =
  | { type: 'send'; draft: BriefDraft }
  | { type: 'unlink'; artifact: string }
  | { type: 'link' | 'close' };
