import type { Brief, HandoffDetail, LaneRow, OutputOf } from '../../core/api.ts';

export interface ReviewModel extends OutputOf<'evidence'> {
  handoff: HandoffDetail;
  budgets: { brief: number; return: number };
  lanes: string[];
  /** The person's latest decision on this handoff, while it can be undone. */
  undoable: OutputOf<'undo_list'>['items'][number] | null;
  /** Null while nobody has joined the receiving lane. */
  receiverStatus: LaneRow['status'] | null;
  /** Whether the receiver's conversation can be given to another agent. */
  canContinue: boolean;
  othersWaiting: number;
  /** Whether the work was returned from another worktree than the main one. */
  isOnOwnBranch: boolean;
}

/** The editor's commands that the page offers. Each gets the handoff, as from its row. */
export type ReviewCommand =
  | 'reviewNext'
  | 'reviewWith'
  | 'signOffChain'
  | 'signOffAndMerge'
  | 'acceptAndStart'
  | 'startAgent'
  | 'startAgentInWorktree'
  | 'acceptAndStartInWorktree'
  | 'acceptAutomatically'
  | 'reassign'
  | 'cancelHandoff';

/** A decision names the revision that was on screen, so that the desk can refuse it if there is a newer one. */
export type ReviewAction =
  | { type: 'accept'; revision: number }
  | { type: 'signoff'; revision: number }
  | { type: 'reject'; revision: number; reason: string }
  | ({ type: 'rebrief'; revision: number; note: string; to: string } & Partial<Brief>)
  | { type: 'undo'; decision: number }
  | { type: 'command'; name: ReviewCommand; revision: number }
  | { type: 'open' | 'compare'; id: string; line?: number }
  | { type: 'openFile'; id: string; path: string; line?: number; side?: string }
  | { type: 'openRound'; id: string; earlier: string }
  | { type: 'deleteComment'; id: number }
  | { type: 'continue'; lane: string }
  | { type: 'fix'; ids: string[] };

export type DispatchReviewAction = (action: ReviewAction) => Promise<boolean>;

export interface SectionProps {
  model: ReviewModel;
  dispatch: DispatchReviewAction;
}
