import type { Brief } from '../../core/api.ts';

export type ContinueBrief = Brief & { note: string };

export interface ContinueModel {
  /** The title of the product that stalled. */
  agent: string;
  title: string;
  worktree: string;
  brief: ContinueBrief;
  budget: number;
  textTokens: number;
  /** The end of the text that will be stored. */
  ending: string;
  uncommitted: string[];
  notices: string[];
  /** The agents that can carry on, the likeliest first. */
  successors: [id: string, title: string][];
  /** The one that the person has chosen, else the first. */
  successor: string;
}

export type ContinueAction =
  | { type: 'continue'; brief: ContinueBrief; successor: string }
  | { type: 'edit'; brief: ContinueBrief; successor: string }
  | { type: 'showText' }
  | { type: 'discard' }
  | { type: 'showFile'; path: string };
